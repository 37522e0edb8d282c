// What a job hears from its devices, each on the device's own thread.
#pragma once

#include "run/case_record.hpp"

namespace harness {

class Observer {
 public:
  virtual ~Observer() = default;

  virtual void on_start(const CaseRecord& record) = 0;
  // The record has changed. `libraries` are those that its worker has loaded since the last call.
  virtual void on_news(const CaseRecord& record, const std::vector<Library>& libraries) = 0;
  virtual void on_sanitizer(const Sanitizer& sanitizer) = 0;
  // A device will need no more readings.
  virtual void on_timed() = 0;
  // Keeps `text` in a file beside the result, and returns the file's name, if there can be one.
  virtual std::string on_attachment(const CaseRecord& record, std::string_view extension,
                                    const std::string& text) = 0;
};

}  // namespace harness
