#include "cuda/cubin/modules.hpp"

namespace harness {

void LoadedModules::add(std::string_view cubin) {
  std::vector<KernelCode> kernels = kernels_in(cubin);
  const std::lock_guard lock(mutex_);
  for (KernelCode& code : kernels) {
    std::string symbol = code.symbol;
    entries_.emplace(std::move(symbol), Entry{std::move(code), {}});
  }
}

void LoadedModules::describe(std::string_view symbol, Kernel& kernel) {
  const int registers = kernel.registers;
  const std::lock_guard lock(mutex_);
  Entry* best = nullptr;
  for (auto [each, end] = entries_.equal_range(symbol); each != end; ++each) {
    Entry& entry = each->second;
    if (best == nullptr || best->code.registers != registers || entry.code.registers == registers) {
      best = &entry;
    }
  }
  if (best == nullptr) return;
  if (!best->described) describe_code(best->code, best->described.emplace());
  kernel.code_hash = best->described->code_hash;
  kernel.instructions = best->described->instructions;
  kernel.opcodes = best->described->opcodes;
}

}  // namespace harness
