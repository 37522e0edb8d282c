#include "report/render/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "base/units.hpp"
#include "report/render/markup.hpp"
#include "stats/centre.hpp"

namespace harness {
namespace {

constexpr double kWidth = 900;
constexpr double kRowHeight = 18;
constexpr std::size_t kColours = 8;
constexpr int kMostBaselines = 4;  // more would take every colour

// Logarithmic, from the values that it has been shown to a span of pixels.
class Axis {
 public:
  Axis(double from_px, double to_px) : from_px_(from_px), to_px_(to_px) {}

  void include(double value) {
    low_ = std::min(low_, log_of(value) - 0.002);
    high_ = std::max(high_, log_of(value) + 0.002);
  }
  double operator()(double value) const {
    return from_px_ +
           (to_px_ - from_px_) * std::clamp((log_of(value) - low_) / (high_ - low_), 0.0, 1.0);
  }

  // A few round values: powers of ten over a wide range, and even steps over a narrow one.
  std::vector<double> ticks() const {
    std::vector<double> values;
    const double low = std::exp(low_);
    const double high = std::exp(high_);
    if (high / low > 4) {
      for (int power = static_cast<int>(std::floor(std::log10(low))); std::pow(10, power) <= high;
           ++power) {
        for (const double lead : {1, 2, 5}) {
          if (lead == 1 || high / low < 300) values.push_back(lead * std::pow(10, power));
        }
      }
    } else {
      const double unit = std::pow(10, std::floor(std::log10((high - low) / 2)));
      const double step = unit * ((high - low) / unit > 12 ? 5 : (high - low) / unit > 5 ? 2 : 1);
      for (int i = 0; i < 12; ++i) values.push_back((std::ceil(low / step) + i) * step);
    }
    std::erase_if(values, [&](double value) { return value < low || value > high; });
    return values;
  }

 private:
  static double log_of(double value) { return std::log(std::clamp(value, 1e-9, 1e18)); }
  double from_px_;
  double to_px_;
  double low_ = 100;
  double high_ = -100;
};

pugi::xml_node add_canvas(pugi::xml_node parent, double height) {
  return add(parent, "svg", {},
             {{"viewBox", fmt::format("0 0 {} {}", kWidth, height)}, {"role", "img"}});
}

void add_line(pugi::xml_node svg, double x1, double y1, double x2, double y2,
              const std::string& style) {
  add(svg, "line", {}, {{"x1", x1}, {"y1", y1}, {"x2", x2}, {"y2", y2}, {"class", style}});
}

void add_label(pugi::xml_node svg, double x, double y, const std::string& text,
               const std::string& anchor, const std::string& style = "label") {
  add(svg, "text", text, {{"x", x}, {"y", y + 4}, {"text-anchor", anchor}, {"class", style}});
}

// With digits enough to tell close ticks apart. `unit` is a rate's, or empty for a time.
std::string tick_text(double value, const std::string& unit) {
  const int power =
      std::clamp(static_cast<int>(std::log10(std::max(value, 1.0)) / 3), 0, unit.empty() ? 3 : 5);
  return fmt::format("{:.5g} {}{}", value / std::pow(1000, power),
                     unit.empty() ? std::array{"ns", "µs", "ms", "s"}[power]
                                  : std::array{"", "k", "M", "G", "T", "P"}[power],
                     unit);
}

std::string value_text(double value, const std::string& unit) {
  return unit.empty() ? time_text(value) : si_text(value, unit);
}

std::string size_text(double size) {
  int power = 0;
  return size >= 1 << 14 && std::frexp(size, &power) == 0.5 ? fmt::format("2^{}", power - 1)
                                                            : fmt::format("{:g}", size);
}

void add_grid(pugi::xml_node svg, const Axis& y, double left, double right,
              const std::string& unit = {}) {
  for (const double tick : y.ticks()) {
    add_line(svg, left, y(tick), right, y(tick), "grid");
    add_label(svg, left - 6, y(tick), tick_text(tick, unit), "end");
  }
}

void add_point(pugi::xml_node parent, double x, double y, double radius, const std::string& title) {
  add(add(parent, "circle", {}, {{"cx", x}, {"cy", y}, {"r", radius}}), "title", title);
}

// Logarithmic, but even steps where a size is 0 or less. Its ticks are sizes that were run.
class SizeAxis {
 public:
  SizeAxis(const Plot& plot, double from_px, double to_px) {
    for (const Plot::Series& line : plot.lines) {
      for (const auto& point : line.points) pixels_[point.first] = 0;
    }
    const double low = pixels_.begin()->first;
    const double span = low > 0 ? std::log(pixels_.rbegin()->first) - std::log(low)
                                : static_cast<double>(pixels_.size() - 1);
    double index = 0;
    for (auto& [size, pixel] : pixels_) {
      const double along = low > 0 ? std::log(size) - std::log(low) : index++;
      pixel = from_px + (to_px - from_px) * (span > 0 ? along / span : 0.5);
    }
  }

