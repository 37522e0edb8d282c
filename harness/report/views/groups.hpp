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
  std::vector<std::string> varying;  // the others' names; those that tell rivals apart last
  std::vector<std::size_t> members;  // places among the subjects, with rivals together

  // A table that has the varying settings, and then `figures`.
  Table table(const std::vector<std::string>& figures) const;
  std::vector<Cell> labels_of(const Case& member) const;
  // "variant=tuned n=1024"; empty for a group of one.
  std::string name_of(const Case& member) const;
};

// Rivals differ only in the parameters of a baseline or of `best`, or with neither, in `variant`.
std::vector<Group> groups_of(const std::vector<Subject>& subjects);

// Lines under a group's table. Cases that share a remark share its line.
class Remarks {
 public:
  explicit Remarks(const Group& group) : group_(group) {}
  void add(const Case& member, const std::string& text);
  // Remarks that differ only in their figures share a line too, which has the first one's.
  void add_example(const Case& member, const std::string& text);
  void write(Document& document) const;

 private:
  struct Remark {
    std::string text;
    std::vector<const Case*> members{};
    bool figures_differ = false;
  };

  void add(const Case& member, const std::string& text, const std::string& key);

  const Group& group_;
  std::vector<Remark> remarks_;
  std::map<std::string, std::size_t> places_;
};

Subject subject_of(const Case& each, const Result& result);
std::vector<Subject> subjects_of(const Result& result);

}  // namespace harness
