#include "target/traced_code.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/disk.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "cuda/cubin/cubin.hpp"

namespace harness {
namespace {

struct Namesake {
  std::string file;
  Kernel described{};
};

void describe_as(const std::vector<Namesake>& namesakes, Kernel& kernel) {
  const std::string file = std::exchange(kernel.code_hash, {});
  std::vector<const Namesake*> candidates(namesakes.size());
  std::ranges::transform(namesakes, candidates.begin(), [](const Namesake& it) { return &it; });
  const auto own = std::ranges::find(namesakes, file, &Namesake::file);
  if (own != namesakes.end()) candidates = {&*own};
  std::set<std::string> hashes;
  for (const Namesake* each : candidates) hashes.insert(each->described.code_hash);
  for (const std::string& hash : hashes) kernel.code_hash += hash;
  if (hashes.size() > 1) kernel.code_hash = hash_of(kernel.code_hash);
  if (hashes.size() != 1) return;
  kernel.instructions = candidates[0]->described.instructions;
  kernel.opcodes = candidates[0]->described.opcodes;
}

}  // namespace

void describe_traced_code(const std::set<std::filesystem::path>& cubins,
                          std::vector<Kernel>& kernels) {
  std::map<std::string, std::vector<Namesake>> by_symbol;
  for (const Kernel& kernel : kernels) by_symbol.try_emplace(kernel.name);
  for (const std::filesystem::path& cubin : cubins) {
    for (const KernelCode& code : kernels_in(read_file(cubin, SIZE_MAX, "cubin"))) {
      const auto launched = by_symbol.find(code.symbol);
      if (launched == by_symbol.end()) continue;
      describe_code(code, launched->second.emplace_back(cubin.filename()).described);
    }
  }
  for (Kernel& kernel : kernels) {
    describe_as(by_symbol[kernel.name], kernel);
    kernel.name = demangled(kernel.name);
  }
}

}  // namespace harness
