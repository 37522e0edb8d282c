#include "cuda/trace/call_log.hpp"

#include <fmt/format.h>

#include <utility>

namespace harness {
namespace {

constexpr int kNotReady = 600;  // an answer, not an error

struct Error {
  int code;
  const char* name;
  bool spoils;
};

constexpr Error kErrors[] = {
    {1, "InvalidValue", false},
    {2, "MemoryAllocation", false},
    {9, "InvalidConfiguration", false},
    {98, "InvalidDeviceFunction", false},
    {209, "NoKernelImageForDevice", false},
    {222, "UnsupportedPtxVersion", false},
    {226, "Contained", true},
    {400, "InvalidResourceHandle", false},
    {700, "IllegalAddress", true},
    {701, "LaunchOutOfResources", false},
    {702, "LaunchTimeout", true},
    {710, "Assert", true},
    {714, "HardwareStackError", true},
    {715, "IllegalInstruction", true},
    {716, "MisalignedAddress", true},
    {717, "InvalidAddressSpace", true},
    {718, "InvalidPc", true},
    {719, "LaunchFailure", true},
    {720, "CooperativeLaunchTooLarge", false},
    {721, "TensorMemoryLeak", true},
    {810, "MpsClientTerminated", true},
    {911, "ExternalDevice", true},
};

const Error* error_of(int code) {
  const Error* found = std::ranges::find(kErrors, code, &Error::code);
  return found == std::end(kErrors) ? nullptr : found;
}

std::string error_text(int code) {
  const Error* error = error_of(code);
  return "cudaError" + (error == nullptr ? std::to_string(code) : error->name);
}

Failure failure_from(const FailedCall& call, std::string_view sequel) {
  return {.message = fmt::format("{} gave {}{}", call.function, error_text(call.code), sequel),
          .launch = call.launch};
}

}  // namespace

bool CallLog::fail(int thread, const FailedCall& call) {
  if (fatal_ || call.code == kNotReady) return false;
  if (const Error* error = error_of(call.code); error != nullptr && error->spoils) {
    fatal_ = FailedCall{call.function, call.code};
    return true;
  }
  if (call.launches) return silent_.try_emplace(thread, call, 0).first->second.second++ == 0;
  handle(call, 1);
  return true;
}

bool CallLog::ask(int thread) {
  const auto asked = silent_.extract(thread);
  if (asked) handle(asked.mapped().first, asked.mapped().second);
  return !asked.empty();
}

bool CallLog::go_on() { return std::exchange(last_handled_, std::nullopt).has_value(); }

void CallLog::handle(const FailedCall& call, std::int64_t count) {
  handled_[{call.function, call.code}] += count;
  if (!last_handled_) last_handled_ = call;
}

std::optional<Failure> CallLog::failure() const {
  // Work that never ran often leads to a bad address, so it is the likelier cause.
  if (!silent_.empty()) {
    return failure_from(silent_.begin()->second.first,
                        ", and the program never asked for the error");
  }
  if (fatal_) return failure_from(*fatal_, "");
  if (!last_handled_) return std::nullopt;
  Failure failure = failure_from(*last_handled_, ", and the program then failed");
  failure.handled = true;
  return failure;
}

std::vector<Finding> CallLog::handled() const {
  std::vector<Finding> findings;
  for (const auto& [call, count] : handled_) {
    Finding& finding = findings.emplace_back();
    finding.kind = "api_error";
    finding.function = call.first;
    finding.message = error_text(call.second);
    finding.count = count;
  }
  return findings;
}

}  // namespace harness
