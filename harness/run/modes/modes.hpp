// What runs each mode. result/mode.hpp has their names.
#pragma once

#include "run/device_job.hpp"

namespace harness {

// Each takes the open cases of its modes on one device, and has a file of its own.
void run_timing(const DeviceJob& job, const Records& records);
void run_sanitizers(const DeviceJob& job, const Records& records);
void run_profiles(const DeviceJob& job, const Records& records);
void run_code(const DeviceJob& job, const Records& records);
void run_counters(const DeviceJob& job, const Records& records);

struct ModeRunner {
  bool (*takes)(Mode);
  void (*run)(const DeviceJob&, const Records&);
};

// In the order in which they run on a device.
inline constexpr std::array kModeRunners{
    ModeRunner{[](Mode mode) { return mode == Mode::timing; }, run_timing},
    ModeRunner{is_sanitizer, run_sanitizers},
    ModeRunner{[](Mode mode) { return mode == Mode::profile; }, run_profiles},
    ModeRunner{[](Mode mode) { return mode == Mode::code; }, run_code},
    ModeRunner{[](Mode mode) { return mode == Mode::counters; }, run_counters},
};

}  // namespace harness
