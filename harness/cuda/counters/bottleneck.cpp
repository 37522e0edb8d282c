#include "cuda/counters/bottleneck.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "result/architecture.hpp"

namespace harness {
namespace {

constexpr double kBusyPct = 60;  // a unit below this is not what the kernel waits for
constexpr double kShortNs = 5e3;

enum class Kind { memory, arithmetic };

struct Unit {
  const char* name;
  Kind kind;
  std::array<const char*, 3> counters;  // the highest is the unit's
  const char* cause;
  const char* subject;
  const char* remedy;
};

constexpr Unit kUnits[] = {
    {"dram",
     Kind::memory,
     {"dram_pct"},
     "streaming",
     "DRAM",
     "Move fewer bytes: fuse kernels, use narrower types, or reuse data while it is in L2."},
    {"l2",
     Kind::memory,
     {"l2_data_pct", "l2_tag_pct", "atomic_peak_pct"},
     "l2_traffic",
     "L2",
     "Keep data that a block reads again in shared memory or registers."},
    {"l1",
     Kind::memory,
     {"l1_data_pct", "l1_request_pct"},
     "l1_traffic",
     "the path to L1 and shared memory",
     "Load less often: let each thread make several results from what it has loaded, and use "
     "16-byte accesses."},
    {"tensor",
     Kind::arithmetic,
     {"tensor_pct"},
     "arithmetic",
     "the tensor pipe",
     "Only a narrower type, sparsity or fewer operations will make it much faster."},
    {"fp64",
     Kind::arithmetic,
     {"fp64_pct"},
     "arithmetic",
     "the FP64 pipe",
     "Use float where it will do, and look for constants written without an f."},
    {"fp32",
     Kind::arithmetic,
     {"fp32_pct"},
     "arithmetic",
     "the FP32 pipe, which also multiplies integers,",
     "Do fewer operations, or move them to half precision or the tensor cores."},
    {"integer",
     Kind::arithmetic,
     {"integer_pct"},
     "arithmetic",
     "the integer and logic pipe",
     "Hoist index arithmetic out of loops, and use 32-bit indices."},
    {"special",
     Kind::arithmetic,
     {"special_pct"},
     "arithmetic",
     "the pipe for special functions and conversions",
     "Use fewer divisions, roots, exponentials and conversions."},
    {"issue",
     Kind::arithmetic,
     {"issue_pct"},
     "instructions",
     "the issue of instructions",
     "Execute fewer instructions: unroll, use wider accesses, and hoist work out of loops."},
};

template <class Map>
double value_in(const Map& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? 0 : static_cast<double>(found->second);
}

class Judge {
 public:
  Judge(const Kernel& kernel, const Device& device) : kernel_(kernel), device_(device) {
    // Instructions are issued as fast as a full pipe takes them, which is then the limit.
    unit_ = std::ranges::max_element(kUnits, {}, [&](const Unit& unit) {
      return pct_of(unit) - (unit.name == std::string_view("issue") ? 15 : 0);
    });
    if (!is_busy() && at("issue_pct") >= kBusyPct) unit_ = std::end(kUnits) - 1;
  }

  Bottleneck verdict() const {
    const double share = std::round(100 * pct_of(*unit_)) / 1e4;
    if (const auto cause = contention()) return {"l2", at("atomic_peak_pct") / 100, *cause};
    if (const auto cause = is_busy() ? std::nullopt : lack_of_work()) {
      return {"too_little_work", share, *cause};
    }
    std::optional<Diagnosis> cause;
    if (unit_->kind == Kind::memory || !is_busy()) cause = wasted_accesses();
    if (!cause && unit_->name != std::string_view("dram")) cause = idle_lanes();
    if (!is_busy()) return {"latency", share, cause.value_or(longest_wait())};
    const std::string message =
        fmt::format("{} runs at {:.0f}% of its peak", unit_->subject, 100 * share);
    return {unit_->name, share, cause.value_or(Diagnosis{unit_->cause, message, unit_->remedy})};
  }

 private:
  double at(const char* counter) const { return value_in(kernel_.counters, counter); }

  double pct_of(const Unit& unit) const {
    double most = 0;
    for (const char* counter : unit.counters) {
      if (counter != nullptr) most = std::max(most, at(counter));
    }
    return most;
  }

  bool is_busy() const { return pct_of(*unit_) >= kBusyPct; }

  std::optional<Diagnosis> contention() const {
    const double peak = at("atomic_peak_pct");
    if (peak < kBusyPct / 2 || peak < 4 * at("atomic_pct") ||
        (is_busy() && peak < pct_of(*unit_))) {
      return std::nullopt;
    }
    return Diagnosis{"contended_atomics",
                     fmt::format("atomics keep one slice of L2 {:.0f}% busy, and the average one "
                                 "{:.0f}%",
                                 peak, at("atomic_pct")),
                     "Combine within the warp or the block first, or spread the atomics over more "
                     "addresses."};
  }

