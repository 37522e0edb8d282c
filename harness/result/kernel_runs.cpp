#include "result/kernel_runs.hpp"

#include <algorithm>

namespace harness {

void append_kernel_runs(std::vector<Kernel>& kernels, std::size_t runs,
                        const std::vector<Kernel>& more, std::size_t more_runs) {
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (std::size_t i = 0; i < kernels.size(); ++i)
    places.try_emplace({kernels[i].name, kernels[i].range}, i);
  for (const Kernel& now : more) {
    const auto [place, added] = places.try_emplace({now.name, now.range}, kernels.size());
    if (added) kernels.emplace_back(now).run_ns.clear();
    Kernel& kernel = kernels[place->second];
    kernel.calls = now.calls;
    kernel.min_ns = std::min(kernel.min_ns, now.min_ns);
    kernel.max_ns = std::max(kernel.max_ns, now.max_ns);
    kernel.run_ns.resize(runs);
    kernel.run_ns.insert(kernel.run_ns.end(), now.run_ns.begin(), now.run_ns.end());
  }
  for (Kernel& kernel : kernels) kernel.run_ns.resize(runs + more_runs);
}

}  // namespace harness
