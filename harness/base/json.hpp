// Maps plain structs to JSON and back from one list of their fields. A struct takes part by
// declaring `fields(Visitor&, Struct&)`, which calls `visit(key, member)` for each member.
#pragma once

#include <nlohmann/json.hpp>

#include <cmath>
#include <optional>
#include <type_traits>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/value.hpp"

namespace harness {

using Json = nlohmann::ordered_json;

// A plain field is left out while it is empty or zero, and is optional on reading.
enum class Field { plain, always_written, required };

// Text from plugins need not be valid UTF-8.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// `head`, indented, and then a `cases` list with one line for each, which greps and diffs well.
template <class Cases, class Encode>
std::string with_cases(const Json& head, const Cases& cases, Encode encode_case) {
  std::string text = dump(head, 2);
  text.resize(text.size() - 2);  // reopens the object
  text += ",\n  \"cases\": [";
  for (const auto& each : cases) {
    text += &each == cases.data() ? "\n    " : ",\n    ";
    text += dump(encode_case(each));
  }
  return text += "\n  ]\n}\n";
}

namespace json_detail {

template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <class T>
concept Map = requires { typename T::mapped_type; };
template <class T>
concept Sequence = requires(T sequence) {
  sequence[0];
  sequence.size();
};

// A value of the wrong shape. The path grows as it passes through its parents.
struct Mismatch {
  std::string path;
  std::string problem;
};

inline void expect(bool holds, const char* what) {
  if (!holds) throw Mismatch{"", std::string("must be ") + what};
}

template <Named Enum>
Enum enum_from(const std::string& name) {
  if (const auto value = from_name<Enum>(name)) return *value;
  if constexpr (Open<Enum>) {
    const bool a_name =
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
    if (a_name && !name.empty() && name.size() <= 80) return unknown_value<Enum>(name);
  }
  throw Mismatch{"", fmt::format("has the unknown value '{}'", name.substr(0, 80))};
}

template <class T>
void read(const Json& json, T& value);

template <class T, class Label>
void read_child(const Json& json, T& value, const Label& label) {
  try {
    read(json, value);
  } catch (Mismatch& mismatch) {
    const char* form = std::is_integral_v<Label> ? "[{}]{}" : ".{}{}";
    mismatch.path = fmt::format(fmt::runtime(form), label, mismatch.path);
    throw;
  }
}

struct Reader {
  const Json& object;
  template <class T>
  void operator()(const char* key, T& member, Field field = Field::plain) const {
    const auto found = object.find(key);
    if (found != object.end() && !found->is_null()) return read_child(*found, member, key);
    if (field == Field::required) throw Mismatch{std::string(".") + key, "is missing"};
  }
};

inline Value value_from(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_null()) return std::nan("");  // JSON has no other way to write one
  expect(json.is_number(), "a number, a string, true or false");
  const bool huge = json.is_number_unsigned() && json.get<std::uint64_t>() > INT64_MAX;
  if (json.is_number_float() || huge) return json.get<double>();
  return json.get<std::int64_t>();
}

template <class T>
void read(const Json& json, T& value) {
  if constexpr (std::is_same_v<T, Value>) {
    value = value_from(json);
  } else if constexpr (std::is_same_v<T, bool>) {
    expect(json.is_boolean(), "true or false");
    value = json.get<bool>();
  } else if constexpr (std::is_integral_v<T>) {
    const double number = json.is_number() ? json.get<double>() : 0.5;
    expect(number == std::floor(number) && std::abs(number) < 9e18 &&
               std::in_range<T>(json.get<std::int64_t>()),
           "a whole number in range");
    value = json.get<T>();
  } else if constexpr (std::is_floating_point_v<T>) {
    expect(json.is_number(), "a number");
    value = json.get<T>();
  } else if constexpr (std::is_same_v<T, std::string>) {
    expect(json.is_string(), "a string");
    value = json.get<std::string>();
  } else if constexpr (Named<T>) {
    expect(json.is_string(), "a string");
    value = enum_from<T>(json.get<std::string>());
  } else if constexpr (Optional<T>) {
    read(json, value.emplace());
  } else if constexpr (Map<T>) {
    expect(json.is_object(), "an object");
    for (const auto& [key, child] : json.get_ref<const Json::object_t&>()) {
      if constexpr (Named<typename T::key_type>) {
        read_child(child, value[enum_from<typename T::key_type>(key)], key);
      } else {
        read_child(child, value[key], key);
      }
    }
  } else if constexpr (Sequence<T>) {
    expect(json.is_array(), "a list");
    if constexpr (requires { value.resize(0); }) value.resize(json.size());
    expect(json.size() == value.size(), "a list of another length");
    for (std::size_t i = 0; i < value.size(); ++i) read_child(json[i], value[i], i);
  } else {
    expect(json.is_object(), "an object");
    Reader reader{json};
    fields(reader, value);
  }
}

}  // namespace json_detail

template <class T>
Json encode(const T& value);

namespace json_detail {

struct Writer {
  Json object = Json::object();
  template <class T>
  void operator()(const char* key, const T& member, Field field = Field::plain) {
    Json json = encode(member);
    bool blank = json.empty();  // null too
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) blank = member == T{};
    if constexpr (Optional<T>) blank = !member;
    if (!blank || field != Field::plain) object[key] = std::move(json);
  }
};

}  // namespace json_detail

template <class T>
Json encode(const T& value) {
  if constexpr (std::is_same_v<T, Value>) {
    return std::visit([](const auto& held) { return Json(held); }, value);
  } else if constexpr (std::is_floating_point_v<T>) {
    const bool whole = value == std::floor(value) && std::abs(value) < 9e15;
    return whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (Named<T>) {
    return name_of(value);
  } else if constexpr (json_detail::Optional<T>) {
    return value ? encode(*value) : Json();
  } else if constexpr (json_detail::Map<T>) {
    Json object = Json::object();
    for (const auto& [key, child] : value) {
      object[encode(key).template get<std::string>()] = encode(child);
    }
    return object;
  } else if constexpr (json_detail::Sequence<T>) {
    Json array = Json::array();
    for (const auto& child : value) array.push_back(encode(child));
    return array;
  } else {
    json_detail::Writer writer;
    fields(writer, const_cast<T&>(value));  // one list of fields serves both directions
    return std::move(writer.object);
  }
}

// Throws JobError naming the key, below `where`, whose value has the wrong shape.
template <class T>
T decode(const Json& json, std::string_view where) {
  try {
    T value{};
    json_detail::read(json, value);
    return value;
  } catch (const json_detail::Mismatch& mismatch) {
    throw JobError("{}{} {}", where, mismatch.path, mismatch.problem);
  }
}

}  // namespace harness
