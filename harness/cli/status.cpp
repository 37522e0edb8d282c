#include "cli/status.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace harness::cli {

int status_of(const Result& result) {
  const auto any = [&](auto test) { return std::ranges::any_of(result.cases, test); };
  if (any([](const Case& each) { return is_failure(each.status); })) return 1;
  // One share of a job may well be empty.
  if (result.shard || any([](const Case& each) { return each.status == Status::ok; })) return 0;
  throw JobError("nothing ran: every case was skipped");
}

}  // namespace harness::cli
