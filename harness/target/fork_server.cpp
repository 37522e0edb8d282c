#include "target/fork_server.hpp"

#include <sys/socket.h>

#include <array>
#include <cstring>
#include <future>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/process/install.hpp"
#include "base/variables.hpp"
#include "target/execution.hpp"
#include "target/target.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

// -P and the last step keep the current folder and the package's own off the search path.
constexpr const char* kEnterPackage =
    "import sys; sys.path.insert(0, sys.argv.pop(1)); "
    "from harness._server import main; del sys.path[0]; main()";

// A wheel's tree lies in its package.
fs::path python_package() {
  return exists(install_root() / "_server.py") ? install_root()
                                               : shipped(shared_files() / "python/harness");
}

fs::path python_program() {
  const std::string name = is_set("HARNESS_PYTHON") ? variable("HARNESS_PYTHON") : "python3";
  fs::path found = find_program(name, fs::current_path());
  if (found.empty())
    throw JobError("there is no program '{}'; name a Python in HARNESS_PYTHON", name);
  return found;
}

std::vector<std::string> entry_by(const std::string& python) {
  return {python, "-Puc", kEnterPackage, python_package().parent_path()};
}

}  // namespace

ForkServer::ForkServer(const Variables& variables) {
  const std::vector<std::string> command = entry_by(python_program());
  std::promise<std::string> started;
  std::future<std::string> executable = started.get_future();
  owner_ = std::jthread([&, started = std::move(started)]() mutable {
    try {
      Process process(command, variables);
      const std::optional<std::string> line = process.read_line(deadline_in(kStartDeadlineS));
      if (!line) {
        throw JobError(
            "{} {}. Python workloads need Python 3.11 or later, which HARNESS_PYTHON "
            "may name\n{}",
            command[0], process.status() ? "ended as it started" : "did not start in time",
            process.take_output());
      }
      process_ = &process;
      started.set_value(*line);
      dismissed_.wait();
    } catch (...) {
      started.set_exception(std::current_exception());
    }
  });
  executable_ = executable.get();
}

ForkServer::~ForkServer() { dismissed_.count_down(); }

std::vector<std::string> ForkServer::command(const std::string& source,
                                             const std::vector<std::string>& arguments) const {
  std::vector<std::string> words = entry_by(executable_);
  words.push_back(source);
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

Process::Fork ForkServer::fork(const std::string& source, const std::vector<std::string>& arguments,
                               const Variables& variables) const {
  const std::string request =
      dump({{"source", source}, {"arguments", arguments}, {"variables", variables}}) + "\n";
  return [this, request](int channel, int output) {
    std::array<int, 2> ends{-1, -1};
    const bool made = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
    Descriptor lifeline(ends[0]);
    const Descriptor its_end(ends[1]);
    if (!made || !write_all(lifeline.get(), request))
      throw JobError("cannot start a worker: {}", std::strerror(errno));
    process_->send_line("", {its_end.get(), channel, output});
    return lifeline;
  };
}

}  // namespace harness