  double operator()(double size) const { return pixels_.at(size); }

  std::vector<double> ticks() const {
    constexpr double kApartPx = 55;
    std::vector<double> sizes;
    for (const auto& [size, pixel] : pixels_) {
      if (sizes.empty() || pixel - pixels_.at(sizes.back()) >= kApartPx) sizes.push_back(size);
    }
    return sizes;
  }

 private:
  std::map<double, double> pixels_;
};

Axis axis_of(const Plot& plot, double from_px, double to_px) {
  Axis axis(from_px, to_px);
  for (const Plot::Series& line : plot.lines) {
    for (const auto& point : line.points) axis.include(point.second);
  }
  return axis;
}

// The best at the largest size comes first.
void rank(Plot& plot) {
  std::ranges::stable_sort(plot.lines, std::greater(), [&](const Plot::Series& line) {
    const auto [size, value] = *line.points.rbegin();
    return std::pair(size, plot.unit.empty() ? -value : value);
  });
}

// Only the first lines get colours: the baseline, then those that are the best at some size.
void rank_for_colours(Plot& plot) {
  rank(plot);
  std::map<double, double> best;
  for (const Plot::Series& line : plot.lines) {
    for (const auto& [size, value] : line.points) {
      double& known = best.try_emplace(size, value).first->second;
      known = plot.unit.empty() ? std::min(known, value) : std::max(known, value);
    }
  }
  std::stable_partition(plot.lines.begin(), plot.lines.end(), [&](const Plot::Series& line) {
    return std::ranges::any_of(
        line.points, [&](const auto& point) { return best.at(point.first) == point.second; });
  });
  if (std::ranges::count(plot.lines, true, &Plot::Series::baseline) <= kMostBaselines) {
    std::stable_partition(plot.lines.begin(), plot.lines.end(),
                          std::mem_fn(&Plot::Series::baseline));
  }
}

// A long name keeps its last words, since those tell rivals apart.
std::string label_of(const Plot::Series& line, std::size_t most_letters) {
  const std::string& name = line.name;
  const std::size_t space =
      name.size() > most_letters ? name.find(' ', name.size() - most_letters) : std::string::npos;
  return (space == std::string::npos ? fmt::format("{:.{}}", name, most_letters)
                                     : "…" + name.substr(space)) +
         (line.baseline ? " (baseline)" : "");
}

std::string colour(std::size_t index) { return fmt::format("c{}", index % kColours); }

}  // namespace

void add_ratio_chart(pugi::xml_node parent, const std::vector<RatioMark>& marks) {
  constexpr double kLeft = 470;
  const double bottom = kRowHeight * static_cast<double>(marks.size() + 1);
  const pugi::xml_node svg = add_canvas(add(parent, "div", {}, {{"class", "scroll"}}), bottom);
  Axis x(kLeft + 20, kWidth - 30);
  for (const double value : {0.98, 1.02}) x.include(value);
  for (const RatioMark& mark : marks) {
    x.include(std::max(mark.interval[0], mark.value / 2));
    x.include(std::min(mark.interval[1], mark.value * 2));
    if (mark.value < 0.5) x.include(mark.value / 1.25);  // room for a tick beyond it
  }
  for (const double tick : x.ticks()) {
    add_line(svg, x(tick), kRowHeight, x(tick), bottom, "grid");
    add_label(svg, x(tick), kRowHeight / 2, fmt::format("{:.4g}x", tick), "middle");
  }
  add_line(svg, x(1), kRowHeight, x(1), bottom, "unity");
  double y = kRowHeight / 2;
  for (const RatioMark& mark : marks) {
    y += kRowHeight;
    add_label(svg, kLeft, y, fmt::format("{:.84}", mark.label), "end");
    add_line(svg, x(mark.interval[0]), y, x(mark.interval[1]), y, "mark " + class_of(mark.tone));
    add(add(svg, "circle", {},
            {{"cx", x(mark.value)}, {"cy", y}, {"r", 3.0}, {"class", class_of(mark.tone)}}),
        "title",
        fmt::format("{}: {:.4f} ({:.4f} to {:.4f})", mark.label, mark.value, mark.interval[0],
                    mark.interval[1]));
  }
}

void add_sample_chart(pugi::xml_node parent, const std::vector<SampleSet>& sets) {
  constexpr double kLeft = 80;
  constexpr double kBottom = 150;
  Axis y(kBottom, 10);
  double columns = 0;
  for (const SampleSet& set : sets) {
    columns += static_cast<double>(set.runs->size());
    for (const Run& run : *set.runs) {
      std::for_each(run.begin(), run.end(), [&](double ns) { y.include(ns); });
    }
  }
  const pugi::xml_node svg = add_canvas(parent, kBottom + 30);
  add_grid(svg, y, kLeft, kWidth);
  const double step = (kWidth - kLeft) / columns;
  double x = kLeft;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    add_label(svg, x + step * static_cast<double>(sets[i].runs->size()) / 2, kBottom + 18,
              sets[i].label, "middle", colour(i));
    std::string dots;  // one path, since an element for each sample would make the page huge
    for (const Run& run : *sets[i].runs) {
      for (std::size_t j = 0; j < run.size(); ++j) {
        const double along = (static_cast<double>(j) + 0.5) / static_cast<double>(run.size());
        dots += fmt::format("M{:.0f} {:.0f}h0", x + step * (0.15 + 0.7 * along), y(run[j]));
      }
      add_line(svg, x + step * 0.1, y(centre_of_run(run, 0)), x + step * 0.9,
               y(centre_of_run(run, 0)), "mark " + colour(i));
      x += step;
    }
    add(svg, "path", {}, {{"d", dots}, {"class", "dots " + colour(i)}});
  }
}

