#include "config/coerce.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "config/suggest.hpp"

namespace harness {
namespace {

template <class Number>
std::optional<Number> parse(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

std::optional<std::int64_t> power(std::string_view text) {
  const std::size_t caret = text.find('^');
  if (caret == std::string_view::npos) return std::nullopt;
  const auto base = parse<std::int64_t>(text.substr(0, caret));
  const auto exponent = parse<std::uint8_t>(text.substr(caret + 1));
  if (!base || !exponent || *base < 0) return std::nullopt;
  std::int64_t product = 1;
  for (int i = 0; i < *exponent; ++i) {
    if (__builtin_mul_overflow(product, *base, &product)) return std::nullopt;
  }
  return product;
}

std::optional<double> real_number(const Value& written) {
  const std::string text = to_text(written);
  if (const auto whole = power(text)) return static_cast<double>(*whole);
  const auto number = parse<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<Value> convert(const Value& written, ParamType type) {
  std::string text = to_text(written);
  switch (type) {
    case ParamType::integer:
      return whole_number(written);
    case ParamType::real:
      return real_number(written);
    case ParamType::boolean:
      if (text == "true" || text == "false") return text == "true";
      return std::nullopt;
    case ParamType::text:
      break;
  }
  return text;
}

}  // namespace

std::optional<std::int64_t> whole_number(const Value& written) {
  const std::string text = to_text(written);
  if (const auto exact = parse<std::int64_t>(text)) return exact;
  if (const auto exact = power(text)) return exact;
  const auto real = real_number(written);
  if (!real || *real != std::floor(*real) || std::abs(*real) >= 0x1p63) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

const ParamInfo& find_param(const PluginInfo& plugin, const std::string& name,
                            const std::string& where) {
  std::vector<std::string> names;
  for (const ParamInfo& param : plugin.params) {
    if (param.name == name) return param;
    names.push_back(param.name);
  }
  throw JobError("{}: '{:.80}' is not a parameter of {}; {}", where, name, plugin.build.name,
                 suggest(name, names));
}

Value coerce(const Value& written, const ParamInfo& param, const std::string& where) {
  const std::string text = to_text(written);
  const auto refuse = [&](const std::string& why) {
    return JobError("{}: {}={:.80} {}", where, param.name, text, why);
  };
  const std::optional<Value> value = convert(written, param.type);
  if (!value) {
    throw refuse(param.type == ParamType::integer
                     ? "is not a whole number below 2^63, such as 1000, 1e7 or \"2^20\""
                 : param.type == ParamType::real ? "is not a number, such as 0.5"
                                                 : "is not true or false");
  }
  if (param.min && *value < *param.min) {
    throw refuse(fmt::format("is below the minimum of {} ({})", to_text(*param.min), param.help));
  }
  if (param.max && *value > *param.max) {
    throw refuse(fmt::format("is above the maximum of {} ({})", to_text(*param.max), param.help));
  }
  if (!param.choices.empty() && !std::ranges::contains(param.choices, text)) {
    throw refuse("is not a choice; " + suggest(text, param.choices));
  }
  return *value;
}

bool is_plainly_whole(const Value& written) {
  const std::string text = to_text(written);
  const auto number = whole_number(written);
  return number && (!std::holds_alternative<std::string>(written) ||
                    std::to_string(*number) == text || text.contains('^'));
}

}  // namespace harness
