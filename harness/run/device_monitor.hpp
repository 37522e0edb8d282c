// The machine that a job runs on: its host, its driver and its devices.
#pragma once

#include <mutex>

#include "target/worker.hpp"

namespace harness {

class DeviceMonitor {
 public:
  // `choice` is auto, cpu, gpu, all or a number. The survey starts at once and runs meanwhile.
  explicit DeviceMonitor(std::string choice);

  // Waits for the survey. A driver that fails is in its `error`.
  const Survey& survey();

  // Throws JobError when the choice cannot be met.
  std::vector<Device> devices();

  Machine machine();

  // From any thread. Empty for the CPU, or without NVML.
  Reading read(const Device& device);

  // Lets the surveyor exit, while the last workers do.
  void dismiss();

  // From now on `dismiss` does nothing, so that several jobs can have readings.
  void keep_for_further_jobs() { kept_ = true; }

 private:
  std::string choice_;
  std::optional<Worker> surveyor_;
  std::optional<Survey> survey_;
  std::mutex mutex_;
  bool reading_works_ = true;
  bool kept_ = false;
};

// The devices that `choice` means, given what was found.
std::vector<Device> choose_devices(const std::string& choice, const Survey& survey);

// Makes `device` a worker's only GPU, so that a plugin's own threads use it too.
Variables visibility_of(const Device& device);

// Waits until no other run on this machine uses the GPU, and keeps it until the result is closed.
Descriptor lock_gpu(const Device& device, const std::function<void()>& on_waiting);

}  // namespace harness
