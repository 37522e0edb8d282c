#include "target/execution.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/process/descendants.hpp"
#include "base/process/process.hpp"
#include "base/text.hpp"
#include "base/variables.hpp"
#include "target/input.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

constexpr double kLookS = 0.04;
constexpr double kKillingS = 60;
constexpr std::size_t kKeptBytes = 256 << 10;  // at each end of the output

bool is_program(const fs::path& path) {
  std::error_code ignored;
  return is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

// Leaves the first and the last bytes, with a line end between them.
void cut_middle(Execution& ran) {
  if (ran.output.size() <= 2 * kKeptBytes + 1) return;
  ran.output.replace(kKeptBytes, ran.output.size() - 2 * kKeptBytes, "\n");
  ran.output_cut = true;
}

}  // namespace

fs::path find_program(const std::string& word, const fs::path& folder) {
  if (word.contains('/')) {
    return is_program(folder / word) ? fs::absolute(folder / word) : fs::path();
  }
  std::istringstream places(variable("PATH"));
  for (std::string place; std::getline(places, place, ':');) {
    if (is_program(folder / place / word)) return fs::absolute(folder / place / word);
  }
  return {};
}

Execution execute(const std::vector<std::string>& words, const fs::path& folder,
                  const Variables& variables, double seconds,
                  const std::function<void(pid_t)>& look) {
  Execution ran;
  const auto keep = [&](std::string_view text) {
    ran.output += text;
    if (ran.output.size() > 16 * kKeptBytes) cut_middle(ran);
  };
  Input input;
  ran.start_ns =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  const Clock::time_point began = Clock::now();
  Process process(words, variables, Process::Foreign{folder, keep, input.descriptor(), true});
  const Clock::time_point deadline = deadline_in(seconds);
  Descendants descendants(process.keeper());
  bool ended = false;
  while (!(ended = process.read_line(std::min(deadline, deadline_in(kLookS))).has_value()) &&
         !process.status() && Clock::now() < deadline) {
    if (look) std::ranges::for_each(descendants.list(), look);
  }
  ran.wall_ns = std::round(seconds_since(began) * 1e9);
  const Clock::time_point all_killed = deadline_in(ended ? kKillingS : 0);
  while (const auto name = process.read_line(all_killed)) ran.killed.insert(printable(*name));
  input.finish();
  ran.status = process.status();
  ran.signal = process.signal();
  ran.output_tail = process.take_output();
  cut_middle(ran);
  return ran;
}

}  // namespace harness
