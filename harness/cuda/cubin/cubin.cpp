#include "cuda/cubin/cubin.hpp"

#include <fmt/format.h>
#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "cuda/cubin/instructions.hpp"
#include "cuda/cubin/store.hpp"

namespace harness {
namespace {

constexpr unsigned char kEntry = 0x10;  // in a symbol's `st_other`

class Cubin {
 public:
  // libelf wants a writable image, but does not write to it here.
  explicit Cubin(std::string_view image) : image_(image) {
    elf_version(EV_CURRENT);
    elf_.reset(elf_memory(const_cast<char*>(image.data()), image.size()));
    GElf_Ehdr header{};
    std::size_t names = 0;
    if (gelf_getehdr(elf_.get(), &header) == nullptr || header.e_machine != EM_CUDA ||
        elf_getshdrstrndx(elf_.get(), &names) != 0) {
      return;
    }
    architecture_ =
        static_cast<int>(header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff);
    sections_.emplace_back();
    for (Elf_Scn* each = nullptr; (each = elf_nextscn(elf_.get(), each)) != nullptr;) {
      GElf_Shdr& section = sections_.emplace_back();
      gelf_getshdr(each, &section);
      places_.try_emplace(string_at(names, section.sh_name), sections_.size() - 1);
    }
    symbols_ = records_in<Elf64_Sym>(named(".symtab"));
    read_attributes(bytes_of(named(".nv.info")));
    for (const GElf_Shdr& section : sections_) {
      if (section.sh_type == SHT_REL) read_relocations<Elf64_Rel>(section);
      if (section.sh_type == SHT_RELA) read_relocations<Elf64_Rela>(section);
      if (string_at(names, section.sh_name).starts_with(".nv.constant2."))
        literals_[section.sh_info] = bytes_of(section);
    }
    for (const Elf64_Sym& symbol : symbols_) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && is_named(symbol.st_shndx, ".nv.constant3"))
        variables_[{3, symbol.st_value}] = {&symbol, {}};
    }
  }

  std::vector<KernelCode> kernels() {
    const int reserved = architecture_ >= 90 ? 1024 : 0;  // bytes of shared memory, for the driver
    std::vector<KernelCode> all;
    for (std::uint32_t index = 0; index < symbols_.size(); ++index) {
      const Elf64_Sym& symbol = symbols_[index];
      if (!is_function(symbol) || (symbol.st_other & kEntry) == 0) continue;
      const std::string name = name_of(symbol);
      const auto size_of = [&](const char* prefix) {
        return static_cast<std::int64_t>(named(prefix + name).sh_size);
      };
      // The stack's size is not known where calls recurse.
      const std::int32_t stack =
          std::max(attributes_[{kFrameSize, index}], attributes_[{kStackSize, index}]);
      KernelCode& code = all.emplace_back(
          KernelCode{name,
                     architecture_,
                     {},
                     {},
                     attributes_[{kRegisters, index}],
                     stack + size_of(".nv.local."),
                     std::max<std::int64_t>(size_of(".nv.shared.") - reserved, 0)});
      for (const std::size_t section : reached_from(symbol.st_shndx)) {
        code.text += bytes_of(sections_[section]);
        if (literals_.contains(section))
          code.constants += fmt::format("literals {}\n", hash_of(literals_[section]));
      }
      if (!variables_.empty()) code.constants += variables_read_by(code.text);
    }
    return all;
  }

 private:
  enum Attribute : std::uint8_t { kFrameSize = 0x11, kStackSize = 0x12, kRegisters = 0x2f };

  std::string_view string_at(std::size_t table, std::size_t offset) const {
    const char* text = elf_strptr(elf_.get(), table, offset);
    return text == nullptr ? "" : text;
  }

  GElf_Shdr named(std::string_view name) const {
    const auto found = places_.find(name);
    return found == places_.end() ? GElf_Shdr{} : sections_[found->second];
  }

  bool is_named(std::size_t section, std::string_view name) const {
    const auto found = places_.find(name);
    return found != places_.end() && found->second == section;
  }

  std::string name_of(const Elf64_Sym& symbol) const {
    return std::string(string_at(named(".symtab").sh_link, symbol.st_name));
  }

  std::string_view bytes_of(const GElf_Shdr& section) const {
    return slice(image_, section.sh_offset, section.sh_size);
  }

  template <class Record>
  std::vector<Record> records_in(const GElf_Shdr& section) const {
    const std::string_view bytes = bytes_of(section);
    std::vector<Record> records(bytes.size() / sizeof(Record));
    bytes.copy(reinterpret_cast<char*>(records.data()), records.size() * sizeof(Record));
    return records;
  }

  bool is_function(const Elf64_Sym& symbol) const {
    return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
           symbol.st_shndx < sections_.size();
  }

