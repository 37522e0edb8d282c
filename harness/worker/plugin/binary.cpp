#include "worker/plugin/binary.hpp"

#include <fmt/format.h>
#include <gelf.h>

#include <array>
#include <memory>
#include <set>
#include <tuple>

#include "base/bytes.hpp"

namespace harness::worker {
namespace {

// A part of `file`, which is empty where there is no such section.
std::string_view section(std::string_view file, std::string_view name) {
  elf_version(EV_CURRENT);
  // libelf writes to the image only when it is asked to.
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(
      elf_memory(const_cast<char*>(file.data()), file.size()), elf_end);
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf.get(), &names) != 0) return {};
  for (Elf_Scn* each = nullptr; (each = elf_nextscn(elf.get(), each)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(each, &header);
    const char* found = elf_strptr(elf.get(), names, header.sh_name);
    if (found != nullptr && found == name) return slice(file, header.sh_offset, header.sh_size);
  }
  return {};
}

struct FatHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t body_bytes;
};

struct FatEntry {
  std::uint16_t kind;  // 1 is PTX and 2 is native code
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t body_bytes;
  std::array<std::uint32_t, 3> unused;
  std::uint32_t architecture;
  std::uint64_t name;
  std::uint64_t flags;
};

// "a" for code that is specific to one architecture, and "f" for code that is specific to a family.
std::string_view suffix_of(const FatEntry& entry) {
  return (entry.flags & 0x100000) != 0 ? "a" : (entry.flags & 0x200000) != 0 ? "f" : "";
}

}  // namespace

std::vector<std::string> architectures_in(std::string_view elf) {
  constexpr std::uint32_t kMagic = 0xBA55ED50;
  std::set<std::tuple<int, std::uint32_t, std::string_view>> found;
  for (std::string_view rest = section(elf, ".nv_fatbin"); !rest.empty();) {
    const auto header = load<FatHeader>(rest, 0);
    if (header.magic != kMagic || header.header_bytes == 0) {
      rest = slice(rest, 8);  // padding between fat binaries
      continue;
    }
    for (std::string_view body = slice(rest, header.header_bytes, header.body_bytes);
         !body.empty();) {
      const auto entry = load<FatEntry>(body, 0);
      if (entry.header_bytes == 0) break;
      if (entry.kind == 1 || entry.kind == 2) {
        found.emplace(-entry.kind, entry.architecture, suffix_of(entry));
      }
      body = slice(slice(body, entry.header_bytes), entry.body_bytes);
    }
    rest = slice(slice(rest, header.header_bytes), header.body_bytes);
  }
  std::vector<std::string> names;
  names.reserve(found.size());
  for (const auto& [kind, architecture, suffix] : found) {
    names.push_back(fmt::format("{}_{}{}", kind == -1 ? "compute" : "sm", architecture, suffix));
  }
  return names;
}

}  // namespace harness::worker
