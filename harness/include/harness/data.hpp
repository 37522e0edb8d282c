// Reads inputs and references from .npy, .safetensors and raw files. See docs/plugins.md.
#pragma once

#include <harness/sdk/compare.hpp>

#include <cuda_fp16.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

namespace harness {

// A container, so it can fill a buffer or be what a check expects. The last index varies fastest.
template <class T>
struct Array : std::vector<T> {
  std::vector<std::size_t> shape;
};

namespace detail {

class DataFile {
 public:
  explicit DataFile(const std::string& path) : file_(std::fopen(path.c_str(), "rb"), std::fclose) {
    if (!file_ || std::fseek(file_.get(), 0, SEEK_END) != 0) throw Error(std::strerror(errno));
    size = static_cast<std::size_t>(std::ftell(file_.get()));
  }

  // Fewer than `count` where the file ends.
  std::string bytes(std::size_t from, std::size_t count = SIZE_MAX) const {
    if (from >= size) return {};
    std::string read(count < size - from ? count : size - from, '\0');
    if (std::fseek(file_.get(), static_cast<long>(from), SEEK_SET) != 0 ||
        std::fread(read.data(), 1, read.size(), file_.get()) != read.size()) {
      throw Error(std::strerror(errno));
    }
    return read;
  }

  // The header whose length is stored in the `width` bytes at `from`, and which follows them.
  std::string header(std::size_t from, std::size_t width) const {
    const std::string stored = bytes(from, width);
    std::size_t length = 0;
    std::memcpy(&length, stored.data(), stored.size());
    if (stored.size() < width || length > size - from - width) throw Error("its header is cut off");
    return bytes(from + width, length);
  }