  void read_attributes(std::string_view bytes) {
    struct {
      std::uint8_t format;  // 4 where `size` bytes follow
      std::uint8_t attribute;
      std::uint16_t size;
      std::uint32_t symbol;
      std::int32_t value;
    } record{};
    while (bytes.size() >= sizeof record) {
      std::memcpy(&record, bytes.data(), sizeof record);
      const std::size_t size = record.format == 4 ? record.size : 0;
      if (size == 8) attributes_[{record.attribute, record.symbol}] = record.value;
      bytes.remove_prefix(std::min(4 + size, bytes.size()));
    }
  }

  // Relocations lead from code to the functions that were compiled separately, and from bank 4 to
  // the globals whose addresses it holds.
  template <class Relocation>
  void read_relocations(const GElf_Shdr& section) {
    if (section.sh_info >= sections_.size()) return;
    const bool of_code = (sections_[section.sh_info].sh_flags & SHF_EXECINSTR) != 0;
    if (!of_code && !is_named(section.sh_info, ".nv.constant4")) return;
    for (const Relocation& each : records_in<Relocation>(section)) {
      const std::size_t index = ELF64_R_SYM(each.r_info);
      if (index >= symbols_.size()) continue;
      if (!of_code) {
        variables_[{4, each.r_offset}] = {&symbols_[index], {}};
      } else if (is_function(symbols_[index])) {
        calls_[section.sh_info][each.r_offset] = symbols_[index].st_shndx;
      }
    }
  }

  // The section `first`, and those of all the functions that it calls.
  std::vector<std::size_t> reached_from(std::size_t first) {
    std::vector<std::size_t> reached{first};
    for (std::size_t i = 0; i < reached.size(); ++i) {
      for (const auto& call : calls_[reached[i]]) {
        if (!std::ranges::contains(reached, call.second)) reached.push_back(call.second);
      }
    }
    return reached;
  }

  // A variable's name and a hash of its initial value, without anything that depends on the
  // source's path: namespaces, the names that the compiler makes, and the texts of assertions.
  std::string description_of(const Elf64_Sym& symbol) const {
    std::string name = demangled(name_of(symbol));
    if (name.starts_with("$str") || name.starts_with("__unnamed")) return "a text";
    name.erase(0, name.rfind(':') + 1);
    if (name.starts_with("__") || name.contains('$')) name = "unnamed";
    if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx >= sections_.size() ||
        is_named(symbol.st_shndx, ".nv.global")) {
      return name;
    }
    const auto value = slice(bytes_of(sections_[symbol.st_shndx]), symbol.st_value, symbol.st_size);
    return value.find_first_not_of('\0') == std::string_view::npos
               ? name
               : fmt::format("{} = {}", name, hash_of(value));
  }

  std::string variables_read_by(std::string_view text) {
    const auto described = [&](auto& variable) -> const std::string& {
      auto& [symbol, description] = variable.second;
      if (description.empty()) description = description_of(*symbol);
      return description;
    };
    std::string lines;
    bool any_indexed = false;
    for (const auto& [bank, offset, indexed] : constant_places(text, architecture_)) {
      any_indexed = any_indexed || (indexed && bank == 3);
      const auto next = variables_.upper_bound({bank, offset});
      if (next == variables_.begin() || std::prev(next)->first.first != bank) continue;
      const auto found = std::prev(next);
      lines += fmt::format("byte {} of {}\n", offset - found->first.second, described(*found));
    }
    for (auto& variable : variables_) {
      if (any_indexed && variable.first.first == 3 && described(variable).contains('='))
        lines += fmt::format("perhaps {}\n", described(variable));
    }
    return lines;
  }

  std::string_view image_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  int architecture_ = 0;
  std::vector<GElf_Shdr> sections_;
  std::map<std::string_view, std::size_t> places_;
  std::vector<Elf64_Sym> symbols_;
  std::map<std::pair<std::uint8_t, std::uint32_t>, std::int32_t> attributes_;  // of each symbol
  std::map<std::size_t, std::map<std::uint64_t, std::size_t>> calls_;  // by section and offset
  std::map<std::size_t, std::string_view> literals_;                   // of each section of code
  // By bank and offset, each with its description once that has been needed.
  std::map<std::pair<int, std::uint64_t>, std::pair<const Elf64_Sym*, std::string>> variables_;
};

}  // namespace

std::vector<KernelCode> kernels_in(std::string_view cubin) { return Cubin(cubin).kernels(); }

void describe_code(const KernelCode& code, Kernel& kernel) {
  const std::string text = without_module_layout(code.text, code.architecture);
  kernel.code_hash = hash_of(text + code.constants);
  count_instructions(text, code.architecture, kernel);
  store_code(kernel.code_hash, {code.architecture, text, code.constants});
}

}  // namespace harness
