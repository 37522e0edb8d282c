#include "compare/kernel_pairs.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "result/kernel_name.hpp"
#include "stats/centre.hpp"

namespace harness {
namespace {

struct Candidate {
  std::string name;  // stable
  Geometries geometries;
  bool taken = false;

  const Kernel& kernel() const { return *geometries.front(); }
};

std::vector<Candidate> candidates_in(const Case& side) {
  std::vector<Candidate> all;
  std::map<std::array<std::string, 3>, std::size_t> places;
  for (const Kernel& kernel : side.kernels) {
    std::string name = stable_name(kernel.name);
    // A program may load different codes under one name, as Triton does for each constexpr.
    const auto [place, added] = places.try_emplace(
        {kernel.architecture, name, side.scope ? kernel.code_hash : ""}, all.size());
    if (added) all.push_back({std::move(name), {}});
    all[place->second].geometries.push_back(&kernel);
  }
  return all;
}

std::set<std::string> hashes_of(const Geometries& kernel) {
  std::set<std::string> hashes;
  for (const Kernel* each : kernel) hashes.insert(each->code_hash);
  return hashes;
}

// The share of their words that two names have in common.
double likeness(const std::multiset<std::string>& a, const std::multiset<std::string>& b) {
  std::vector<std::string> shared;
  std::ranges::set_intersection(a, b, std::back_inserter(shared));
  return static_cast<double>(shared.size()) / static_cast<double>(a.size() + b.size() + 1);
}

using Rivals = std::array<std::vector<Candidate*>, 2>;  // of each side

void pair_most_alike(const Rivals& rivals, std::vector<KernelPair>& pairs) {
  // Beyond this many of one bare name, each is tried only against its neighbours in the list.
  constexpr std::size_t kReach = 100;
  std::array<std::vector<std::multiset<std::string>>, 2> words;
  for (const std::size_t side : {0, 1}) {
    for (const Candidate* each : rivals[side]) {
      const std::vector<std::string> list = words_in(each->name);
      words[side].emplace_back(list.begin(), list.end());
    }
  }
  std::vector<std::tuple<double, std::size_t, std::size_t>> ranked;
  for (std::size_t i = 0; i < rivals[0].size(); ++i) {
    for (std::size_t j = i - std::min(i, kReach); j < std::min(rivals[1].size(), i + kReach); ++j) {
      const std::string& hash = rivals[0][i]->kernel().code_hash;
      const bool same_code = !hash.empty() && hash == rivals[1][j]->kernel().code_hash;
      ranked.emplace_back(-likeness(words[0][i], words[1][j]) - (same_code ? 1 : 0), i, j);
    }
  }
  std::ranges::sort(ranked);
  for (const auto& [unlikeness, i, j] : ranked) {
    Candidate& was = *rivals[0][i];
    Candidate& is = *rivals[1][j];
    if (was.taken || is.taken) continue;
    was.taken = is.taken = true;
    pairs.push_back({is.name, was.geometries, is.geometries});
  }
}

std::string with_code(const std::string& label, const Kernel& kernel) {
  return kernel.code_hash.empty() ? label : label + " [" + kernel.code_hash.substr(0, 8) + "]";
}

}  // namespace

std::vector<KernelPair> pair_kernels(const Case& before, const Case& after) {
  std::array sides{candidates_in(before), candidates_in(after)};
  std::vector<KernelPair> pairs;
  const auto pair_by = [&](const auto& key_of) {
    std::map<std::pair<std::string, std::string>, Rivals> groups;
    for (const std::size_t side : {0, 1}) {
      for (Candidate& each : sides[side]) {
        if (each.taken || key_of(each).empty()) continue;
        groups[{each.kernel().architecture, key_of(each)}][side].push_back(&each);
      }
    }
    for (const auto& group : groups) pair_most_alike(group.second, pairs);
  };
  pair_by([](const Candidate& each) { return each.name; });
  pair_by([](const Candidate& each) { return short_name(each.name); });
  pair_by([](const Candidate& each) { return each.kernel().code_hash; });
  for (const Candidate& each : sides[1]) {
    if (!each.taken) pairs.push_back({each.name, {}, each.geometries});
  }
  for (const Candidate& each : sides[0]) {
    if (!each.taken) pairs.push_back({each.name, each.geometries, {}});
  }

  std::vector<std::string> names(pairs.size());
  std::ranges::transform(pairs, names.begin(), &KernelPair::label);
  const std::vector<std::string> labels = distinct_names(names);
  std::map<std::string, int> uses;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    KernelPair& pair = pairs[i];
    const std::string& architecture =
        (pair.after.empty() ? pair.before : pair.after).front()->architecture;
    pair.label = architecture.empty() ? labels[i] : labels[i] + " for " + architecture;
    ++uses[pair.label];
  }
  for (KernelPair& pair : pairs) {
    if (uses[pair.label] > 1)
      pair.label = with_code(pair.label, *(pair.after.empty() ? pair.before : pair.after).front());
  }
  return pairs;
}

double time_of(const Geometries& kernel) {
  double ns = 0;
  for (const Kernel* each : kernel) {
    ns += each->run_ns.empty() ? each->total_ns : median(each->run_ns);
  }
  return ns;
}

CodeChange code_change_of(const KernelPair& pair) {
  const std::set<std::string> was = hashes_of(pair.before);
  const std::set<std::string> is = hashes_of(pair.after);
  if (!pair.is_whole() || was.contains("") || is.contains("")) return CodeChange::not_recorded;
  return was == is ? CodeChange::identical : CodeChange::changed;
}

}  // namespace harness
