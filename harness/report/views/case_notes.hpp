// The lines under a result's tables: what was proved, and what there is to say of the cases that
// did not fail.
#pragma once

#include <set>

#include "compare/baseline.hpp"
#include "report/views/groups.hpp"

namespace harness {

// One serves a whole report, so that a later table does not repeat an explanation or a remedy.
class CaseNotes {
 public:
  CaseNotes(const Result& result, const Speedups& speedups)
      : result_(result), speedups_(speedups) {}

  void write(Document& document, const Group& group);

 private:
  void write_legend(Document& document, const Group& group);

  const Result& result_;
  const Speedups& speedups_;
  std::set<std::string> said_;
};

}  // namespace harness
