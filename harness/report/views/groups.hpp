// Sorts cases into tables, so that what they share is said once and what varies is a column.
#pragma once

#include "report/render/document.hpp"
#include "result/result.hpp"

namespace harness {

// A case, with the name of its device where a report has several.
struct Subject {
  const Case* result;
  std::string device;
};

// The cases of one plugin in one mode on one device.
struct Group {
  std::string title;                 // with the settings that they share
  std::vector<std::string> varying;  // the names of the others, the fastest-changing last
  std::vector<std::size_t> members;  // places among the subjects

  // A table that has the varying settings, and then `figures`.
  Table table(const std::vector<std::string>& figures) const;
  std::vector<Cell> labels_of(const Case& member) const;
  // "variant=tuned n=1024"; empty for a group of one.
  std::string name_of(const Case& member) const;
};

std::vector<Group> groups_of(const std::vector<Subject>& subjects);

// Lines under a group's table. Cases that share a remark share its line.
class Remarks {
 public:
  explicit Remarks(const Group& group) : group_(group) {}
  void add(const Case& member, const std::string& text);
  void write(Document& document) const;

 private:
  const Group& group_;
  std::vector<std::string> order_;
  std::map<std::string, std::vector<const Case*>> members_;
};

Subject subject_of(const Case& each, const Result& result);
std::vector<Subject> subjects_of(const Result& result);

}  // namespace harness
