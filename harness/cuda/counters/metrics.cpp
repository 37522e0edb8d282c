#include "cuda/counters/metrics.hpp"

#include <algorithm>
#include <cmath>

namespace harness {
namespace {

struct Metric {
  std::string_view key;  // those that end in `_pct` are averaged over time, and others are summed
  const char* name;
};

// A pass is a further launch, and costs more than most kernels. These were chosen to fit in few.
constexpr Metric kMetrics[] = {
    {"ns", "gpu__time_duration.sum"},
    {"dram_bytes", "dram__bytes.sum"},
    {"dram_pct", "dram__bytes.sum.pct_of_peak_sustained_elapsed"},
    {"l2_data_pct", "lts__t_sectors.avg.pct_of_peak_sustained_elapsed"},
    {"l2_tag_pct", "lts__t_tag_requests.avg.pct_of_peak_sustained_elapsed"},
    {"l2_hit_pct", "lts__t_sector_hit_rate.pct"},
    {"atomic_pct", "lts__d_atomic_input_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"atomic_peak_pct", "lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed"},
    {"l1_data_pct", "l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed"},
    {"l1_request_pct", "l1tex__lsuin_requests.avg.pct_of_peak_sustained_elapsed"},
    {"wavefronts", "l1tex__data_pipe_lsu_wavefronts.sum"},
    {"conflicts", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"},
    {"loads", "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"},
    {"loaded", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"},
    {"stores", "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"},
    {"stored", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"},
    {"local_loaded", "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum"},
    {"fp32_pct", "sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"fp64_pct", "sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"tensor_pct", "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"integer_pct", "sm__pipe_alu_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"special_pct", "sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed"},
    {"issue_pct", "smsp__issue_active.avg.pct_of_peak_sustained_elapsed"},
    {"sm_active_pct", "sm__cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"occupancy_pct", "sm__warps_active.avg.pct_of_peak_sustained_active"},
    {"instructions", "smsp__inst_executed.sum"},
    {"thread_instructions", "smsp__thread_inst_executed.sum"},
    {"warp_cycles", "smsp__warps_active.sum"},
    {"memory_waits", "smsp__warps_issue_stalled_long_scoreboard.sum"},
    {"barrier_waits", "smsp__warps_issue_stalled_barrier.sum"},
};

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

// The last digits are noise, and would only lengthen the file.
double rounded(double value) {
  return value < 1000 ? std::round(value * 100) / 100 : std::round(value);
}

}  // namespace

std::vector<const char*> metric_names() {
  std::vector<const char*> names;
  for (const Metric& metric : kMetrics) names.push_back(metric.name);
  return names;
}

void set_counters(Kernel& kernel, std::span<const MetricValues> calls) {
  if (calls.empty()) return;
  std::map<std::string_view, double> sum;
  kernel.min_ns = kernel.max_ns = calls[0].at(0);
  for (const MetricValues& call : calls) {
    const double ns = call.at(0);
    kernel.min_ns = std::min(kernel.min_ns, ns);
    kernel.max_ns = std::max(kernel.max_ns, ns);
    for (std::size_t i = 0; i < std::size(kMetrics); ++i) {
      const std::string_view key = kMetrics[i].key;
      if (std::isfinite(call.at(i))) sum[key] += call[i] * (key.ends_with("_pct") ? ns : 1);
    }
  }
  kernel.total_ns = sum["ns"];
  std::map<std::string, double>& counters = kernel.counters;
  for (const auto& [key, value] : sum) {
    if (key.ends_with("_pct")) counters[std::string(key)] = ratio(value, kernel.total_ns);
  }
  if (sum.contains("dram_bytes")) counters["dram_bytes"] = sum["dram_bytes"];
  counters["instructions"] = sum["instructions"];
  counters["active_threads"] = ratio(sum["thread_instructions"], sum["instructions"]);
  counters["load_sectors"] = ratio(sum["loaded"], sum["loads"]);
  counters["store_sectors"] = ratio(sum["stored"], sum["stores"]);
  const double sectors = sum["loaded"] + sum["stored"] + sum["local_loaded"];
  counters["store_pct"] = 100 * ratio(sum["stored"], sectors);
  counters["local_pct"] = 100 * ratio(sum["local_loaded"], sectors);
  counters["conflict_pct"] = 100 * ratio(sum["conflicts"], sum["wavefronts"]);
  counters["memory_wait_pct"] = 100 * ratio(sum["memory_waits"], sum["warp_cycles"]);
  counters["barrier_wait_pct"] = 100 * ratio(sum["barrier_waits"], sum["warp_cycles"]);
  for (auto& entry : counters) entry.second = rounded(entry.second);
}

}  // namespace harness
