#include "run/device_monitor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "base/error.hpp"
#include "base/process/interrupt.hpp"
#include "base/threads.hpp"
#include "base/variables.hpp"
#include "config/suggest.hpp"
#include "diagnose/failure.hpp"
#include "result/conditions.hpp"

namespace harness {
namespace {

bool is_number(const std::string& text) {
  return !text.empty() && text.size() < 6 &&
         text.find_first_not_of("0123456789") == std::string::npos;
}

// The value of `KEY=value` or `key : value`.
std::string setting_in(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const std::size_t start = line.find_first_not_of("\t :=\"", key.size());
    if (!line.starts_with(key) || start == std::string::npos) continue;
    return line.substr(start, line.find('"', start) - start);
  }
  return {};
}

Host this_host() {
  utsname system{};
  uname(&system);
  return {system.nodename,
          fmt::format("{}, Linux {}", setting_in("/etc/os-release", "PRETTY_NAME"), system.release),
          setting_in("/proc/cpuinfo", "model name"), usable_cores()};
}

Device this_cpu(std::string note) {
  const Host host = this_host();
  Device cpu;
  cpu.name = host.cpu.empty() ? "CPU" : host.cpu;
  cpu.processors = host.cores;
  cpu.note = std::move(note);
  return cpu;
}

}  // namespace

DeviceMonitor::DeviceMonitor(std::string choice) : choice_(std::move(choice)) {
  const std::vector<std::string> words{"auto", "cpu", "gpu", "all"};
  if (!is_number(choice_) && !std::ranges::contains(words, choice_)) {
    throw JobError("--device: '{}' is not a device or a GPU's number; {}", choice_,
                   suggest(choice_, words));
  }
  if (choice_ == "cpu") {
    survey_.emplace();
  } else {
    surveyor_.emplace(std::vector<std::string>{"survey"});
  }
}

const Survey& DeviceMonitor::survey() {
  if (survey_) return *survey_;
  Answer<Survey> answer = surveyor_->await<Survey>(kStartDeadlineS);
  if (!answer) {
    throw JobError("the search for GPUs failed: {}\n{}",
                   explain(answer.error(), {.deadline_s = kStartDeadlineS}).message,
                   answer.error().output);
  }
  return survey_.emplace(std::move(*answer));
}

std::vector<Device> DeviceMonitor::devices() { return choose_devices(choice_, survey()); }

Machine DeviceMonitor::machine() {
  return {this_host(),
          survey().driver,
          {},
          recorded(variables_of_process()),
          std::filesystem::path(survey().cupti).filename()};
}

Reading DeviceMonitor::read(const Device& device) {
  const std::lock_guard lock(mutex_);
  if (!surveyor_ || device.kind == DeviceKind::cpu || !reading_works_) return {};
  surveyor_->process().send_line(device.uuid);
  const Answer<Reading> answer = surveyor_->await<Reading>(10);
  reading_works_ = answer.has_value();
  return answer.value_or(Reading{});
}

void DeviceMonitor::dismiss() {
  if (surveyor_ && !kept_) surveyor_->dismiss();
}

std::vector<Device> choose_devices(const std::string& choice, const Survey& survey) {
  if (choice == "cpu") return {this_cpu("")};
  if (!survey.has_driver) {
    if (choice == "auto") return {this_cpu("this machine has no NVIDIA driver")};
    throw JobError(
        "--device {}: this machine has no NVIDIA driver. --device cpu runs the CPU forms", choice);
  }
  if (survey.gpus.empty() || !survey.error.empty()) {
    throw JobError(
        "an NVIDIA driver is installed, but no GPU can be used: {}\n`harness doctor` says more, "
        "and "
        "--device cpu runs the CPU forms",
        survey.error.empty() ? "it shows none" : survey.error);
  }
  if (choice == "all") return survey.gpus;
  if (is_number(choice)) {
    if (std::stoul(choice) < survey.gpus.size()) return {survey.gpus[std::stoul(choice)]};
    throw JobError("--device {}: the visible GPUs are numbered 0 to {}", choice,
                   survey.gpus.size() - 1);
  }
  return {*std::min_element(
      survey.gpus.begin(), survey.gpus.end(),
      [](const Device& a, const Device& b) { return !a.watchdog && b.watchdog; })};
}

Variables visibility_of(const Device& device) {
  if (device.kind == DeviceKind::cpu) return {};
  // The user's own entry, since it may name a MIG instance.
  std::istringstream entries(variable("CUDA_VISIBLE_DEVICES"));
  std::string entry;
  for (int i = 0; i <= device.index; ++i) std::getline(entries, entry, ',');
  return {{"CUDA_VISIBLE_DEVICES", entries ? entry : std::to_string(device.index)}};
}

Descriptor lock_gpu(const Device& device, const std::function<void()>& on_waiting) {
  if (device.kind == DeviceKind::cpu) return Descriptor();
  // Not TMPDIR, which differs between users. Linux refuses O_CREAT on another user's file here.
  const std::string path = fmt::format("/tmp/harness-{}.lock", device.uuid);
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  Descriptor lock(open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0444));
  if (lock) {
    fchmod(lock.get(), 0444);
  } else {
    lock = Descriptor(open(path.c_str(), kFlags));
  }
  if (!lock) throw JobError("cannot open the GPU's lock {}: {}", path, std::strerror(errno));
  for (bool told = false; flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
       told = true) {
    if (!told) on_waiting();
    pollfd interrupt{interrupt_fd(), POLLIN, 0};
    if (poll(&interrupt, 1, 50) > 0) throw Interrupted{};
  }
  return lock;
}

}  // namespace harness
