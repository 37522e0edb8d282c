#include "worker/plugin/buffer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>

#include "worker/plugin/values.hpp"

namespace harness::worker {
namespace {

// A whole page, so that the data keeps its alignment.
constexpr std::ptrdiff_t kGuardBytes = 4096;
// Bytes from here on read as numbers near 1 in every float type, so adding one to another shows.
constexpr unsigned char kFirstGuardValue = 0x3A;

}  // namespace

Buffer::Buffer(Memory& memory, const harness_buffer_spec& spec, const BufferRules& rules,
               std::size_t index, std::size_t twins)
    : harness_buffer{},
      memory_(memory),
      name_(spec.name),
      role_(spec.role),
      kind_(spec.memory),
      element_bytes_(std::max<std::size_t>(spec.element_bytes, 1)),
      unit_bytes_(1U << std::countr_zero(element_bytes_ | 8)),
      real_(real_type_of(spec)),
      rules_(rules),
      guard_bytes_(rules.guarded ? kGuardBytes : 0),
      guard_value_(kFirstGuardValue + index % 7) {
  if (__builtin_mul_overflow(spec.count, spec.element_bytes, &bytes_) || bytes_ >> 62 != 0) {
    throw Failure{Fault::no_memory, fmt::format("the buffer '{}' of {} elements fits in no memory",
                                                name_, spec.count)};
  }
  block_ = allocate(bytes_ + 2 * guard_bytes_);
  name = name_.c_str();
  data = static_cast<std::byte*>(block_.get()) + guard_bytes_;
  if (rules.guarded) {
    memory_.set(at(-guard_bytes_), guard_value_, guard_bytes_);
    memory_.set(at(static_cast<std::ptrdiff_t>(bytes_)), guard_value_, guard_bytes_);
  }
  if (role_ == HARNESS_ROLE_OUTPUT) return;
  if (role_ == HARNESS_ROLE_SCRATCH) {
    if (rules.poisoned) fill(poison());
  } else if (spec.fill == HARNESS_FILL_GIVEN) {
    memory_.copy(data, spec.given, bytes_);
    if (real_ != Real::none && rules.may_vary(name_)) {
      given_ = save();
      pattern_ = given_pattern(spec, given_.get());
    }
  } else {
    fill(pattern_.emplace(seeded_pattern(spec, twins)));
  }
  if (rules.salts.contains(name_)) set_values(rules.salts.at(name_));
  if (role_ == HARNESS_ROLE_INOUT) remember();
  memory_.wait();  // `given` may go, and the plugin may use another stream
}

Block Buffer::allocate(std::size_t bytes) {
  try {
    return allocate_block(memory_, std::max<std::size_t>(bytes, 1), kind_);
  } catch (Failure& failure) {
    failure.message = fmt::format("for the buffer '{}', {}", name_, failure.message);
    throw;
  }
}

void Buffer::remember() {
  if (!start_) start_ = allocate_spare(memory_, bytes_);
  memory_.copy(start_.get(), data, bytes_);
  views[HARNESS_VIEW_INITIAL] = nullptr;
}

bool Buffer::save_start_state() {
  views[HARNESS_VIEW_CURRENT] = views[HARNESS_VIEW_INITIAL] = nullptr;
  if (role_ == HARNESS_ROLE_INPUT) input_digest_ = digest();
  if (role_ == HARNESS_ROLE_INPUT || role_ == HARNESS_ROLE_OUTPUT) return false;
  const bool changed = has_changed();
  if (changed) remember();
  return changed;
}

bool Buffer::has_changed() {
  if (start_) return !is_as_at_start();
  return rules_.poisoned && memory_.census(units()).poisoned != bytes_ / unit_bytes_;
}

void Buffer::set_values(int salt) {
  if (!pattern_ || is_fixed) return;
  given_&& salt == 0 ? memory_.copy(start_data(), given_.get(), bytes_)
                     : memory_.fill(start_data(), bytes_, salted(*pattern_, salt));
}

void Buffer::refresh_views(bool on_gpu) {
  for (const std::uint32_t which : {HARNESS_VIEW_CURRENT, HARNESS_VIEW_INITIAL}) {
    if (std::exchange(views[which], nullptr) != nullptr) view(which, on_gpu);
  }
}

bool Buffer::can_vary() {
  if (!pattern_ || is_fixed) return false;
  const std::uint64_t after_set_up = memory_.digest(start_data(), bytes_);
  const auto digest_with = [&](int salt) {
    set_values(salt);
    return memory_.digest(start_data(), bytes_);
  };
  return digest_with(0) == after_set_up && digest_with(1) != after_set_up;
}

void Buffer::prepare(Prior prior) {
  // The rest of a partial output is never written, and its check may expect the poison there.
  if (prior == Prior::noise && first) prior = Prior::poison;
  if (start_) {
    load(start_);
  } else if (role_ == HARNESS_ROLE_SCRATCH) {
    if (rules_.guarded) fill(poison());
  } else if (role_ == HARNESS_ROLE_OUTPUT && prior != Prior::untouched) {
    fill(prior == Prior::poison ? poison() : prior == Prior::noise ? Pattern{} : kOtherPoison);
  }
  forget_view();
  if (is_managed(kind_)) memory_.move_to_host(data, bytes_);
}

void Buffer::forget_view() {
  if (role_ != HARNESS_ROLE_INPUT) views[HARNESS_VIEW_CURRENT] = nullptr;
}

Census Buffer::census() {
  return memory_.census({data, meant_count() * element_bytes_, unit_bytes_, real_, poison().seed});
}

Block Buffer::save() {
  Block saved = allocate_spare(memory_, bytes_);
  memory_.copy(saved.get(), data, bytes_);
  return saved;
}

void Buffer::load(const Block& saved) {
  memory_.copy(data, saved.get(), bytes_);
  forget_view();
}

void Buffer::fill(const Pattern& pattern, std::size_t begin, std::size_t end) {
  memory_.fill(at(static_cast<std::ptrdiff_t>(begin)), std::min(end, bytes_) - begin, pattern);
  forget_view();
}

void Buffer::begin_launch() {
  if (kind_ == HARNESS_MEMORY_PREFETCHED) memory_.prefetch(data, bytes_);
}

const void* Buffer::view(std::uint32_t which, bool on_gpu) {
  if (views[which] != nullptr) return views[which];
  const void* source = which == HARNESS_VIEW_INITIAL ? start_data() : data;
  if (on_gpu) {
    if (!copies_[which])
      copies_[which] = allocate_block(memory_, std::max<std::size_t>(bytes_, 1), kHostCopy);
    memory_.download(copies_[which].get(), source, bytes_);
    source = copies_[which].get();
  }
  __atomic_store_n(&views[which], source, __ATOMIC_RELEASE);
  return source;
}

void Buffer::verify_guards() {
  if (guard_bytes_ == 0) return;
  std::string band(kGuardBytes, '\0');
  const auto size = static_cast<std::ptrdiff_t>(bytes_);
  const auto element = static_cast<std::ptrdiff_t>(element_bytes_);
  for (const std::ptrdiff_t start : {size, -guard_bytes_}) {
    memory_.download(band.data(), at(start), band.size());
    const auto intact = static_cast<char>(guard_value_);
    const std::size_t nearest =
        start < 0 ? band.find_last_not_of(intact) : band.find_first_not_of(intact);
    if (nearest == std::string::npos) continue;
    const std::ptrdiff_t offset = start + static_cast<std::ptrdiff_t>(nearest);
    throw Failure{
        Fault::guard,
        fmt::format("the workload wrote {} of the buffer '{}', which has {} elements, at index {}",
                    start < 0 ? "before the start" : "past the end", name_, size / element,
                    (offset - (start < 0 ? element - 1 : 0)) / element)};
  }
}

void Buffer::verify_unchanged() {
  if (role_ != HARNESS_ROLE_INPUT || digest() == input_digest_) return;
  throw Failure{Fault::input_changed,
                fmt::format("the workload changed '{}', which it declared as an input", name_)};
}

std::size_t Buffer::allocated_bytes() const {
  const auto size = [](const Block& block, std::size_t bytes) {
    return block && block.get_deleter().kind != HARNESS_MEMORY_PINNED ? bytes : 0;
  };
  return size(block_, bytes_ + 2 * guard_bytes_) + size(start_, bytes_) + size(given_, bytes_);
}

BufferRange Buffer::range() const {
  return {name_, reinterpret_cast<std::intptr_t>(data), static_cast<std::int64_t>(bytes_),
          role_ == HARNESS_ROLE_SCRATCH && kind_ != HARNESS_MEMORY_DEVICE};
}

}  // namespace harness::worker
