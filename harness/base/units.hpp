// Figures as people read them, for diagnoses and reports alike.
#pragma once

#include <array>
#include <cstdint>
#include <ctime>
#include <string>

namespace harness {

std::string time_text(double ns);      // "8.69 ms"
std::string bytes_text(double bytes);  // "1.50 MiB"

// A rate or count with a decimal prefix: si_text(3.05e12, "B/s") is "3.05 TB/s".
std::string si_text(double value, const std::string& unit);

std::string utc_text(std::time_t time);  // "2027-01-04T13:41:10Z"

// A grid or a block: "256", or "16x16".
std::string shape_text(const std::array<std::int64_t, 3>& shape);

}  // namespace harness
