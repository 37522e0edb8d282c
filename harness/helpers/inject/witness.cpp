// Preloaded into a command under a sanitizer. It lists the libraries in each process, which is the
// proof that the sanitizer was inside. It uses only the C library, so as to add no finding.
#include <link.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "protocol/injection.hpp"

namespace harness {
namespace {

// Valgrind is there from the start, but compute-sanitizer may come with CUDA's first call.
[[gnu::constructor, gnu::destructor]] void list_libraries() {
  const char* folder = std::getenv(kFolderVariable);
  if (folder == nullptr) return;
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%s/%d%s", folder, getpid(), kWitnessExtension);
  std::FILE* file = std::fopen(path.data(), "ae");
  if (file == nullptr) return;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* list) {
        std::fprintf(static_cast<std::FILE*>(list), "%s\n", object->dlpi_name);
        return 0;
      },
      file);
  std::fclose(file);
}

}  // namespace
}  // namespace harness
