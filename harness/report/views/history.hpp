// A history for people and for programs.
#pragma once

#include "compare/history/history.hpp"
#include "report/render/document.hpp"

namespace harness {

// The changes that matter most, and then each change in order.
Document events_document(const History& history);
// A table with a trend line for each case.
Document trends_document(const History& history);

std::string history_json(const History& history);
std::string history_html(const History& history);

// "2027-01-04 nightly 3f2a91c07d"
std::string date_text(const Result& head);
// "slower +2.1% ±0.3%"
std::string change_text(const Change& change);
Tone tone_of(const Change& change);
// The case, with its mode unless that is timing, and its device if its result has several.
std::string title_of(const CaseHistory& each, const Archive& archive);

}  // namespace harness
