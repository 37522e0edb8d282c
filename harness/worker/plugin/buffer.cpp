#include "worker/plugin/buffer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <string_view>

#include "base/hash.hpp"

namespace harness::worker {
namespace {

// A whole page, so that the data keeps its alignment.
constexpr std::ptrdiff_t kGuardBytes = 4096;
// Bytes from here on read as numbers near 1 in every float type, so adding one to another shows.
constexpr unsigned char kFirstGuardValue = 0x3A;

Pattern pattern_of(const harness_buffer_spec& spec) {
  const bool ranged = spec.fill == HARNESS_FILL_RANGE;
  Pattern pattern{.element_bytes = spec.element_bytes, .seed = hash_bits(spec.name)};
  if (!std::has_single_bit(spec.element_bytes) || spec.element_bytes > 8) return pattern;
  if (spec.element == HARNESS_ELEMENT_INTEGER && ranged) {
    pattern.kind = Pattern::Kind::integers;
    pattern.first = static_cast<std::uint64_t>(spec.low.integer);
    pattern.span = static_cast<std::uint64_t>(spec.high.integer) - pattern.first + 1;
  } else if (spec.element == HARNESS_ELEMENT_FLOAT || spec.element == HARNESS_ELEMENT_BFLOAT16) {
    pattern.kind =
        spec.element == HARNESS_ELEMENT_FLOAT ? Pattern::Kind::reals : Pattern::Kind::bfloats;
    pattern.low = ranged ? spec.low.real : -1;
    pattern.high = ranged ? spec.high.real : 1;
  }
  return pattern;
}

std::uint64_t infinity_of(const harness_buffer_spec& spec) {
  if (spec.element == HARNESS_ELEMENT_BFLOAT16) return 0x7F80;
  if (spec.element != HARNESS_ELEMENT_FLOAT) return 0;
  return spec.element_bytes == 2 ? 0x7C00 : spec.element_bytes == 4 ? 0x7F800000 : 0x7FFULL << 52;
}

}  // namespace

Buffer::Buffer(Memory& memory, const harness_buffer_spec& spec, const BufferRules& rules,
               std::size_t index)
    : harness_buffer{},
      memory_(memory),
      name_(spec.name),
      role_(spec.role),
      kind_(spec.memory),
      element_bytes_(std::max<std::size_t>(spec.element_bytes, 1)),
      unit_bytes_(1U << std::countr_zero(element_bytes_ | 8)),
      infinity_(infinity_of(spec)),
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
    if (rules.poisoned) fill(kPoison);
  } else if (spec.fill == HARNESS_FILL_GIVEN) {
    memory_.copy(data, spec.given, bytes_);
  } else {
    fill(pattern_.emplace(pattern_of(spec)));
  }
  if (role_ == HARNESS_ROLE_INOUT) remember();
  if (rules.salt != 0) reseed(rules.salt);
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

bool Buffer::settle() {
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

// Given values may be indices, offsets or in order. Moving them along by one keeps all of that
// true.
void Buffer::reseed(std::uint64_t salt) {
  if (role_ != HARNESS_ROLE_INPUT && role_ != HARNESS_ROLE_INOUT) return;
  if (start_) load(start_);
  if (salt == kNanSalt && infinity_ != 0) {
    fill(kOtherPoison);
  } else if (salt == kFlatSalt) {
    for (std::size_t done = element_bytes_; done < bytes_; done *= 2)
      memory_.copy(at(static_cast<std::ptrdiff_t>(done)), data, std::min(done, bytes_ - done));
  } else if (pattern_) {
    Pattern other = *pattern_;
    other.seed += salt * 0x2545F4914F6CDD1D;
    if (other.low == other.high) other.low = other.high == 0 ? -1 : other.high / 2;
    if (other.span == 1) {  // a constant integer, which may be an index or a size
      other.span = static_cast<std::int64_t>(other.first) > 0 ? other.first + 1 : 2;
      if (static_cast<std::int64_t>(other.first) > 0) other.first = 0;
    }
    fill(other);
  } else if (bytes_ > element_bytes_) {
    const Block before = save();
    memory_.copy(at(static_cast<std::ptrdiff_t>(element_bytes_)), before.get(),
                 bytes_ - element_bytes_);
    memory_.wait();
  }
  settle();
}

void Buffer::prepare(const Pattern* poison) {
  if (start_) {
    load(start_);
  } else if (poison != nullptr && role_ == HARNESS_ROLE_OUTPUT) {
    fill(*poison);
  } else if (rules_.guarded && role_ == HARNESS_ROLE_SCRATCH) {
    fill(kPoison);
  }
  forget_view();
  if (is_managed(kind_)) memory_.move_to_host(data, bytes_);
}

void Buffer::forget_view() {
  if (role_ != HARNESS_ROLE_INPUT) views[HARNESS_VIEW_CURRENT] = nullptr;
}

Census Buffer::census() {
  return memory_.census({data, meant_count() * element_bytes_, unit_bytes_, infinity_});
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

void Buffer::fill(const Pattern& pattern) {
  memory_.fill(data, bytes_, pattern);
  forget_view();
}

void Buffer::begin_launch() {
  if (kind_ == HARNESS_MEMORY_PREFETCHED) memory_.prefetch(data, bytes_);
}

const void* Buffer::view(std::uint32_t which, bool on_gpu) {
  if (views[which] != nullptr) return views[which];
  const void* source = which == HARNESS_VIEW_INITIAL && start_ ? start_.get() : data;
  if (on_gpu) {
    if (!copies_[which]) copies_[which] = allocate_on_host(std::max<std::size_t>(bytes_, 1));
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

BufferRange Buffer::range() const {
  return {name_, reinterpret_cast<std::intptr_t>(data), static_cast<std::int64_t>(bytes_),
          role_ == HARNESS_ROLE_SCRATCH && kind_ != HARNESS_MEMORY_DEVICE};
}

}  // namespace harness::worker
