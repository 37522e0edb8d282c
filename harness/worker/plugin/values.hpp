// The values that an input is filled with: its true ones, and others that its author would accept.
#pragma once

#include <optional>

#include "worker/kernels/contents.hpp"

namespace harness::worker {

Real real_type_of(const harness_buffer_spec& spec);

// For a buffer whose values are not given. `twins` is how many earlier buffers have its name.
Pattern seeded_pattern(const harness_buffer_spec& spec, std::size_t twins);

// For given reals, of which `source` is a copy in the device's memory.
Pattern given_pattern(const harness_buffer_spec& spec, const void* source);

// A salt above 0 chooses other values. Seeded ones are drawn again from their range, and a real
// constant from between its half and itself. Given reals are scaled down, which keeps their signs,
// zeros and order; an even salt also moves them along by one, for an answer that ignores scale.
// Integer constants and zeros stay as they are. `kNanSalt` makes every real a NaN.
Pattern salted(Pattern pattern, int salt);

}  // namespace harness::worker
