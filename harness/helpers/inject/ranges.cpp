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

#include "base/variables.hpp"
#include "protocol/injection.hpp"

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
  std::string chosen = variable(kRangeVariable);
};

// Never destroyed, like the stacks: a program may still push a range while it exits.
Names& names() {
  static auto& all = *new Names;
  return all;
}

thread_local std::array<RangeId, 64> stack;
thread_local std::size_t nesting = 0;
std::atomic<RangeId> of_main_thread = 0;

bool is_main_thread() {
  thread_local const bool is_main = gettid() == getpid();
  return is_main;
}

bool is_chosen(const char* name) {
  return name != nullptr && !names().chosen.empty() && names().chosen == name;
}

// How often the chosen range is open for every thread.
std::atomic<int> chosen_for_all = 0;

// Follows one thread's stack of ranges, to know whether the chosen one is in it.
struct ChosenInStack {
  int depth = 0;
  int chosen_at = 0;  // the depth of its outermost entry, or 0

  void push(const char* name) {
    ++depth;
    if (chosen_at != 0 || !is_chosen(name)) return;
    chosen_at = depth;
    if (is_main_thread()) ++chosen_for_all;
  }

  void pop() {
    if (depth == 0) return;
    --depth;
    if (depth + 1 != chosen_at) return;
    chosen_at = 0;
    if (is_main_thread()) --chosen_for_all;
  }
};
thread_local ChosenInStack of_default_domain;
thread_local ChosenInStack of_other_domains;

RangeId innermost() { return nesting == 0 ? 0 : stack[std::min(nesting, stack.size()) - 1]; }

int set_depth(std::size_t to) {
  const std::size_t level = std::min(nesting, to);
  nesting = to;
  if (is_main_thread()) of_main_thread = innermost();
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
  of_default_domain.push(name);
  if (nesting < stack.size()) {
    stack[nesting] =
        name == nullptr ? innermost() : id_of(std::string_view(name).substr(0, kNameBytes));
  }
  return set_depth(nesting + 1);
}

int push_wide(const wchar_t* /*name*/) { return push(nullptr); }

const char* message_of(const Attributes* range) {
  const bool named =
      range != nullptr && (range->message_type == kAscii || range->message_type == kRegistered);
  return named ? range->message : nullptr;
}

int push_with(const Attributes* range) { return push(message_of(range)); }

int pop() {
  of_default_domain.pop();
  return nesting == 0 ? -1 : set_depth(nesting - 1);
}

// Libraries mark their own calls in domains of their own. Kernels are not grouped by those, which
// would hide the program's ranges.
int push_in(const void* domain, const Attributes* range) {
  if (domain == nullptr) return push_with(range);
  of_other_domains.push(message_of(range));
  return 0;
}

int pop_in(const void* domain) {
  if (domain == nullptr) return pop();
  of_other_domains.pop();
  return 0;
}

// Ranges that are started and ended by an id belong to no thread, and matter only when chosen.
constexpr std::uint64_t kOtherId = 1;
constexpr std::uint64_t kChosenId = 2;

std::uint64_t start(const char* name) {
  if (!is_chosen(name)) return kOtherId;
  ++chosen_for_all;
  return kChosenId;
}
std::uint64_t start_with(const Attributes* range) { return start(message_of(range)); }
std::uint64_t start_in(const void* /*domain*/, const Attributes* range) {
  return start_with(range);
}

void end_range(std::uint64_t id) {
  if (id == kChosenId) --chosen_for_all;
}
void end_range_in(const void* /*domain*/, std::uint64_t id) { end_range(id); }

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

bool is_in_chosen_range() {
  return chosen_for_all > 0 || of_default_domain.chosen_at != 0 || of_other_domains.chosen_at != 0;
}

std::string range_name(RangeId id) {
  const std::lock_guard lock(names().mutex);
  return names().of_ranges[id];
}

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name
extern "C" int InitializeInjectionNvtx2(const void* (*export_table)(std::uint32_t)) {
  const auto* callbacks = static_cast<const Callbacks*>(export_table(kCallbacksTable));
  if (callbacks == nullptr) return 0;
  fill(*callbacks, kCoreModule, 4, start_with);
  fill(*callbacks, kCoreModule, 5, start);
  fill(*callbacks, kCoreModule, 7, end_range);
  fill(*callbacks, kCoreModule, 8, push_with);
  fill(*callbacks, kCoreModule, 9, push);
  fill(*callbacks, kCoreModule, 10, push_wide);
  fill(*callbacks, kCoreModule, 11, pop);
  fill(*callbacks, kDomainModule, 2, start_in);
  fill(*callbacks, kDomainModule, 3, end_range_in);
  fill(*callbacks, kDomainModule, 4, push_in);
  fill(*callbacks, kDomainModule, 5, pop_in);
  fill(*callbacks, kDomainModule, 10, register_string);
  fill(*callbacks, kDomainModule, 12, create_domain);
  fill(*callbacks, kDomainModule, 13, create_domain);
  return 1;
}

}  // namespace harness::inject
