#include "compare/baseline.hpp"

#include <unordered_map>

namespace harness {

Speedups speedups_in(const Result& result) {
  // A merged result may hold twins on several devices, and only those on one are compared.
  std::unordered_map<std::string, const Case*> timed;
  for (const Case& each : result.cases) {
    if (has_trusted_time(each)) timed[key_of(each, each.device)] = &each;
  }
  Speedups speedups;
  for (const Case& each : result.cases) {
    if (!has_trusted_time(each) || each.baseline.empty()) continue;
    const auto twin = timed.find(key_of(twin_of(each, each.baseline), each.device));
    if (twin == timed.end()) continue;
    const std::optional<Ratio> ratio = ratio_of(*each.timing, *twin->second->timing);
    if (ratio) speedups[&each] = {twin->second, twin->second == &each ? std::nullopt : ratio};
  }
  return speedups;
}

}  // namespace harness
