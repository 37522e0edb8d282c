// harness-worker: the worker for plugins that are shared libraries, on the machine's GPUs.
#include "worker/commands.hpp"

int main(int argc, char** argv) {
  using namespace harness::worker;
  run_worker({argv + 1, argv + argc}, load_plugin, {open_gpu, survey_gpus, read_gpu});
}
