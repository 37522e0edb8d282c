#include "cuda/trace/libraries.hpp"

#include <fmt/format.h>
#include <link.h>

#include <filesystem>

#include "base/bytes.hpp"

namespace harness {
namespace {

std::string build_id_of(const dl_phdr_info& object) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  for (int i = 0; i < object.dlpi_phnum; ++i) {
    const auto& segment = object.dlpi_phdr[i];
    if (segment.p_type != PT_NOTE) continue;
    std::string_view notes(reinterpret_cast<const char*>(object.dlpi_addr + segment.p_vaddr),
                           segment.p_memsz);
    while (!notes.empty()) {
      const auto note = load<Elf64_Nhdr>(notes, 0);
      notes = slice(notes, sizeof note + padded(note.n_namesz));
      if (note.n_type == NT_GNU_BUILD_ID) {
        std::string id;
        for (const unsigned char byte : notes.substr(0, note.n_descsz)) {
          id += fmt::format("{:02x}", byte);
        }
        return id;
      }
      notes = slice(notes, padded(note.n_descsz));
    }
  }
  return {};
}

}  // namespace

std::vector<Library> loaded_libraries(const std::string& plugin_path) {
  std::vector<std::pair<std::string, std::string>> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* list) {
        static_cast<decltype(objects)*>(list)->emplace_back(object->dlpi_name,
                                                            build_id_of(*object));
        return 0;
      },
      &objects);
  std::vector<Library> libraries;
  for (const auto& [path, build_id] : objects) {
    std::error_code missing;  // the program itself and the kernel's vDSO have no file here
    const std::string file = std::filesystem::canonical(path, missing).filename();
    if (missing || path == plugin_path) continue;
    const std::size_t dot = file.find(".so.");
    libraries.push_back(dot == std::string::npos
                            ? Library{file, "", build_id}
                            : Library{file.substr(0, dot + 3), file.substr(dot + 4), build_id});
  }
  return libraries;
}

std::string tool_among(const std::vector<Library>& libraries) {
  constexpr std::array<std::pair<std::string_view, const char*>, 5> kTools{{
      {"libsanitizer-collection", "compute-sanitizer"},
      {"vgpreload_memcheck", "valgrind"},
      {"libcuda-injection", "Nsight Compute"},
      {"libToolsInjection", "Nsight Systems"},
      {"libcuinj", "nvprof"},
  }};
  for (const auto& [prefix, tool] : kTools) {
    for (const Library& library : libraries) {
      if (library.name.starts_with(prefix)) return tool;
    }
  }
  return {};
}

}  // namespace harness
