#include "report/views/kernel_sections.hpp"

#include <fmt/format.h>

#include <sstream>

#include "report/render/charts.hpp"
#include "report/render/markup.hpp"
#include "report/views/kernel_documents.hpp"

namespace harness {

void add_rooflines(pugi::xml_node body, const Result& result, const std::string& side) {
  constexpr std::size_t kMostPoints = 100;
  std::map<int, std::vector<RooflinePoint>> points;
  for (const Case& each : result.cases) {
    double bytes = 0;
    for (const Kernel& kernel : each.kernels) {
      if (kernel.counters.contains("dram_bytes")) bytes += kernel.counters.at("dram_bytes");
    }
    const double rate = counted_flops_per_s(each);
    if (rate <= 0 || points[each.device].size() == kMostPoints) continue;
    points[each.device].push_back({to_text(each), each.work.flops / std::max(bytes, 1.0), rate});
  }
  for (const auto& [index, cases] : points) {
    const Device& device = result.environment.devices[index];
    add(body, "h2", fmt::format("Roofline of {} {}", device.name, side));
    add_roofline_chart(body, cases, flop_peaks_of(device), device.peak_bytes_per_s);
  }
}

void add_sass_diffs(pugi::xml_node body, const std::vector<SassDiff>& diffs) {
  if (!diffs.empty()) add(body, "h2", "Machine code that changed");
  for (const SassDiff& diff : diffs) {
    const pugi::xml_node details = add(body, "details");
    add(details, "summary", diff.title);
    const pugi::xml_node listing = add(details, "pre");
    std::istringstream lines(diff.text);
    for (std::string line; std::getline(lines, line);) {
      const Tone tone = line[0] == '+' ? Tone::good : line[0] == '-' ? Tone::bad : Tone::plain;
      add(listing, "span", line + "\n", {{"class", class_of(tone)}});
    }
  }
}

}  // namespace harness