void add_scaling_chart(pugi::xml_node parent, Plot plot) {
  constexpr double kLeft = 90;
  constexpr double kRight = 550;
  constexpr double kBottom = 280;
  rank_for_colours(plot);
  const SizeAxis x(plot, kLeft + 15, kRight - 15);
  const Axis y = axis_of(plot, kBottom - 8, 12);
  const pugi::xml_node svg = add_canvas(parent, kBottom + 45);
  add_grid(svg, y, kLeft, kRight, plot.unit);
  for (const double tick : x.ticks())
    add_label(svg, x(tick), kBottom + 12, size_text(tick), "middle");
  add_label(svg, (kLeft + kRight) / 2, kBottom + 32, plot.size, "middle");
  // Backwards, so that the coloured lines lie on top.
  for (std::size_t index = plot.lines.size(); index-- > 0;) {
    const Plot::Series& line = plot.lines[index];
    const bool named = index < kColours;
    const pugi::xml_node group =
        add(svg, "g", {},
            {{"class", (named ? colour(index) : "faint") + (line.baseline ? " baseline" : "")}});
    add(group, "title", line.name);
    std::string path;
    for (const auto& [size, value] : line.points) {
      path += fmt::format("{:.1f},{:.1f} ", x(size), y(value));
      add_point(
          group, x(size), y(value), named ? 3 : 2,
          fmt::format("{} {}={}: {}", line.name, plot.size, size, value_text(value, plot.unit)));
    }
    add(group, "polyline", {}, {{"points", path}, {"class", "mark"}});
    if (named)
      add_label(group, kRight + 15, kRowHeight * static_cast<double>(index + 1), label_of(line, 46),
                "start", "");
  }
  if (plot.lines.size() <= kColours) return;
  add_label(svg, kRight + 15, kRowHeight * (kColours + 1),
            fmt::format("{} more in grey; point at one for its name", plot.lines.size() - kColours),
            "start");
}

void add_ranking_chart(pugi::xml_node parent, Plot plot) {
  constexpr double kLeft = 400;
  rank(plot);
  const Axis x = axis_of(plot, kLeft + 20, kWidth - 90);
  const pugi::xml_node svg = add_canvas(add(parent, "div", {}, {{"class", "scroll"}}),
                                        kRowHeight * static_cast<double>(plot.lines.size()));
  double y = -kRowHeight / 2;
  for (const Plot::Series& line : plot.lines) {
    y += kRowHeight;
    const pugi::xml_node row = add(svg, "g", {}, {{"class", colour(line.baseline ? 1 : 0)}});
    add_label(svg, kLeft, y, label_of(line, 70), "end");
    for (const auto& [size, value] : line.points) {
      add_line(row, kLeft + 8, y, x(value), y, "grid");
      add_point(row, x(value), y, 4,
                fmt::format("{}: {}", line.name, value_text(value, plot.unit)));
      add_label(svg, x(value) + 10, y, value_text(value, plot.unit), "start");
    }
  }
}

