#include "result/files/foreign.hpp"

#include <charconv>
#include <cmath>

namespace harness {
namespace {

template <class T>
bool parse_whole(const std::string& text, T& value) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end;
}

}  // namespace

double amount_of(const Json& json) {
  constexpr double kMost = 1e30;
  double amount = json.is_number() ? json.get<double>() : -1;
  if (json.is_string() && !parse_whole(json.get<std::string>(), amount)) amount = -1;
  if (amount >= 0 && amount < kMost) return amount;
  throw JobError("{:.40} is not a time or a count", dump(json));
}

std::optional<Value> number_in(const std::string& text) {
  if (std::int64_t whole = 0; parse_whole(text, whole)) return whole;
  if (double real = 0; parse_whole(text, real) && std::isfinite(real)) return real;
  return std::nullopt;
}

void set_time(Case& row, const std::string& tool, Timer timer, Run samples) {
  if (!row.timing) {
    row.timing.emplace();
    row.diagnoses.push_back({"not_verified", tool + " does not check the output",
                             "As a plugin, the workload would be checked on every launch."});
  }
  row.timing->timer = timer;
  row.timing->runs[timer] = {std::move(samples)};
}

void set_skipped(Case& row, const std::string& reason) {
  row.status = Status::skipped;
  row.timing.reset();
  row.diagnoses = {{"skipped", reason, ""}};
}

void set_failed(Case& row, const std::string& message) {
  row.status = Status::error;
  row.timing.reset();
  row.diagnoses = {{"exception", message, ""}};
}

}  // namespace harness
