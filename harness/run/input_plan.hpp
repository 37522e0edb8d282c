// Which inputs of a case to change late, and what the answers add up to. All are changed together
// first, and one at a time only if that fails.
#pragma once

#include <deque>
#include <optional>

#include "protocol/verification.hpp"

namespace harness {

class InputPlan {
 public:
  using Names = std::vector<std::string>;

  explicit InputPlan(const Names& variable = {});

  bool is_done() const { return due_.empty(); }
  const Names& next() const { return due_.front(); }
  void add(const LateChange& answer);  // to `next`

  const Salts& followed() const { return followed_; }
  Names with(Response response) const;
  // Why the timed launches are not proved to do the work, where there are inputs and none is
  // followed.
  std::optional<Diagnosis> doubt() const;

 private:
  std::deque<Names> due_;
  std::map<std::string, Response> responses_;
  Salts followed_;
};

}  // namespace harness
