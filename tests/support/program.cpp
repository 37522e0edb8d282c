#include "support/program.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "base/disk.hpp"
#include "result/files/result_file.hpp"

namespace harness::test {

namespace fs = std::filesystem;

fs::path build_dir() { return fs::canonical("/proc/self/exe").parent_path().parent_path(); }

fs::path source_dir() { return fs::canonical(build_dir() / SOURCE_FROM_BUILD); }

std::string read_source(const std::string& path) {
  return read_file(source_dir() / path, kResultLimitBytes, "file");
}

int line_of(const std::string& path, const std::string& marker) {
  const std::string text = read_source(path);
  const std::string before = text.substr(0, text.find("// " + marker + "\n"));
  return 1 + static_cast<int>(std::count(before.begin(), before.end(), '\n'));
}

bool has_gpu() { return fs::exists("/dev/nvidiactl") || fs::exists("/dev/dxg"); }

const Case& Ran::only() const {
  if (result.cases.size() != 1) {
    throw std::runtime_error(fmt::format("{} cases\n{}{}", result.cases.size(), out, err));
  }
  return result.cases[0];
}

std::string diagnoses(const Case& result) {
  std::string text;
  for (const Diagnosis& each : result.diagnoses) {
    text += fmt::format("{}: {} {}\n", each.code, each.message, each.remedy);
  }
  return text;
}

void expect_all_verified(const Ran& ran) {
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_FALSE(ran.result.cases.empty());
  for (const Case& each : ran.result.cases) {
    EXPECT_TRUE(each.status == Status::ok && each.verified)
        << name_of(each.mode) << " " << to_text(each) << "\n"
        << diagnoses(each);
  }
}

std::vector<Launch> launches_in(const std::string& log) {
  std::istringstream lines(log);
  std::vector<Launch> launches;
  for (Launch next;
       lines >> next.pid >> next.gpu >> next.queues >> next.id >> next.start_ns >> next.end_ns;) {
    launches.push_back(next);
  }
  return launches;
}

Program::Program() {
  std::string pattern = fs::temp_directory_path() / "harness-test-XXXXXX";
  dir_ = mkdtemp(pattern.data());
}

Program::~Program() { fs::remove_all(dir_); }

Ran Program::shell(const std::string& command) const {
  write(".command", fmt::format("cd '{0}'\nexport PATH='{1}/bin':$PATH\n"
                                "export HARNESS_PLUGIN_PATH='{1}/tests/plugins'\n{2}\n",
                                dir_.string(), build_dir().string(), command));
  const std::string line =
      fmt::format("bash '{0}/.command' >'{0}/.out' 2>'{0}/.err'", dir_.string());
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
  return {WEXITSTATUS(status), read(".out"), read(".err"), {}};
}

Ran Program::run(const std::string& config, const std::string& options,
                 const std::string& before) const {
  write("config.json", config);
  fs::remove(dir_ / "out.json");
  Ran ran = shell(fmt::format("{} harness config.json -o out.json {}", before, options));
  if (fs::exists(dir_ / "out.json")) ran.result = read_result(dir_ / "out.json");
  return ran;
}

void Program::write(const std::string& name, const std::string& text) const {
  fs::create_directories((dir_ / name).parent_path());
  write_file(dir_ / name, text);
}

std::string Program::read(const std::string& name) const {
  return read_file(dir_ / name, kResultLimitBytes, "file");
}

void GpuProgram::SetUp() {
  if (!has_gpu()) GTEST_SKIP() << "no GPU";
}

}  // namespace harness::test