  std::size_t size = 0;

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

// An array as a file holds it.
struct StoredArray {
  std::string type;  // in the format's own words: "<f4" or "F32"
  std::vector<std::size_t> shape;
  std::string bytes;
};

// In a header's text, what stands between the first `open` after `key` and the next `close`.
inline std::string header_field(std::string_view header, const char* key, char open, char close) {
  const std::size_t at = header.find(key);
  const std::size_t from = at == std::string::npos ? at : header.find(open, at + std::strlen(key));
  if (from == std::string::npos) throw Error(printed("its header has no %s", key));
  return std::string(header.substr(from + 1, header.find(close, from + 1) - from - 1));
}

inline std::vector<std::size_t> numbers_in(const std::string& list) {
  std::vector<std::size_t> numbers;
  for (std::size_t at = 0; (at = list.find_first_of("0123456789", at)) != std::string::npos;
       at = list.find(',', at)) {
    numbers.push_back(std::strtoull(&list[at], nullptr, 10));
  }
  return numbers;
}

// The header is a Python dictionary.
inline StoredArray read_npy(const DataFile& file) {
  const std::size_t width = file.bytes(6, 1) == "\1" ? 2 : 4;
  const std::string header = file.header(8, width);
  if (header.find("[(") != std::string::npos) throw Error("it holds records; save one field");
  StoredArray array{header_field(header, "'descr'", '\'', '\''),
                    numbers_in(header_field(header, "'shape'", '(', ')')),
                    file.bytes(8 + width + header.size())};
  if (array.shape.size() > 1 &&
      header_field(header, "'fortran_order'", ':', ',').find("True") != std::string::npos) {
    throw Error("it is in Fortran order; save numpy.ascontiguousarray of it");
  }
  return array;
}

// The text of one tensor's object in a JSON header. `name` may be empty if there is only one.
inline std::string_view tensor_entry(std::string_view header, std::string_view name) {
  std::string_view entry;
  std::string key;
  std::string others;
  std::size_t start = 0;
  int count = 0;
  int depth = 0;
  for (std::size_t at = 0; at < header.size(); ++at) {
    if (header[at] == '"') {
      if (depth == 1) key.clear();
      for (++at; at < header.size() && header[at] != '"'; ++at) {
        if (header[at] == '\\' && at + 1 < header.size()) ++at;
        if (depth == 1) key += header[at];
      }
    } else if (header[at] == '{' && ++depth == 2) {
      start = at;
    } else if (header[at] == '}' && --depth == 1 && key != "__metadata__") {
      entry = header.substr(start, at - start);
      if (key == name) return entry;
      if (++count <= 8) others.append(count == 1 ? ": " : ", ").append(key);
    }
  }
  if (name.empty() && count == 1) return entry;
  throw Error(printed("%s%s; give load the name of one of its %d tensors%s%s",
                      name.empty() ? "no tensor was named" : "it has no tensor ",
                      std::string(name).c_str(), count, others.c_str(), count > 8 ? ", ..." : ""));
}

// Reads only the one tensor's bytes.
inline StoredArray read_safetensors(const DataFile& file, std::string_view name) {
  const std::string header = file.header(0, 8);
  const std::string_view entry = tensor_entry(header, name);
  const auto ends = numbers_in(header_field(entry, "\"data_offsets\"", '[', ']'));
  if (ends.size() != 2 || ends[0] > ends[1] || ends[1] > file.size - 8 - header.size())
    throw Error("it is cut off, or the tensor's data_offsets are wrong");
  return {header_field(entry, "\"dtype\"", '"', '"'),
          numbers_in(header_field(entry, "\"shape\"", '[', ']')),
          file.bytes(8 + header.size() + ends[0], ends[1] - ends[0])};
}

inline void refuse_known_formats(std::string_view start) {
  constexpr const char* kKnown[][2]{
      {"PK\3\4", "a zip archive, as numpy.savez and torch.save write"},
      {"\x80\x02\x8a\x0a\x6c\xfc", "a pickle from torch.save"},
      {"\x89HDF", "an HDF5 file"},
      {"GGUF", "a GGUF file"},
      {"\x1f\x8b\x08", "compressed with gzip"}};
  for (const auto& [magic, what] : kKnown) {
    if (start.starts_with(magic))
      throw Error(printed("it is %s; save the array as .npy or .safetensors", what));
  }
  if (start.starts_with("version https://git-lfs"))
    throw Error("it is a Git LFS pointer; fetch it with `git lfs pull`");
}

// The reals of one or two bytes are decoded here, so that a plugin needs no header of theirs.
inline float from_half(std::uint16_t bits) { return __half2float(__half_raw{bits}); }
inline float from_e5m2(std::uint8_t bits) {
  return from_half(static_cast<std::uint16_t>(bits << 8));
}

inline float from_e4m3(std::uint8_t bits) {
  if ((bits & 0x7F) == 0x7F) return std::numeric_limits<float>::quiet_NaN();
  return 256 * from_half(static_cast<std::uint16_t>((bits & 0x80) << 8 | (bits & 0x7F) << 7));
}

inline float from_bfloat16(std::uint16_t bits) {
  const std::uint32_t wide = std::uint32_t{bits} << 16;
  float value = 0;
  std::memcpy(&value, &wide, sizeof value);
  return value;
}

// The largest finite value of an fp8 type, to which a conversion would cut larger ones. 0 for other
// types.
template <class T>
inline constexpr double kLargestFp8 = std::is_same_v<T, __nv_fp8_e4m3>   ? 448
                                      : std::is_same_v<T, __nv_fp8_e5m2> ? 57344
                                                                         : 0;

template <class T>
inline constexpr bool kIsLoadedAsReal = kIsReal<T> || kLargestFp8<T> > 0;

template <class Stored>
Stored as_stored(Stored value) {
  return value;
}

// With `same_type`, the stored bytes are those of Ts.
template <class T, class Stored, class Number>
Array<T> converted(const StoredArray& stored, Number (*decode)(Stored), bool same_type = false) {
  double bytes = sizeof(Stored);
  for (const std::size_t size : stored.shape) bytes *= static_cast<double>(size);
  if (bytes != static_cast<double>(stored.bytes.size())) {
    throw Error(printed("it has %zu bytes of values, not the %.0f of its shape",
                        stored.bytes.size(), bytes));
  }
  if (std::is_integral_v<Number> && kIsLoadedAsReal<T> && sizeof(T) == sizeof(Stored) &&
      sizeof(T) <= 2) {
    throw Error(
        printed("its type is '%s', whose integers may be the bits of reals; save bits as "
                "array.view('V%zu'), and numbers as float32",
                stored.type.c_str(), sizeof(T)));
  }
  Array<T> array;
  array.shape = stored.shape;
  array.resize(stored.bytes.size() / sizeof(Stored));
  for (std::size_t i = 0; i < array.size(); ++i) {
    Stored element;
    void* target = same_type ? static_cast<void*>(&array[i]) : &element;
    std::memcpy(target, &stored.bytes[i * sizeof(Stored)], sizeof(Stored));
    if (same_type) continue;
    const Number number = decode(element);
    const auto value = std::conditional_t<kIsLoadedAsReal<T>, double, long double>(number);
    if (kLargestFp8<T> > 0 ? std::abs(value) > kLargestFp8<T> : !fits<T>(value)) {
      throw Error(printed("element %zu is %s, which the type that it is read as cannot hold", i,
                          Shown(number).text));
    }
    array[i] = static_cast<T>(value);
  }
  return array;
}

template <class T>
Array<T> numbers_of(const StoredArray& stored) {
  constexpr bool kE4m3 = std::is_same_v<T, __nv_fp8_e4m3>;
  constexpr bool kE5m2 = std::is_same_v<T, __nv_fp8_e5m2>;
  const std::string& type = stored.type;
  const auto is = [&](const char* npy, const char* safetensors) {
    return type == npy || type == safetensors;
  };
  if (is("<f4", "F32")) return converted<T>(stored, as_stored<float>);
  if (is("<f8", "F64")) return converted<T>(stored, as_stored<double>);
  if (is("<f2", "F16")) return converted<T>(stored, from_half, std::is_same_v<T, __half>);
  if (is("|i1", "I8")) return converted<T>(stored, as_stored<std::int8_t>);
  if (is("|u1", "U8") || is("|b1", "BOOL")) return converted<T>(stored, as_stored<std::uint8_t>);
  if (is("<i2", "I16")) return converted<T>(stored, as_stored<std::int16_t>);
  if (is("<u2", "U16")) return converted<T>(stored, as_stored<std::uint16_t>);
  if (is("<i4", "I32")) return converted<T>(stored, as_stored<std::int32_t>);
  if (is("<u4", "U32")) return converted<T>(stored, as_stored<std::uint32_t>);
  if (is("<i8", "I64")) return converted<T>(stored, as_stored<std::int64_t>);
  if (is("<u8", "U64")) return converted<T>(stored, as_stored<std::uint64_t>);
  // ml_dtypes saves bfloat16 as '<V2', E5M2 as '<f1', and all its other types as '<V1'. NumPy's
  // own untyped bytes are '|V1' and '|V2'.
  if (type == "|V2" && std::is_same_v<T, __half>) return converted<T>(stored, from_half, true);
  if (is("<V2", "BF16") || type == "|V2")
    return converted<T>(stored, from_bfloat16, std::is_same_v<T, __nv_bfloat16>);
  if (is("<f1", "F8_E5M2") || (kE5m2 && type == "|V1"))
    return converted<T>(stored, from_e5m2, kE5m2);
  if (type == "F8_E4M3" || (kE4m3 && type.ends_with("V1")))
    return converted<T>(stored, from_e4m3, kE4m3);
  throw Error(printed("its type is '%s'; %s", type.c_str(),
                      type.ends_with("V1")
                          ? "that does not say which one-byte type it is. Load float8_e4m3fn as "
                            "__nv_fp8_e4m3, or save it as .safetensors"
                          : "save it as little-endian integers or floats"));
}

template <class T>
Array<T> raw_values(const DataFile& file) {
  if (file.size % sizeof(T) != 0) {
    throw Error(
        printed("its %zu bytes are no whole number of %zu-byte values", file.size, sizeof(T)));
  }
  Array<T> array;
  array.resize(file.size / sizeof(T));
  array.shape = {array.size()};
  if (file.size > 0) std::memcpy(static_cast<void*>(array.data()), file.bytes(0).data(), file.size);
  return array;
}

// Puts the file's name in front of any error.
template <class Read>
auto read_data(const std::string& path, Read read) {
  try {
    return read(DataFile(path));
  } catch (const Error& error) {
    throw Error("cannot read " + path + ": " + error.what());
  }
}

}  // namespace detail

// A file's bytes as Ts, whatever its name and contents.
template <class T>
Array<T> load_raw(const std::string& path) {
  static_assert(!std::is_same_v<T, bool>, "load truth values as std::uint8_t");
  return detail::read_data(path, detail::raw_values<T>);
}

// The numbers of a .npy file, or of a .safetensors file's `tensor`, converted to T. One that T
// cannot hold is an error. A .bin or .raw file holds the bytes of Ts. Any other file is refused.
template <class T>
Array<T> load(const std::string& path, const std::string& tensor = {}) {
  static_assert(!std::is_same_v<T, bool>, "load truth values as std::uint8_t");
  return detail::read_data(path, [&](const detail::DataFile& file) -> Array<T> {
    const std::string start = file.bytes(0, 32);
    detail::refuse_known_formats(start);
    const bool npy = start.starts_with("\x93NUMPY");
    const bool safetensors = start.find(std::string_view("\0\0\0\0{\"", 6)) == 4;
    if (!npy && path.ends_with(".npy")) throw Error("it has no .npy header");
    if (!safetensors && path.ends_with(".safetensors"))
      throw Error("it has no .safetensors header");
    if (!safetensors && !tensor.empty()) throw Error("only a .safetensors file has named tensors");
    if (!npy && !safetensors) {
      if (path.ends_with(".bin") || path.ends_with(".raw")) return detail::raw_values<T>(file);
      throw Error(
          "it is neither .npy nor .safetensors. If it holds raw values, name it .bin or .raw, or "
          "use load_raw");
    }
    if constexpr (detail::kIsNumber<T> || detail::kIsLoadedAsReal<T>) {
      return detail::numbers_of<T>(npy ? detail::read_npy(file)
                                       : detail::read_safetensors(file, tensor));
    } else {
      throw Error("it can only be read as numbers");
    }
  });
}

}  // namespace harness
