#include "base/process/scratch.hpp"

#include <cstring>

#include "base/error.hpp"

namespace harness {

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "harness-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw JobError("cannot create the folder {}: {}", pattern, std::strerror(errno));
  }
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

}  // namespace harness
