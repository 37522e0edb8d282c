// Shell scripts that use the harness from outside, as its manual does.
#pragma once

#include <fmt/format.h>

#include "support/program.hpp"

namespace harness::test {

class Script : public Program {
 protected:
  // Runs a script that stops at its first error, with the build's own compilers and no build folder
  // on PATH. `fakes` in the test's folder comes first on PATH.
  Ran script(const std::string& text) const {
    return shell(fmt::format(R"sh(set -e; build='{}' source='{}'
        PATH=$PWD/fakes:${{PATH#*:}}; unset HARNESS_PLUGIN_PATH
        cached() {{ sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }}
        export CUDACXX=$(cached CMAKE_CUDA_COMPILER) CUDAARCHS=$(cached CMAKE_CUDA_ARCHITECTURES)
        export CXX=$(cached CMAKE_CXX_COMPILER) CUDAHOSTCXX=$(cached CMAKE_CUDA_HOST_COMPILER)
        nvcc() {{ "$CUDACXX" ${{CUDAHOSTCXX:+-ccbin "$CUDAHOSTCXX"}} "$@"; }}
        host_gxx() {{ nvcc --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^#. \(.*\) -D__CUDA_ARCH.*-E -x c++.*/\1/p' | cut -d' ' -f1 | tr -d '"'; }}
        {})sh",
                             build_dir().string(), source_dir().string(), text));
  }

  // Puts a shell script in place of a program.
  void fake(const std::string& program, const std::string& text) const {
    write("fakes/" + program, "#!/bin/bash\n" + text + "\n");
    permissions(dir_ / "fakes" / program, std::filesystem::perms::owner_all);
  }
};

}  // namespace harness::test
