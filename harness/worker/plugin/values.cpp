#include "worker/plugin/values.hpp"

#include <bit>
#include <cmath>
#include <string>

#include "base/hash.hpp"
#include "protocol/verification.hpp"

namespace harness::worker {

Real real_type_of(const harness_buffer_spec& spec) {
  if (spec.element == HARNESS_ELEMENT_BFLOAT16) return Real::bfloat16;
  if (spec.element == HARNESS_ELEMENT_FP8_E4M3) return Real::fp8_e4m3;
  if (spec.element == HARNESS_ELEMENT_FP8_E5M2) return Real::fp8_e5m2;
  if (spec.element != HARNESS_ELEMENT_FLOAT) return Real::none;
  const std::uint64_t bytes = spec.element_bytes;
  return bytes == 2   ? Real::float16
         : bytes == 4 ? Real::float32
         : bytes == 8 ? Real::float64
                      : Real::none;
}

Pattern seeded_pattern(const harness_buffer_spec& spec, std::size_t twins) {
  const bool ranged = spec.fill == HARNESS_FILL_RANGE;
  Pattern pattern{.element_bytes = spec.element_bytes,
                  .real = real_type_of(spec),
                  .seed = hash_bits(spec.name + std::string(twins, '\n'))};
  if (!std::has_single_bit(spec.element_bytes) || spec.element_bytes > 8) return pattern;
  if (spec.element == HARNESS_ELEMENT_INTEGER && ranged) {
    pattern.kind = Pattern::Kind::integers;
    pattern.first = static_cast<std::uint64_t>(spec.low.integer);
    pattern.span = static_cast<std::uint64_t>(spec.high.integer) - pattern.first + 1;
  } else if (pattern.real != Real::none) {
    pattern.kind = Pattern::Kind::reals;
    pattern.low = ranged ? spec.low.real : -1;
    pattern.high = ranged ? spec.high.real : 1;
  }
  return pattern;
}

Pattern given_pattern(const harness_buffer_spec& spec, const void* source) {
  return {.kind = Pattern::Kind::scaled,
          .element_bytes = spec.element_bytes,
          .real = real_type_of(spec),
          .source = source};
}

Pattern salted(Pattern pattern, int salt) {
  if (salt == 0) return pattern;
  if (salt == kNanSalt && pattern.real != Real::none) return kFp8Poison;  // a NaN in every type
  pattern.seed += static_cast<std::uint64_t>(salt) * 0x2545F4914F6CDD1D;
  if (pattern.low == pattern.high && std::isfinite(pattern.high)) pattern.low = pattern.high / 2;
  pattern.factor = std::pow(0.75, std::ceil(salt / 2.0));
  pattern.shift = salt % 2 == 0 ? 1 : 0;
  return pattern;
}

}  // namespace harness::worker
