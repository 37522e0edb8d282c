#include "cuda/cubin/tools.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <tuple>

#include "base/error.hpp"
#include "base/places.hpp"
#include "base/process/install.hpp"
#include "base/process/scratch.hpp"
#include "base/process/tool.hpp"
#include "base/text.hpp"
#include "cuda/cubin/cubin.hpp"
#include "result/architecture.hpp"

namespace harness {
namespace {

namespace fs = std::filesystem;

constexpr double kToolDeadlineS = 120;

std::string required(const std::string& name) {
  const fs::path path = find_disassembler(name);
  if (path.empty()) throw JobError("{} was not found", name);
  return path;
}

// Statuses up to `most_status` are no failure.
std::string output_of(const std::vector<std::string>& command, const Scratch& folder,
                      double seconds = kToolDeadlineS, int most_status = 0) {
  const std::string name = fs::path(command[0]).filename();
  const auto [status, output] = run_tool(command, {}, folder.path(), seconds);
  if (status < 0) throw JobError("{} took over {:g} s", name, seconds);
  if (status <= most_status) return output;
  const std::size_t end = output.find_last_not_of('\n') + 1;
  const std::size_t start = end - std::min<std::size_t>(end, 300);
  throw JobError("{} failed: {}", name, output.substr(start, end - start));
}

}  // namespace

fs::path find_disassembler(const std::string& name) {
  return find_toolkit_program(name, install_root() / "disassemblers");
}

std::vector<Kernel> kernels_in_plugin(const std::string& plugin, double seconds) {
  constexpr std::size_t kLimitBytes = std::size_t{2} << 30;
  const Scratch folder;
  output_of({required("cuobjdump"), "--extract-elf", "all", fs::absolute(plugin)}, folder, seconds);
  std::vector<Kernel> kernels;
  for (const fs::path& file : fs::directory_iterator(folder.path())) {
    const std::string stem = file.stem();  // "plugin.2.sm_90a"
    for (const KernelCode& code : kernels_in(read_file(file, kLimitBytes, "cubin"))) {
      Kernel& kernel = kernels.emplace_back();
      kernel.name = demangled(code.symbol);
      kernel.architecture = stem.substr(stem.rfind('.') + 1);
      kernel.registers = code.registers;
      kernel.local_bytes = code.local_bytes;
      kernel.shared_bytes = code.shared_bytes;
      kernel.occupancy = occupancy_allowed_by(code.registers, code.architecture);
      describe_code(code, kernel);
    }
  }
  // Each source file that uses a template has its own copy.
  const auto identity = [](const Kernel& it) {
    return std::tie(it.name, it.architecture, it.code_hash);
  };
  std::ranges::sort(kernels, {}, identity);
  const auto alike = [&](const Kernel& a, const Kernel& b) { return identity(a) == identity(b); };
  kernels.erase(std::unique(kernels.begin(), kernels.end(), alike), kernels.end());
  return kernels;
}

// nvdisasm 13 no longer knows Volta by name, but Turing encodes its instructions alike.
std::string disassemble(const StoredCode& code) {
  const Scratch folder;
  std::ofstream(folder.path() / "code", std::ios::binary) << code.text;
  return output_of(
      {required("nvdisasm"), "--no-dataflow", "--binary",
       "SM" + exact_architecture(code.architecture / 10 == 7 ? 75 : code.architecture), "code"},
      folder);
}

std::string diff_of_lines(const std::string& before, const std::string& after) {
  const Scratch folder;
  std::ofstream(folder.path() / "old") << before;
  std::ofstream(folder.path() / "new") << after;
  const std::string text =
      output_of({required("diff"), "-u", "old", "new"}, folder, kToolDeadlineS, 1);
  return text.substr(std::min(text.find("@@ "), text.size()));
}

}  // namespace harness
