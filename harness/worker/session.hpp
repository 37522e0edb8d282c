// A worker's plugin and device, and the steps by which it runs, proves and times one case.
#pragma once

#include <cfenv>
#include <filesystem>
#include <set>

#include "worker/device/backend.hpp"
#include "worker/plugin/plugin.hpp"
#include "worker/verify/verified_setup.hpp"

namespace harness::worker {

// Its functions throw Failure, after which the process must end without destroying it.
class Session {
 public:
  Session(std::string plugin_path, const PluginLoader& load, DeviceKind device, const Gpus& gpus,
          Mode mode);

  Ready ready() const;
  Outcome run(const Request& request);

 private:
  void take_step();
  VerifiedSetup& set_up(const Salts& salts = {});
  void tear_down();
  void note_what_is_left(const Threads& earlier);
  std::vector<Library> new_libraries();

  std::string path_;
  Mode mode_;
  Startup startup_;
  std::fenv_t rounding_{};
  std::filesystem::path folder_ = std::filesystem::current_path();
  const harness_plugin* plugin_ = nullptr;
  std::unique_ptr<Backend> backend_;
  std::set<Library> reported_;
  std::optional<Params> checked_;  // the latest case whose first launch was checked here

  // Of the request at hand.
  Request request_;
  Outcome outcome_;
  std::unique_ptr<VerifiedSetup> setup_;
};

}  // namespace harness::worker
