#include "report/views/kernel_documents.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "result/architecture.hpp"
#include "result/kernel_name.hpp"

namespace harness {
namespace {

std::vector<std::string> labels_in(const Case& result) {
  std::vector<std::string> names;
  names.reserve(result.kernels.size());
  for (const Kernel& kernel : result.kernels) names.push_back(stable_name(kernel.name));
  return distinct_names(names);
}

std::string count_text(const Kernel& kernel, std::initializer_list<const char*> classes) {
  double count = 0;
  for (const auto& [name, each] : kernel.instructions) {
    if (std::ranges::any_of(classes, [&it = name](auto start) { return it.starts_with(start); })) {
      count += static_cast<double>(each);
    }
  }
  return count > 0 ? fmt::format("{}", count) : "";
}

std::string share_text(double share) { return fmt::format("{:.0f}%", 100 * share); }

double kernels_ns(const Case& result) {
  double ns = 0;
  for (const Kernel& kernel : result.kernels) ns += kernel.total_ns;
  return ns;
}

}  // namespace

double counted_flops_per_s(const Case& result) {
  const double ns = kernels_ns(result);
  return result.mode == Mode::counters && ns > 0 ? result.work.flops * 1e9 / ns : 0;
}

std::string flop_share_text(double flops_per_s, const Case& result, const Device& device) {
  const std::optional<FlopPeak> peak = flop_peak_for(result, device);
  return peak ? share_text(flops_per_s / peak->flops_per_s) : "";
}

void add_code(Document& document, const Case& result) {
  std::map<std::string, Table> tables;
  const std::vector<std::string> labels = labels_in(result);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const Kernel& kernel = result.kernels[i];
    Table& table = tables[kernel.architecture];
    table.label_columns = 1;
    table.columns = {"kernel", "regs",  "spill", "occupancy", "instructions", "global", "shared",
                     "local",  "float", "int",   "tensor",    "branch",       "barrier"};
    table.rows.push_back(
        {labels[i], std::to_string(kernel.registers),
         Cell(kernel.local_bytes > 0 ? std::to_string(kernel.local_bytes) : "", Tone::doubtful),
         kernel.occupancy > 0 ? share_text(kernel.occupancy) : "", count_text(kernel, {""}),
         count_text(kernel, {"global_", "async_copy"}), count_text(kernel, {"shared_"}),
         count_text(kernel, {"local_"}), count_text(kernel, {"fp", "special"}),
         count_text(kernel, {"integer"}), count_text(kernel, {"tensor"}),
         count_text(kernel, {"branch"}), count_text(kernel, {"barrier"})});
  }
  for (auto& [architecture, table] : tables) {
    document.emplace_back(Heading{fmt::format("Code of {} for {}", to_text(result), architecture)});
    document.emplace_back(std::move(table));
  }
}

void add_counters(Document& document, const Group& group, const Result& result) {
  constexpr double kNotable = 0.1;  // of a case's time
  Table table = group.table({"kernel", "time", "bound", "of peak", "cause"});
  ++table.label_columns;
  const bool one_each = std::ranges::all_of(
      group.members, [&](std::size_t member) { return result.cases[member].kernels.size() <= 1; });
  Remarks remarks(group);
  for (const std::size_t member : group.members) {
    const Case& each = result.cases[member];
    const std::vector<std::string> labels = labels_in(each);
    const double notable_ns = kNotable * kernels_ns(each);
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const Kernel& kernel = each.kernels[i];
      if (!kernel.bottleneck) continue;
      const auto& [bound, share, cause] = *kernel.bottleneck;
      std::vector<Cell>& row = table.rows.emplace_back(group.labels_of(each));
      row.insert(row.end(), {one_each ? "" : labels[i], time_text(kernel.total_ns), bound,
                             share_text(share), cause.code});
      if (kernel.total_ns < notable_ns) continue;
      remarks.add_example(each, fmt::format("{}: {}. {}", labels[i], cause.message, cause.remedy));
    }
    const double rate = counted_flops_per_s(each);
    const auto peak = flop_peak_for(each, result.environment.devices[each.device]);
    if (rate > 0 && peak) {
      remarks.add(each, fmt::format("{} is {} of the {} peak", si_text(rate, "FLOP/s"),
                                    share_text(rate / peak->flops_per_s), peak->name));
    }
  }
  if (table.rows.empty()) return;
  document.emplace_back(std::move(table));
  remarks.write(document);
}

}  // namespace harness