void add_roofline_chart(pugi::xml_node parent, const std::vector<RooflinePoint>& points,
                        const std::vector<FlopPeak>& peaks, double bytes_per_s) {
  constexpr double kLeft = 100;
  constexpr double kRight = 540;
  constexpr double kBottom = 280;
  Axis x(kLeft, kRight);
  Axis y(kBottom, 20);
  double least = 1;
  for (const RooflinePoint& point : points) {
    least = std::min(least, point.flops_per_byte / 2);
    x.include(point.flops_per_byte * 2);
    y.include(point.flops_per_s / 2);
    y.include(point.flops_per_s);
  }
  x.include(least);
  bytes_per_s = std::max(bytes_per_s, 1.0);
  for (const FlopPeak& peak : peaks) {
    x.include(4 * peak.flops_per_s / bytes_per_s);
    y.include(peak.flops_per_s);
    y.include(least * bytes_per_s);
  }
  const pugi::xml_node svg = add_canvas(
      parent, std::max(kBottom + 45, kRowHeight * static_cast<double>(points.size() + 1)));
  add_grid(svg, y, kLeft, kRight, "FLOP/s");
  for (const double tick : x.ticks()) {
    add_label(svg, x(tick), kBottom + 12, fmt::format("{:g}", tick), "middle");
  }
  add_label(svg, (kLeft + kRight) / 2, kBottom + 32, "FLOPs for each byte of DRAM traffic",
            "middle");
  for (const auto& [name, rate] : peaks) {
    const double ridge = std::max(least, rate / bytes_per_s);
    add_line(svg, kLeft, y(std::min(rate, least * bytes_per_s)), x(ridge), y(rate), "unity");
    add_line(svg, x(ridge), y(rate), kRight, y(rate), "unity");
    add_label(svg, x(ridge) - 8, y(rate) - 4, name, "end");
  }
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto& [label, intensity, rate] = points[i];
    add_point(add(svg, "g", {}, {{"class", colour(i)}}), x(intensity), y(rate), 4,
              fmt::format("{}: {}", label, si_text(rate, "FLOP/s")));
    add_label(svg, kRight + 15, kRowHeight * static_cast<double>(i + 1),
              fmt::format("{:.60}", label), "start", colour(i));
  }
}

void add_timeline_chart(pugi::xml_node parent, const Timeline& timeline) {
  constexpr double kLeft = 80;
  constexpr double kTop = 32;
  constexpr double kBottom = 140;
  constexpr std::size_t kDates = 6;
  const std::size_t places = timeline.dates.size();
  const auto x = [&](double at) {
    return kLeft + (kWidth - kLeft - 40) * (at + 0.5) / static_cast<double>(places);
  };
  Axis y(kBottom - 5, kTop + 5);
  for (const Timeline::Dot& dot : timeline.dots) {
    for (const double room : {0.99, 1.01}) y.include(dot.ns * room);
  }
  const pugi::xml_node svg = add_canvas(parent, kBottom + 24);
  add_grid(svg, y, kLeft, kWidth - 40);
  for (std::size_t at = 0; at < places; at += (places + kDates - 1) / kDates) {
    add_label(svg, x(static_cast<double>(at)), kBottom + 12, timeline.dates[at], "middle");
  }
  bool lower = false;  // neighbours' labels take turns between two rows
  for (const Timeline::Mark& mark : timeline.marks) {
    const double left = x(static_cast<double>(mark.from) - 0.5);
    const double width = std::max(2.0, x(static_cast<double>(mark.to) - 0.5) - left);
    add(svg, "rect", {},
        {{"x", left - 1},
         {"y", kTop},
         {"width", width},
         {"height", kBottom - kTop},
         {"fill", "currentColor"},
         {"opacity", mark.from == mark.to ? 0.9 : 0.12},
         {"class", class_of(mark.tone)}});
    if (mark.label.empty()) continue;
    add_label(svg, left, std::exchange(lower, !lower) ? 8 : 22, mark.label,
              left > kWidth * 0.75 ? "end" : "start", class_of(mark.tone));
  }
  std::map<std::size_t, std::string> paths;
  for (const Timeline::Dot& dot : timeline.dots) {
    paths[dot.colour % kColours] +=
        fmt::format("M{:.0f} {:.0f}h0", x(static_cast<double>(dot.at)), y(dot.ns));
  }
  for (const auto& [index, path] : paths) {
    add(svg, "path", {},
        {{"d", path}, {"class", "dots " + colour(index)}, {"style", "opacity:.9"}});
  }
}

}  // namespace harness
