#include "config/document.hpp"

#include <set>

#include "base/error.hpp"
#include "config/config.hpp"

namespace harness {
namespace {

// Finds repeated keys and deep nesting during the parse, since the parsed document hides them.
class Inspector : public nlohmann::json::json_sax_t {
 public:
  explicit Inspector(const std::string& name) : name_(name) {}

  bool key(string_t& key) override {
    if (levels_.back().insert(key).second) return true;
    throw JobError("{}: the key '{:.80}' is repeated in one object; keep one of them", name_, key);
  }
  bool start_object(std::size_t) override { return descend(); }
  bool start_array(std::size_t) override { return descend(); }
  bool end_object() override { return ascend(); }
  bool end_array() override { return ascend(); }

  bool parse_error(std::size_t, const std::string&,
                   const nlohmann::json::exception& error) override {
    const std::string_view what = error.what();
    throw JobError(
        "{}: {:.300}\nA config is JSON saved as UTF-8, with straight double quotes and no comma "
        "after the last item. Comments are allowed.",
        name_, what.substr(what.find(' ') + 1));
  }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t& text) override {
    if (!text.contains('\0')) return true;
    throw JobError("{}: a string holds \\u0000", name_);
  }
  bool binary(binary_t&) override { return true; }

 private:
  bool descend() {
    levels_.emplace_back();
    if (levels_.size() <= kConfigLimitDepth) return true;
    throw JobError("{} is nested deeper than {} levels, the limit for a config", name_,
                   kConfigLimitDepth);
  }
  bool ascend() {
    levels_.pop_back();
    return true;
  }

  const std::string& name_;
  std::vector<std::set<std::string>> levels_;
};

}  // namespace

nlohmann::json parse_document(std::string_view text, const std::string& name) {
  Inspector inspector(name);
  nlohmann::json::sax_parse(text, &inspector, nlohmann::json::input_format_t::json, true, true);
  return nlohmann::json::parse(text, nullptr, true, true);
}

}  // namespace harness
