// NVTX's binary interface is frozen, and some toolkits lack its headers, so the little that is
// needed is declared here.
#include "helpers/inject/ranges.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <set>
#include <vector>

namespace harness::inject {
namespace {

// Names such as "step 17" have no end. Those beyond this many share one.
constexpr std::size_t kMostNames = 100;
constexpr std::size_t kNameBytes = 200;

struct Attributes {
  std::array<std::uint64_t, 4> others;
  std::int32_t message_type;
  const char* message;  // a registered string's handle is its text here
};
constexpr int kAscii = 1;
constexpr int kRegistered = 3;

struct Names {
  std::mutex mutex;
  std::vector<std::string> of_ranges{""};
  std::set<std::string> registered;
};

// Never destroyed, like the stacks: a program may still push a range while it exits.
Names& names() {
  static auto& all = *new Names;
  return all;
}

thread_local std::array<RangeId, 64> stack;
thread_local std::size_t nesting = 0;
std::atomic<RangeId> of_main_thread = 0;

RangeId innermost() { return nesting == 0 ? 0 : stack[std::min(nesting, stack.size()) - 1]; }

int set_depth(std::size_t to) {
  thread_local const bool is_main = gettid() == getpid();
  const std::size_t level = std::min(nesting, to);
  nesting = to;
  if (is_main) of_main_thread = innermost();
  return static_cast<int>(level);
}

RangeId id_of(std::string_view name) {
  const std::lock_guard lock(names().mutex);
  std::vector<std::string>& known = names().of_ranges;
  const auto id = static_cast<std::size_t>(std::ranges::find(known, name) - known.begin());
  if (id == known.size() && id <= kMostNames + 1) {
    known.emplace_back(id <= kMostNames ? name : "(other ranges)");
  }
  return static_cast<RangeId>(std::min(id, kMostNames + 1));
}

int push(const char* name) {
  if (nesting < stack.size()) {
    stack[nesting] =
        name == nullptr ? innermost() : id_of(std::string_view(name).substr(0, kNameBytes));
  }
  return set_depth(nesting + 1);
}

int push_wide(const wchar_t* /*name*/) { return push(nullptr); }

int push_with(const Attributes* range) {
  const bool named =
      range != nullptr && (range->message_type == kAscii || range->message_type == kRegistered);
  return push(named ? range->message : nullptr);
}

int pop() { return nesting == 0 ? -1 : set_depth(nesting - 1); }

// Libraries mark their own calls in domains of their own, which would hide the program's ranges.
int push_in(const void* domain, const Attributes* range) {
  return domain == nullptr ? push_with(range) : 0;
}
int pop_in(const void* domain) { return domain == nullptr ? pop() : 0; }
const void* create_domain(const void* /*name*/) { return &names(); }

const char* register_string(const void* /*domain*/, const char* text) {
  const std::lock_guard lock(names().mutex);
  return names().registered.emplace(text == nullptr ? "" : text).first->c_str();
}

struct Callbacks {
  std::size_t bytes;
  int (*get_slots)(int module, void**** slots, unsigned* count);
};
constexpr std::uint32_t kCallbacksTable = 1;
constexpr int kCoreModule = 1;
constexpr int kDomainModule = 5;

void fill(const Callbacks& callbacks, int module, unsigned slot, auto* function) {
  void*** slots = nullptr;
  unsigned count = 0;
  if (callbacks.get_slots(module, &slots, &count) != 0 && slot < count && slots[slot] != nullptr) {
    *slots[slot] = reinterpret_cast<void*>(function);
  }
}

}  // namespace

RangeId current_range() { return nesting > 0 ? innermost() : of_main_thread.load(); }

std::string range_name(RangeId id) {
  const std::lock_guard lock(names().mutex);
  return names().of_ranges[id];
}

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name
extern "C" int InitializeInjectionNvtx2(const void* (*export_table)(std::uint32_t)) {
  const auto* callbacks = static_cast<const Callbacks*>(export_table(kCallbacksTable));
  if (callbacks == nullptr) return 0;
  fill(*callbacks, kCoreModule, 8, push_with);
  fill(*callbacks, kCoreModule, 9, push);
  fill(*callbacks, kCoreModule, 10, push_wide);
  fill(*callbacks, kCoreModule, 11, pop);
  fill(*callbacks, kDomainModule, 4, push_in);
  fill(*callbacks, kDomainModule, 5, pop_in);
  fill(*callbacks, kDomainModule, 10, register_string);
  fill(*callbacks, kDomainModule, 12, create_domain);
  fill(*callbacks, kDomainModule, 13, create_domain);
  return 1;
}

}  // namespace harness::inject
