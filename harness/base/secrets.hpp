// Keeps passwords and tokens out of results, which people publish. docs/programs.md has the rules.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/value.hpp"

namespace harness {

// What stands for a secret. One that a variable holds is shown as `$NAME` instead.
inline constexpr std::string_view kMasked = "***";

class Secrets {
 public:
  // Learns the secrets among a process's arguments and variables.
  Secrets(const std::vector<std::string>& words, const Variables& variables);

  // Without those, and without what the text itself shows to be secret, as `--token abc123` does.
  std::string masked(std::string_view text) const;

 private:
  void learn(std::string_view value, std::string_view stand_in);

  Variables stand_ins_;  // by the secret
};

// A command's words, masked by its own secrets and those of this process's variables.
std::vector<std::string> without_secrets(std::vector<std::string> words);

// Whether the name of an option, a variable or a key says that `value` is a secret.
bool is_secret(std::string_view name, std::string_view value);

}  // namespace harness
