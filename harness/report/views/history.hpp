// A history for people and for programs.
#pragma once

#include "compare/history/history.hpp"
#include "report/render/document.hpp"

namespace harness {

// What happened, in order; and a table with a trend line for each case.
Document events_document(const History& history);
Document trends_document(const History& history);

std::string history_json(const History& history);
std::string history_html(const History& history);

// "2027-01-04 nightly 3f2a91c07d"
std::string date_text(const Result& head);
// "slower +2.1% ±0.3%"
std::string change_text(const Change& change);
Tone tone_of(const Change& change);
// With the mode, unless that is timing, and the device where the case is in a result twice.
std::string title_of(const CaseHistory& each, const Archive& archive);

}  // namespace harness
