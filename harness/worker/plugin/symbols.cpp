#include "worker/plugin/symbols.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <string>

namespace harness::worker {
namespace {

// Found before a plugin can damage anything.
const std::string helper =
    std::filesystem::read_symlink("/proc/self/exe").replace_filename("harness-symbols");

// Starts the helper with `output` as its stdout. posix_spawn would take its file actions from the
// heap, fork would take the heap's locks, and sanitizers replace execve with code that allocates.
pid_t start_helper(std::span<const std::uintptr_t> addresses, int output) {
  std::array<std::array<char, 24>, kMaxAddresses + 1> words{};
  std::array<const char*, kMaxAddresses + 3> command{helper.c_str()};
  for (std::size_t i = 0; i <= std::min(addresses.size(), kMaxAddresses); ++i) {
    const std::uintptr_t number = i == 0 ? getpid() : addresses[i - 1];
    std::to_chars(words[i].begin(), words[i].end(), number, i == 0 ? 10 : 16);
    command[i + 1] = words[i].data();
  }
  // NOLINTNEXTLINE(bugprone-unsafe-functions): posix_spawn is not safe in a signal handler
  const pid_t child = vfork();
  if (child != 0) return child;
  dup2(output, STDOUT_FILENO);
  syscall(SYS_execve, command[0], command.data(), environ);
  _exit(127);
}

std::string_view ask_helper(std::span<const std::uintptr_t> addresses) {
  static std::array<char, 1 << 20> answer;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  const pid_t child = start_helper(addresses, ends[1]);
  close(ends[1]);
  std::size_t size = 0;
  while (size < answer.size()) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(ends[0], &answer[size], answer.size() - size));
    if (count <= 0) break;
    size += static_cast<std::size_t>(count);
  }
  close(ends[0]);
  if (child > 0) waitpid(child, nullptr, 0);
  return {answer.data(), size};
}

// Removes the text up to `end` from `rest`, and returns it.
std::string_view take_until(std::string_view& rest, char end) {
  const std::string_view taken = rest.substr(0, rest.find(end));
  rest.remove_prefix(std::min(taken.size() + 1, rest.size()));
  return taken;
}

}  // namespace

std::span<const Symbol> symbols_at(std::span<const std::uintptr_t> addresses) {
  static std::array<Symbol, 1024> symbols;
  std::size_t count = 0;
  for (std::string_view rest = ask_helper(addresses); !rest.empty() && count < symbols.size();) {
    std::string_view line = take_until(rest, '\n');
    Symbol& symbol = symbols[count++] = {take_until(line, '\t'), take_until(line, '\t')};
    std::from_chars(line.data(), line.data() + line.size(), symbol.line);
  }
  return {symbols.data(), count};
}

}  // namespace harness::worker
