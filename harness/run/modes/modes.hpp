// What runs each mode. result/mode.hpp has their names.
#pragma once

#include "run/device_job.hpp"

namespace harness {

// Each takes the open cases of one mode on one device, and has a file of its own.
void run_timing(const DeviceJob& job, const Records& records);
void run_sanitizers(const DeviceJob& job, const Records& records);
void run_profiles(const DeviceJob& job, const Records& records);
void run_code(const DeviceJob& job, const Records& records);
void run_counters(const DeviceJob& job, const Records& records);

using ModeRunner = void (*)(const DeviceJob&, const Records&);

// For each mode, in the enum's order, which is also the order in which they run on a device.
inline constexpr std::array<ModeRunner, kModes.size()> kModeRunners{
    run_timing,     run_sanitizers, run_sanitizers, run_sanitizers,
    run_sanitizers, run_profiles,   run_code,       run_counters};

}  // namespace harness
