#include "worker/verify/check_trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "worker/channel.hpp"

namespace harness::worker {
namespace {

// The SDK's own comparisons say when zeros would pass, so a slow one is spared that trial.
constexpr double kSlowCheckNs = 250e6;
// 3 or more in every number type.
constexpr Pattern kNotZeros{.kind = Pattern::Kind::poison, .seed = 0x4242};

// Nothing where `spoil` leaves the buffer as it was.
std::optional<bool> passes_after(Setup& setup, Buffer& buffer, const std::function<void()>& spoil) {
  const Phase phase = current_phase();
  const std::uint64_t digest = buffer.digest();
  const Block right = buffer.save();
  spoil();
  enter(Phase::proof);
  const auto passed =
      buffer.digest() == digest ? std::nullopt : std::optional(setup.passes_check());
  buffer.load(right);
  setup.memory().wait();
  enter(phase);
  return passed;
}

std::optional<bool> passes_with(Setup& setup, Buffer& buffer, const Pattern& pattern) {
  return passes_after(setup, buffer, [&] { buffer.fill(pattern); });
}

// A comparison of the SDK's sees every element. Any other check must notice each half by itself.
std::string try_trivial_values(Setup& setup, Buffer& buffer, bool compared) {
  const bool zeros = buffer.census().nonzero > 0;
  const auto passes_in = [&](std::size_t begin, std::size_t end) {
    const auto spoil = [&] { buffer.fill(zeros ? kZeros : kNotZeros, begin, end); };
    return passes_after(setup, buffer, spoil).value_or(false);
  };
  const std::size_t end = buffer.meant_count() * buffer.element_bytes();
  const std::size_t middle = compared ? 0 : end / 16 * 8;  // fills are aligned to 8 bytes
  const bool first = middle > 0 && passes_in(0, middle);
  const bool second = passes_in(middle, end);
  if (!first && !second) return {};
  return fmt::format("the check passes with {} in {}'{}'", zeros ? "zeros" : "other values",
                     middle == 0 || first == second ? ""
                     : first                        ? "the first half of "
                                                    : "the second half of ",
                     buffer.name);
}

Failure never_written(const Buffer& buffer, std::size_t first, std::size_t count) {
  if (count == buffer.meant_count()) {
    return {Fault::never_written, fmt::format("the output '{}' was never written", buffer.name)};
  }
  return {Fault::never_written,
          fmt::format("{0}[{1}] was never written, and the check did not notice; {2} of {3} were "
                      "not. If that is by design, call {0}.first(count) in the check",
                      buffer.name, first, count, buffer.meant_count())};
}

// The elements that are meant to be written, and hold `poison`, as runs of neighbours.
struct Stretch {
  std::size_t begin;
  std::size_t end;
};

std::vector<Stretch> holding(Buffer& buffer, const Pattern& poison, Memory& memory) {
  constexpr std::size_t kChunkBytes = std::size_t{4} << 20;
  const std::size_t size = buffer.element_bytes();
  const std::size_t in_chunk = kChunkBytes / size + 1;
  const Block chunk = allocate_block(memory, in_chunk * size, kHostCopy);
  const auto* bytes = static_cast<const unsigned char*>(chunk.get());
  std::vector<Stretch> held;
  for (std::size_t first = 0; first < buffer.meant_count(); first += in_chunk) {
    const std::size_t count = std::min(in_chunk, buffer.meant_count() - first);
    memory.download(chunk.get(), static_cast<std::byte*>(buffer.data) + first * size, count * size);
    for (std::size_t i = 0; i < count; ++i) {
      const auto is_poison = [&](std::size_t at) {
        return bytes[at] == (poison.seed >> ((first * size + at) % 2 * 8) & 0xFF);
      };
      if (!std::ranges::all_of(std::views::iota(i * size, (i + 1) * size), is_poison)) continue;
      if (held.empty() || held.back().end != first + i) held.push_back({first + i, first + i});
      ++held.back().end;
    }
  }
  return held;
}

// Throws if any element is in both.
void require_written(const Buffer& buffer, const std::vector<Stretch>& held,
                     const std::vector<Stretch>& again) {
  std::size_t first = 0;
  std::size_t count = 0;
  for (auto a = held.begin(), b = again.begin(); a != held.end() && b != again.end();) {
    const std::size_t begin = std::max(a->begin, b->begin);
    const std::size_t end = std::min(a->end, b->end);
    if (count == 0) first = begin;
    if (begin < end) count += end - begin;
    ++(a->end < b->end ? a : b);
  }
  if (count > 0) throw never_written(buffer, first, count);
}

}  // namespace

void inspect_passed_output(Setup& setup, CheckReport& report, const VerificationState& state) {
  for (Buffer* buffer : setup.results()) {
    const Census census = buffer->census();
    const bool compared = report.compared.contains(buffer);
    const bool output = buffer->role() == HARNESS_ROLE_OUTPUT;
    if (!output && compared && report.compared[buffer] && buffer->is_as_at_start()) {
      throw Failure{Fault::wrong_result,
                    fmt::format("the launch left '{}' as it was, and only the tolerance lets that "
                                "pass for a reference that differs",
                                buffer->name)};
    }
    if (output && !compared && report.loose && census.nonzero == 0 && census.finite > 0) {
      throw Failure{Fault::wrong_result,
                    fmt::format("'{}' is all zeros, and {}", buffer->name, report.doubt)};
    }
    // In a first launch `account_for_poison` decides. A shorter unit has those bits by chance.
    if (output && census.poisoned > 0 && state.launches.checked > 0 && !state.poison_is_right &&
        !compared && buffer->element_bytes() >= 4) {
      const std::vector<Stretch> held = holding(*buffer, buffer->poison(), setup.memory());
      require_written(*buffer, held, held);
    }
    if (!report.doubt.empty() || census.poisoned > 0) continue;
    if (census.nans > 0 && !compared && !state.no_trials &&
        passes_with(setup, *buffer, buffer->poison()).value_or(false)) {
      report.doubt = fmt::format("'{}' holds {} NaNs, and the check passes whatever is a NaN",
                                 buffer->name, census.nans);
    }
    if (census.finite == 0 && buffer->meant_count() > 0) {
      report.doubt = fmt::format("no element of '{}' is finite", buffer->name);
    }
  }
}

bool account_for_poison(Setup& setup) {
  std::vector<std::pair<Buffer*, std::vector<Stretch>>> suspects;
  for (Buffer* buffer : setup.results()) {
    if (buffer->role() != HARNESS_ROLE_OUTPUT || buffer->census().poisoned == 0) continue;
    std::vector<Stretch> held = holding(*buffer, buffer->poison(), setup.memory());
    if (!held.empty()) suspects.emplace_back(buffer, std::move(held));
  }
  if (suspects.empty()) return false;
  std::vector<Block> checked;
  for (Buffer* buffer : setup.results()) checked.push_back(buffer->save());
  const std::string digest = setup.digest();
  setup.launch_once(Prior::other_poison);
  if (setup.digest() != digest) {
    for (const auto& [buffer, held] : suspects)
      require_written(*buffer, held, holding(*buffer, kOtherPoison, setup.memory()));
  }
  for (std::size_t i = 0; i < checked.size(); ++i) setup.results()[i]->load(checked[i]);
  setup.memory().wait();
  return true;
}

void require_written_before(Setup& setup, const std::function<void()>& check) {
  std::vector<std::pair<Buffer*, Census>> outputs;
  for (Buffer* buffer : setup.results()) {
    if (buffer->role() == HARNESS_ROLE_OUTPUT) outputs.emplace_back(buffer, buffer->census());
  }
  check();
  const auto is_late = [](const auto& it) {
    return !it.first->first && it.first->census().poisoned < it.second.poisoned;
  };
  if (outputs.empty() || !std::ranges::all_of(outputs, is_late)) return;
  throw Failure{Fault::never_written,
                fmt::format("'{}' was written only while the check ran. The launch must wait for "
                            "the threads that do its work",
                            outputs[0].first->name)};
}

std::string try_check(Setup& setup, const CheckReport& report, const VerificationState& state) {
  // An in-place buffer may be only an input that the launch destroys, where another result counts.
  std::string unseen;
  bool any_seen = state.own_state;
  for (Buffer* buffer : setup.results()) {
    if (buffer->meant_count() == 0) continue;
    const bool compared = report.compared.contains(buffer);
    const bool in_place = buffer->role() == HARNESS_ROLE_INOUT;
    std::string blind;
    if (in_place &&
        passes_after(setup, *buffer, [&] { buffer->prepare(Prior::untouched); }).value_or(false)) {
      blind = fmt::format("the check passes with '{}' as it was before the launch", buffer->name);
    } else if (!compared || state.check_ns < kSlowCheckNs) {
      blind = try_trivial_values(setup, *buffer, compared);
    }
    if (!blind.empty() && (compared || !in_place)) return blind;
    any_seen = any_seen || blind.empty();
    if (unseen.empty()) unseen = blind;
  }
  return any_seen ? "" : unseen;
}

std::string try_reset(Setup& setup, VerificationState& state) {
  if (!setup.has_reset()) return {};
  setup.prepare();
  setup.memory().wait();
  const std::string after_reset = setup.digest();
  setup.prepare_results();
  if (setup.digest() == after_reset) return {};
  enter(Phase::proof);
  setup.prepare();
  if (!setup.passes_check()) return {};

  // A reset may warm up with a whole launch.
  setup.prepare();
  setup.prepare_results();
  setup.launch();
  state.results_after_reset = setup.passes_check();
  return state.results_after_reset ? "" : "the check passes after .reset alone, with no launch";
}

std::string try_check_without_results(Setup& fresh, const VerificationState& state) {
  // The output may lie in a static, from the set-up before. It is then stale for other inputs.
  fresh.change_values(with_salt(state.variable, 1), true);
  return fresh.passes_check() ? "the check passes before the workload has been launched" : "";
}

}  // namespace harness::worker