  std::optional<Diagnosis> lack_of_work() const {
    const double blocks = volume_of(kernel_.grid);
    const double threads = blocks * volume_of(kernel_.block);
    const double room =
        32.0 * most_warps(device_.architecture) * device_.processors * kernel_.occupancy;
    if (blocks < device_.processors * kBusyPct / 100 || threads < room / 4) {
      return Diagnosis{"few_blocks",
                       fmt::format("its {:.0f} x {:.0f} threads cannot fill {} multiprocessors",
                                   blocks, volume_of(kernel_.block), device_.processors),
                       "Split the work over more blocks, or batch several problems in a launch."};
    }
    if (kernel_.max_ns < kShortNs) {
      return Diagnosis{"short_kernel",
                       fmt::format("it lasts {}, which is mostly its start and its end",
                                   time_text(kernel_.max_ns)),
                       "Fuse it with its neighbours, or give it more to do."};
    }
    if (at("sm_active_pct") >= kBusyPct) return std::nullopt;
    return Diagnosis{
        "imbalance",
        fmt::format("the multiprocessors have work for {:.0f}% of its time", at("sm_active_pct")),
        "Make the blocks shorter and more alike, so that the last ones end together."};
  }

  // A warp whose threads each take so many neighbouring bytes touches as many 32-byte sectors.
  double widest_bytes(const std::string& global, const std::string& generic) const {
    for (const int bits : {256, 128, 64}) {
      for (const std::string& name : {global, generic}) {
        if (kernel_.opcodes.contains(fmt::format("{}.{}", name, bits))) return bits / 8.0;
      }
    }
    return kernel_.opcodes.empty() ? 16 : 4;
  }

  std::optional<Diagnosis> wasted_accesses() const {
    if (at("local_pct") >= 25) {
      return Diagnosis{"spills",
                       fmt::format("{:.0f}% of its traffic is loads from the {} bytes of local "
                                   "memory that each thread has",
                                   at("local_pct"), kernel_.local_bytes),
                       "Allow more registers or keep fewer values live, and index local arrays "
                       "only by constants."};
    }
    if (at("conflict_pct") >= 33) {
      return Diagnosis{"bank_conflicts",
                       fmt::format("{:.0f}% of L1's work repeats a shared-memory access for a bank "
                                   "conflict",
                                   at("conflict_pct")),
                       "Pad or swizzle the array, so that a warp's threads reach different banks."};
    }
    const double load_bytes = kernel_.opcodes.contains("LDGSTS") ? 16 : widest_bytes("LDG", "LD");
    for (const auto& [what, sectors, enough, pct] :
         {std::tuple("load", at("load_sectors"), load_bytes,
                     100 - at("store_pct") - at("local_pct")),
          std::tuple("store", at("store_sectors"), widest_bytes("STG", "ST"), at("store_pct"))}) {
      if (sectors <= enough || pct * (1 - enough / sectors) < 33) continue;
      return Diagnosis{"uncoalesced",
                       fmt::format("a warp's {} touches {:.3g} sectors, where {:.0f} would do",
                                   what, sectors, enough),
                       "Let neighbouring threads use neighbouring addresses, or reorder through "
                       "shared memory."};
    }
    return std::nullopt;
  }

  std::optional<Diagnosis> idle_lanes() const {
    const double active = at("active_threads");
    if (active == 0 || active > 20) return std::nullopt;
    const std::string message =
        fmt::format("an instruction serves {:.3g} of a warp's 32 threads", active);
    if (volume_of(kernel_.block) <= 20) {
      return Diagnosis{"small_blocks", message, "Make the block a multiple of 32 threads."};
    }
    return Diagnosis{"divergence", message,
                     "Sort or group the work, so that a warp's threads take the same path."};
  }

  Diagnosis longest_wait() const {
    const auto waits = [&](const char* what, double pct) {
      return fmt::format("warps wait {} for {:.0f}% of their time, at {:.0f}% occupancy", what, pct,
                         at("occupancy_pct"));
    };
    const double memory = at("memory_wait_pct");
    const double barrier = at("barrier_wait_pct");
    if (barrier > std::max(memory, 25.0)) {
      return {"barriers", waits("at barriers", barrier),
              "Use fewer barriers or smaller blocks, and even out the warps' work between them."};
    }
    if (memory > 25) {
      return {"memory_latency", waits("for memory", memory),
              "Keep more loads in flight: more warps, wider loads, or several before the first "
              "use."};
    }
    return {"dependencies",
            fmt::format("an instruction issues in {:.0f}% of cycles, at {:.0f}% occupancy",
                        at("issue_pct"), at("occupancy_pct")),
            "Give each thread independent chains of work, or raise the occupancy."};
  }

  const Kernel& kernel_;
  const Device& device_;
  const Unit* unit_;  // the busiest
};

}  // namespace

Bottleneck bottleneck_of(const Kernel& kernel, const Device& device) {
  return Judge(kernel, device).verdict();
}

}  // namespace harness
