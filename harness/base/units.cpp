#include "base/units.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <cmath>
#include <initializer_list>

namespace harness {
namespace {

// Three significant digits in the first unit that keeps the figure under 1000.
std::string scaled(double value, double step, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  while (value >= 999.5 && unit + 1 != units.end()) {
    value /= step;
    ++unit;
  }
  const bool whole = unit == units.begin() && value == std::floor(value);
  return fmt::format("{:.{}f} {}", value,
                     whole || value >= 99.95 ? 0
                     : value >= 9.995        ? 1
                                             : 2,
                     *unit);
}

}  // namespace

std::string time_text(double ns) { return scaled(ns, 1000, {"ns", "µs", "ms", "s"}); }

std::string bytes_text(double bytes) {
  return scaled(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB", "PiB"});
}

std::string utc_text(std::time_t time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(time));
}

std::string shape_text(const std::array<std::int64_t, 3>& shape) {
  std::string text = std::to_string(shape[0]);
  if (shape[1] > 1 || shape[2] > 1) text += fmt::format("x{}", shape[1]);
  if (shape[2] > 1) text += fmt::format("x{}", shape[2]);
  return text;
}

std::string si_text(double value, const std::string& unit) {
  return scaled(value, 1000, {"", "k", "M", "G", "T", "P", "E"}) + unit;
}

}  // namespace harness
