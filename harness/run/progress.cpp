#include "run/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/variables.hpp"

namespace harness {
namespace {

constexpr std::size_t kBarWidth = 20;
constexpr double kLineEveryS = 10;

}  // namespace

Progress::Progress()
    : terminal_(isatty(STDERR_FILENO) != 0 && variable("TERM") != "dumb"),
      shown_at_(Clock::now()) {}

void Progress::show(std::size_t done, std::size_t total, const std::string& doing) {
  if (!terminal_ && seconds_since(shown_at_) < kLineEveryS) return;
  shown_at_ = Clock::now();
  const std::string text = fmt::format("{}/{} runs  {}", done, total, printable(doing));
  if (!terminal_) return say(text);
  winsize size{};
  const std::size_t columns =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 30 ? size.ws_col : 80;
  const std::string filled(kBarWidth * done / std::max({total, done, std::size_t{1}}), '#');
  fmt::print(stderr, "\r[{:-<{}}] {:.{}}\x1b[K", filled, kBarWidth, text, columns - kBarWidth - 4);
  drawn_ = true;
}

void Progress::say(const std::string& line) {
  clear();
  fmt::print(stderr, "{}\n", line);
}

void Progress::clear() {
  if (std::exchange(drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace harness
