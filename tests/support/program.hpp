// Drives the real program, in a folder of the test's own.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "result/result.hpp"

namespace harness::test {

using testing::HasSubstr;
using testing::Not;

std::filesystem::path build_dir();
std::filesystem::path source_dir();

// `path` is relative to the source tree.
std::string read_source(const std::string& path);
// The line that ends with the comment `marker`.
int line_of(const std::string& path, const std::string& marker);

// Whether the machine has an NVIDIA driver.
bool has_gpu();

struct Ran {
  int status = 0;
  std::string out;
  std::string err;
  Result result;  // of `Program::run`, when it wrote one

  // The one case of the result.
  const Case& only() const;
};

// Every diagnosis of a case, as "code: message remedy" lines.
std::string diagnoses(const Case& result);

void expect_all_verified(const Ran& ran);

// A line of the log that the `faults` plugin keeps.
struct Launch {
  int pid = 0;
  std::string gpu;
  std::string queues;
  int id = 0;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
};
std::vector<Launch> launches_in(const std::string& log);

class Program : public testing::Test {
 protected:
  Program();
  ~Program() override;

  // Runs a shell command in the folder, with `harness` on PATH and the tests' plugins findable.
  Ran shell(const std::string& command) const;

  // Writes config.json and runs it into out.json. `before` goes ahead of the program's name.
  Ran run(const std::string& config, const std::string& options = "--device cpu",
          const std::string& before = "") const;

  void write(const std::string& name, const std::string& text) const;
  std::string read(const std::string& name) const;

  std::filesystem::path dir_;
};

// Skips, visibly, on a machine with no GPU.
class GpuProgram : public Program {
 protected:
  void SetUp() override;
};

}  // namespace harness::test
