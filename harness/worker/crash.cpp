#include "worker/crash.hpp"

#include <execinfo.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>

#include "worker/channel.hpp"

namespace harness::worker {
namespace {

constexpr std::size_t kMaxFrames = 24;
constexpr std::size_t kMaxNameBytes = 600;

// The heap may be what broke, so the message is built by hand in static storage.
struct Report {
  std::array<char, 1 << 16> text;
  std::size_t size;

  void add(const char* format, auto... values) {
    size +=
        static_cast<std::size_t>(std::snprintf(&text[size], text.size() - size, format, values...));
  }
  void add_name(std::string_view name) {
    for (const char letter : name.substr(0, kMaxNameBytes)) {
      const bool plain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
      text[size++] = plain ? letter : '?';
    }
  }
} last_words;

Frames own_frames = nullptr;
std::array<char, 1 << 20> spare_stack;  // a stack overflow leaves no other

// The stack of the code that a signal interrupted. `handler_returns_to` marks where that begins.
std::span<const Symbol> interrupted_frames(void* handler_returns_to) {
  std::array<void*, kMaxAddresses> stack{};
  const auto end = stack.begin() + backtrace(stack.data(), stack.size());
  std::array<std::uintptr_t, kMaxAddresses> addresses{};
  std::size_t count = 0;
  for (auto at = std::find(stack.begin(), end, handler_returns_to); end - at > 1; ++at, ++count) {
    // All but the first are return addresses, which lie just after their calls.
    addresses[count] = reinterpret_cast<std::uintptr_t>(at[1]) - (count == 0 ? 0 : 1);
  }
  return symbols_at({addresses.data(), count});
}

void add_frames(std::span<const Symbol> frames) {
  for (std::size_t i = 0; i < std::min(frames.size(), kMaxFrames); ++i) {
    const auto& [function, file, line] = frames[i];
    if (i > 0 && function.contains("7harness6worker")) return;
    last_words.add("%s\"", i == 0 ? "" : ",");
    last_words.add_name(function);
    if (!file.empty()) {
      last_words.add("%s", " at ");
      last_words.add_name(file.substr(file.rfind('/') + 1));
      last_words.add(":%d", line);
    }
    last_words.add("%s", "\"");
  }
}

void on_signal(int number) {
  static std::atomic_flag reporting;
  if (reporting.test_and_set()) {
    sleep(5);  // another thread is reporting, and will end the process
  } else {
    last_words.add(R"({"failure":{"fault":"signal","signal":%d,"thread":%d,"backtrace":[)", number,
                   gettid());
    add_frames(own_frames != nullptr ? own_frames()
                                     : interrupted_frames(__builtin_return_address(0)));
    last_words.add("%s", "]}}\n");
    send_raw({last_words.text.data(), last_words.size});
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void report_crashes(Frames frames) {
  own_frames = frames;
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  void* frame = nullptr;
  backtrace(&frame, 1);  // its first call loads the unwinder, which a handler must not do
  const stack_t stack{spare_stack.data(), 0, spare_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_ONSTACK;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, kWhereSignal}) {
    sigaction(number, &action, nullptr);
  }
}

}  // namespace harness::worker
