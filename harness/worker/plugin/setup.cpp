#include "worker/plugin/setup.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "base/hash.hpp"
#include "base/stopwatch.hpp"
#include "base/variables.hpp"
#include "worker/plugin/plugin.hpp"

namespace harness::worker {
namespace {

// A thread that a launch leaves asleep for this long is not part of it.
constexpr double kIdleThreadS = 1;
constexpr std::size_t kLeastGapBytes = std::size_t{1} << 20;
constexpr std::size_t kMostGapBytes = std::size_t{64} << 20;

// The text points into `value`.
harness_value abi_value(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return {0, 0, text->c_str()};
  if (const auto* real = std::get_if<double>(&value)) return {0, *real, nullptr};
  if (const auto* flag = std::get_if<bool>(&value)) return {*flag ? 1 : 0, 0, nullptr};
  return {std::get<std::int64_t>(value), 0, nullptr};
}

}  // namespace

// No exception may cross into the plugin: one is kept, and the plugin gets a null or a zero.
template <class Service>
auto Setup::serve(void* self, Service service) noexcept {
  Setup& setup = *static_cast<Setup*>(self);
  const std::lock_guard lock(setup.mutex_);
  try {
    return service(setup);
  } catch (...) {
    if (!setup.pending_) setup.pending_ = std::current_exception();
    return decltype(service(setup))();
  }
}

Setup::Setup(Backend& backend, const Params& params, BufferRules rules, VerificationState& state)
    : backend_(backend), params_(params), rules_(std::move(rules)), state_(state) {
  for (const auto& [name, value] : params_) values_[name] = abi_value(value);
  host_.self = this;
  host_.stream = backend.stream();
  host_.on_gpu = host_.stream != nullptr ? 1 : 0;
  offer_services();
}

Setup::~Setup() {
  if (workload_.destroy != nullptr) workload_.destroy(workload_.self);
}

void Setup::offer_services() {
  host_.param = [](void* self, const char* name) {
    return serve(self, [&](Setup& setup) -> const harness_value* {
      const auto found = setup.values_.find(name);
      if (found != setup.values_.end()) return &found->second;
      throw Failure{Fault::error,
                    fmt::format("the plugin reads '{}', but declares no such parameter", name)};
    });
  };
  host_.allocate = [](void* self, const harness_buffer_spec* spec) {
    return serve(self, [&](Setup& setup) { return setup.allocate(*spec); });
  };
  host_.fetch = [](void* self, harness_buffer* buffer, std::uint32_t view) {
    return serve(self, [&](Setup& setup) {
      return static_cast<Buffer*>(buffer)->view(view % 2, setup.host_.on_gpu != 0);
    });
  };
  host_.same = [](void* self, harness_buffer* a, harness_buffer* b) {
    return serve(self, [&](Setup& setup) -> std::uint32_t {
      return setup.same(*static_cast<Buffer*>(a), *static_cast<Buffer*>(b)) ? 1 : 0;
    });
  };
  host_.report = [](void* self, std::uint32_t kind, const char* text) {
    serve(self, [&](Setup& setup) { setup.report(kind, text == nullptr ? "" : text); });
  };
  host_.metric = [](void* self, const char* name, std::uint32_t type, harness_value value) {
    serve(self, [&](Setup& setup) {
      const bool finite = type != HARNESS_PARAM_REAL || std::isfinite(value.real);
      setup.report_.metrics[name] = finite ? value_of(value, type) : to_text(Value(value.real));
    });
  };
  host_.extension = [](void*, const char* name) -> const void* {
    if (std::string_view(name) == HARNESS_EXT_INPUTS) return offer_inputs();
    return std::string_view(name) == HARNESS_EXT_CHECKS ? offer_checks() : nullptr;
  };
}

const harness_ext_inputs* Setup::offer_inputs() {
  static const harness_ext_inputs inputs{.fixed = [](void*, harness_buffer* buffer) {
    static_cast<Buffer*>(buffer)->is_fixed = true;
  }};
  return &inputs;
}

const harness_ext_checks* Setup::offer_checks() {
  static const harness_ext_checks checks{
      .passed =
          [](void* self, const harness_comparison* made) {
            serve(self, [&](Setup& setup) {
              CheckReport& report = setup.report_;
              const auto* buffer = static_cast<const Buffer*>(made->buffer);
              if (made->count == 0 && buffer != nullptr && buffer->units().bytes > 0) return;
              if (buffer == nullptr || buffer->role() == HARNESS_ROLE_SCRATCH) {
                report.opaque = true;
              } else {
                report.compared[buffer] |= made->inexact != 0;
              }
              if (!(made->worst_error > 0) || !std::isfinite(made->worst_error)) return;
              double& worst = report.worst_error[made->what];
              worst = std::max(worst, made->worst_error);
            });
          },
      .first =
          [](void* self, harness_buffer* handle, std::uint64_t count) {
            serve(self, [&](Setup& setup) {
              Buffer& buffer = *static_cast<Buffer*>(handle);
              if (setup.on_trial_ || !buffer.is_result()) return;
              buffer.first = std::min(count, buffer.units().bytes / buffer.element_bytes());
            });
          },
      .on_trial = [](void* self) -> std::uint32_t { return static_cast<Setup*>(self)->on_trial_; },
  };
  return &checks;
}

harness_buffer* Setup::allocate(const harness_buffer_spec& spec) {
  if (is_managed(spec.memory) && is_set("HARNESS_NO_MANAGED")) {
    throw Skip{"it asks for managed memory, and HARNESS_NO_MANAGED is set"};
  }
  const auto twins = std::ranges::count(buffers_, std::string_view(spec.name), &Buffer::name);
  Buffer& buffer = buffers_.emplace_back(memory(), spec, rules_, buffers_.size(), twins);
  // A sanitizer misses an overrun that lands in another allocation, so one is taken and later
  // freed.
  if (!rules_.guarded && !created_) {
    gaps_.push_back(
        allocate_spare(memory(), std::clamp(buffer.units().bytes, kLeastGapBytes, kMostGapBytes)));
  }
  return &buffer;
}

bool Setup::same(Buffer& a, Buffer& b) {
  if (&a == &b) {
    report_.doubt = fmt::format("the check compares '{}' with itself", a.name);
    return true;
  }
  return a.digest() == b.digest() && (a.units().real == Real::none || a.census().nans == 0);
}

void Setup::report(std::uint32_t kind, const std::string& whole_text) {
  const std::string text = whole_text.substr(0, 2000);
  switch (kind) {
    case HARNESS_REPORT_PASSED:
      report_.opaque = true;
      return;
    case HARNESS_REPORT_LOOSE:
      report_.doubt = text;
      report_.loose = true;
      return;
    case HARNESS_REPORT_SKIP:
      throw Skip{text.empty() ? "the plugin gave no reason" : text};
    case HARNESS_REPORT_WRONG:
      throw Failure{Fault::wrong_result, text};
    case HARNESS_REPORT_NEVER_WRITTEN:
      throw Failure{Fault::never_written, text};
    case HARNESS_REPORT_WRAPPED:
      throw Failure{Fault::wrapped, text};
    default:
      throw Failure{Fault::error, text};
  }
}

void Setup::call(std::int32_t status) {
  if (pending_) std::rethrow_exception(std::exchange(pending_, nullptr));
  if (status != 0) throw Failure{Fault::error, fmt::format("the plugin returned {}", status)};
}

void Setup::create(const harness_plugin& plugin) {
  if (plugin.extension != nullptr)
    adapter_ = static_cast<const harness_ext_adapter*>(plugin.extension(HARNESS_EXT_ADAPTER));
  const Stopwatch watch;
  call(plugin.setup(&host_, &workload_));
  state_.all_setups_ns += watch.elapsed_ns();
  if (host_.on_gpu != 0 && workload_.gpu == nullptr) throw Skip{"the workload has no GPU form"};
  if (host_.on_gpu == 0 && workload_.cpu == nullptr) throw Skip{"the workload has no CPU form"};
  memory().wait();
  created_ = true;
  gaps_.clear();
  for (Buffer& buffer : buffers_) {
    if (buffer.role() != HARNESS_ROLE_INOUT) {
      buffer.save_start_state();
    } else if (!state_.in_place_from_fill) {
      changed_in_place_ |= buffer.save_start_state();
    }
  }
}

void Setup::prepare(Prior prior) {
  const bool keeps_scratch =
      state_.scratch == ScratchRule::kept && launches_ == 1 && !std::exchange(scratch_kept_, true);
  if (keeps_scratch) memory().wait();
  for (Buffer& buffer : buffers_) {
    if (keeps_scratch && buffer.role() == HARNESS_ROLE_SCRATCH) buffer.save_start_state();
    // initcheck cannot follow such memory, so poison shows what a read of it does.
    const bool unseen = host_.on_gpu != 0 && buffer.kind() != HARNESS_MEMORY_DEVICE;
    buffer.prepare(prior == Prior::untouched && unseen ? Prior::poison : prior);
  }
  uncollected_ = false;
  if (adapter_ != nullptr) call(adapter_->prepared(workload_.self));
  // The launch and the reset may touch pinned memory from the host.
  if (has_memory(HARNESS_MEMORY_PINNED)) memory().wait();
  if (has_reset()) call(workload_.reset(workload_.self));
  if (state_.results_after_reset) prepare_results(prior);
  if (state_.late_threads) earlier_threads_ = plugin_threads();
}

void Setup::prepare_results(Prior prior) {
  memory().wait();  // the reset may have used any stream
  for (Buffer* result : results()) result->prepare(prior);
  memory().wait();
}

void Setup::launch() {
  ++launches_;
  ++state_.launches.made;
  for (Buffer& buffer : buffers_) buffer.begin_launch();
  call((host_.on_gpu != 0 ? workload_.gpu : workload_.cpu)(workload_.self));
  uncollected_ = adapter_ != nullptr;
  if (state_.late_threads) await_threads(earlier_threads_, kIdleThreadS, INFINITY);
}

void Setup::collect_outputs() {
  if (std::exchange(uncollected_, false)) call(adapter_->collect(workload_.self));
}

void Setup::launch_once(Prior prior) {
  prepare(prior);
  memory().wait();  // the launch may use any stream
  launch();
  memory().wait();
}

void Setup::set_values(const Salts& inputs, bool other) {
  for (Buffer& buffer : buffers_) {
    const auto found = inputs.find(buffer.name);
    if (found != inputs.end()) buffer.set_values(other ? found->second : 0);
  }
}

void Setup::change_values(const Salts& inputs, bool other) {
  set_values(inputs, other);
  for (Buffer& buffer : buffers_) {
    if (inputs.contains(buffer.name)) buffer.refresh_views(host_.on_gpu != 0);
  }
}

void Setup::verify_guards() {
  for (Buffer& buffer : buffers_) buffer.verify_guards();
}

Setup::Saved Setup::save_results() {
  Saved saved;
  for (Buffer* result : results()) {
    saved.blocks.push_back(result->save());
    saved.sizes.push_back(result->units().bytes);
  }
  return saved;
}

bool Setup::passes_check_on(const Saved& saved) {
  const std::vector<Buffer*> own = results();
  const auto size_of = [](const Buffer* result) { return result->units().bytes; };
  if (!std::ranges::equal(own, saved.sizes, {}, size_of)) return false;
  for (const auto [result, block] : std::views::zip(own, saved.blocks)) result->load(block);
  return passes_check();
}

CheckReport Setup::check() {
  collect_outputs();
  report_ = {};
  for (Buffer& buffer : buffers_) buffer.forget_view();
  const std::size_t lasting = buffers_.size();
  const Stopwatch watch;
  const std::int32_t status = has_check() ? workload_.check(workload_.self) : 0;
  state_.all_checks_ns += watch.elapsed_ns();
  while (buffers_.size() > lasting) buffers_.pop_back();  // the check's references
  call(status);
  if (report_.doubt.empty() && report_.compared.empty() && !report_.opaque) {
    report_.doubt =
        has_check() ? "the workload's check compares nothing" : "the workload has no check";
  }
  return std::move(report_);
}

bool Setup::passes_check() {
  memory().wait();
  on_trial_ = true;
  bool passed = true;
  try {
    check();
  } catch (const Failure&) {
    passed = false;
  } catch (const Skip&) {
    passed = false;
  }
  on_trial_ = false;
  return passed;
}

std::vector<Buffer*> Setup::results() {
  collect_outputs();
  std::vector<Buffer*> found;
  for (Buffer& buffer : buffers_) {
    if (buffer.is_result()) found.push_back(&buffer);
  }
  return found;
}

std::string Setup::name_of_digests(const std::vector<std::uint64_t>& digests) {
  return digests.empty() ? "" : hash_of(fmt::format("{:x} ", fmt::join(digests, " ")));
}

std::string Setup::digest() {
  std::vector<std::uint64_t> digests;
  for (Buffer* result : results()) digests.push_back(result->digest());
  return name_of_digests(digests);
}

Work Setup::work() const {
  const auto declared = [](double count) { return std::isfinite(count) && count > 0 ? count : 0; };
  return {declared(workload_.bytes), declared(workload_.items), declared(workload_.flops)};
}

std::vector<BufferRange> Setup::ranges() const {
  std::vector<BufferRange> ranges;
  ranges.reserve(buffers_.size());
  for (const Buffer& buffer : buffers_) ranges.push_back(buffer.range());
  return ranges;
}

bool Setup::has_memory(std::uint32_t kind) const {
  return std::ranges::any_of(buffers_, [&](const Buffer& buffer) { return buffer.kind() == kind; });
}

bool Setup::has_managed_memory() const {
  return has_memory(HARNESS_MEMORY_MANAGED) || has_memory(HARNESS_MEMORY_PREFETCHED);
}

bool Setup::prepare_may_block() const {
  return has_reset() || has_managed_memory() || has_memory(HARNESS_MEMORY_PINNED);
}

}  // namespace harness::worker
