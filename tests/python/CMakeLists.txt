# One test for each file of pytest's. scripts/test installs their environment.
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" name ${file})
  add_test(NAME Python.${name} COMMAND sh -c [[exec "${HARNESS_PYTHON:-$0}" "$@"]]
    ${PROJECT_BINARY_DIR}/python-tests/bin/python -m pytest -q -rs -p no:cacheprovider ${file})
  set_tests_properties(Python.${name} PROPERTIES LABELS python TIMEOUT 600
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in"
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/${HARNESS_SHARE_DIR}/python)
endforeach()
set_property(TEST Python.gpu Python.kernelbench Python.workloads APPEND PROPERTY LABELS gpu)
