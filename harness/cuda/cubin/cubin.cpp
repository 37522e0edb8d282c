#include "cuda/cubin/cubin.hpp"

#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "cuda/cubin/instructions.hpp"
#include "cuda/cubin/store.hpp"

namespace harness {
namespace {

constexpr unsigned char kEntry = 0x10;  // in a symbol's `st_other`

class Cubin {
 public:
  // libelf writes to the image only when it is asked to.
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
      if (section.sh_type == SHT_REL) note_calls<Elf64_Rel>(section);
      if (section.sh_type == SHT_RELA) note_calls<Elf64_Rela>(section);
    }
  }

  std::vector<KernelCode> kernels() {
    const int reserved = architecture_ >= 90 ? 1024 : 0;  // bytes of shared memory, for the driver
    std::vector<KernelCode> all;
    for (std::uint32_t index = 0; index < symbols_.size(); ++index) {
      const Elf64_Sym& symbol = symbols_[index];
      if (!is_function(symbol) || (symbol.st_other & kEntry) == 0) continue;
      const std::string name(string_at(named(".symtab").sh_link, symbol.st_name));
      const auto size_of = [&](const char* prefix) {
        return static_cast<std::int64_t>(named(prefix + name).sh_size);
      };
      // The stack's size is not known where calls recurse.
      const std::int32_t stack =
          std::max(attributes_[{kFrameSize, index}], attributes_[{kStackSize, index}]);
      all.push_back({name, architecture_, text_from(symbol.st_shndx),
                     attributes_[{kRegisters, index}], stack + size_of(".nv.local."),
                     std::max<std::int64_t>(size_of(".nv.shared.") - reserved, 0)});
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

  std::string_view bytes_of(const GElf_Shdr& section) const {
    return slice(image_, section.sh_offset, section.sh_size);
  }

  template <class Record>
  std::vector<Record> records_in(const GElf_Shdr& section) const {
    const std::string_view bytes = bytes_of(section);
    std::vector<Record> records(bytes.size() / sizeof(Record));
    std::copy_n(bytes.data(), records.size() * sizeof(Record),
                reinterpret_cast<char*>(records.data()));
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

  // Separately compiled functions have sections of their own, which relocations lead to.
  template <class Relocation>
  void note_calls(const GElf_Shdr& section) {
    if (section.sh_info >= sections_.size() ||
        (sections_[section.sh_info].sh_flags & SHF_EXECINSTR) == 0) {
      return;
    }
    for (const Relocation& each : records_in<Relocation>(section)) {
      const std::size_t index = ELF64_R_SYM(each.r_info);
      if (index < symbols_.size() && is_function(symbols_[index])) {
        calls_[section.sh_info][each.r_offset] = symbols_[index].st_shndx;
      }
    }
  }

  std::string text_from(std::size_t first) {
    std::string text;
    std::vector<std::size_t> reached{first};
    for (std::size_t i = 0; i < reached.size(); ++i) {
      text += bytes_of(sections_[reached[i]]);
      for (const auto& call : calls_[reached[i]]) {
        if (std::ranges::count(reached, call.second) == 0) reached.push_back(call.second);
      }
    }
    return text;
  }

  std::string_view image_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  int architecture_ = 0;
  std::vector<GElf_Shdr> sections_;
  std::map<std::string_view, std::size_t> places_;
  std::vector<Elf64_Sym> symbols_;
  std::map<std::pair<std::uint8_t, std::uint32_t>, std::int32_t> attributes_;  // of each symbol
  std::map<std::size_t, std::map<std::uint64_t, std::size_t>> calls_;  // by section and offset
};

}  // namespace

std::vector<KernelCode> kernels_in(std::string_view cubin) { return Cubin(cubin).kernels(); }

void describe_code(const KernelCode& code, Kernel& kernel) {
  const std::string text = without_module_layout(code.text, code.architecture);
  kernel.code_hash = hash_of(text);
  count_instructions(text, code.architecture, kernel);
  store_code(kernel.code_hash, {code.architecture, text});
}

}  // namespace harness
