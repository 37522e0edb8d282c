// The modes that run under compute-sanitizer or Valgrind. Clean needs proof that it ran the case.
//
// A sanitizer takes long to start, so a batch shares one. Its report does not say which case a
// record belongs to, so a batch whose report is not empty is split until each record has its case.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/disk.hpp"
#include "base/error.hpp"
#include "base/process/scratch.hpp"
#include "base/process/tool.hpp"
#include "cuda/sanitizer/findings.hpp"
#include "cuda/sanitizer/tool.hpp"
#include "diagnose/codes.hpp"
#include "diagnose/failure.hpp"
#include "diagnose/notes.hpp"
#include "result/kernel_name.hpp"
#include "run/modes/modes.hpp"
#include "run/rerun.hpp"

namespace harness {
namespace {

// Bounds what a kill can lose, and the cost of splitting.
constexpr std::size_t kCasesPerStart = 200;
constexpr double kReportDeadlineS = 60;
constexpr std::size_t kReportLimitBytes = std::size_t{1} << 30;
constexpr std::string_view kOwnFailure = "Sanitizer";

// One start of the sanitizer.
struct Attempt {
  std::optional<Ready> ready;
  std::vector<Outcome> outcomes;    // of the cases that finished, in order
  std::vector<std::string> unseen;  // for each, a buffer whose reads initcheck cannot follow
  std::optional<Failure> failure;   // of the case after those
  std::vector<BufferRange> buffers;
  Report report;
  std::string complaint;  // a record of the sanitizer's own failure
  std::string words;      // the end of what the sanitizer and the worker printed
};

// compute-sanitizer gives host code as offsets, in functions that the plugin's own were inlined
// into.
void add_source_lines(std::vector<Record>& entries, const Target& target) {
  std::vector<Finding*> findings;
  std::vector<std::string> stacks;
  for (Record& entry : entries) {
    if (entry.plugin_offsets.empty()) continue;
    findings.push_back(&entry.finding);
    stacks.push_back(entry.plugin_offsets);
  }
  if (stacks.empty()) return;
  const std::vector<SourceLine> lines = target.source_lines(stacks);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].file.empty()) continue;
    findings[i]->function = stable_name(lines[i].function);
    findings[i]->file = lines[i].file;
    findings[i]->line = lines[i].line;
    findings[i]->offset.clear();
  }
}

// Valgrind leaves a report for each process of a command.
Report reports_in(const std::filesystem::path& folder, DeviceKind kind, const std::string& plugin) {
  std::optional<Report> all;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    Report one = parse_report(kind, read_file(file, kReportLimitBytes, "checker's report"), plugin);
    if (all) one.records.insert(one.records.end(), all->records.begin(), all->records.end());
    one.whole = one.whole && (!all || all->whole);
    all = std::move(one);
  }
  return all.value_or(Report{});
}

// A command need not check its launches, and a kernel that never ran has not been checked.
std::optional<Failure> silent_launch_in(const Report& report) {
  std::optional<Failure> silent;
  for (const Record& entry : report.records) {
    const Finding& call = entry.finding;
    if (call.kind != kApiError) continue;
    if (call.function.ends_with("LastError")) silent.reset();
    if (silent || !call.function.contains("cudaLaunch")) continue;
    silent = Failure{.message = fmt::format("{} gave {}, and the program never asked for the error",
                                            call.function, call.message),
                     .phase = Phase::command};
  }
  return silent;
}

class SanitizerRun {
 public:
  explicit SanitizerRun(const DeviceJob& job)
      : job_(job),
        kind_(job.device.kind),
        name_(sanitizer_name(kind_)),
        path_(find_sanitizer(kind_)) {
    if (path_.empty()) return;
    version_ = version_in(run_tool({path_, "--version"}, {}, {}, 10).output);
    job.observer.on_sanitizer({name_, version_});
  }

  void run(const Batch& batch) {
    const Mode mode = batch[0]->spec().mode;
    if (!can_sanitize(kind_, mode)) {
      return end_all(batch, diagnose("skipped", fmt::format("{} needs a GPU", name_of(mode))));
    }
    if (path_.empty()) {
      return end_all(
          batch,
          diagnose(
              "checker_missing", name_ + " is not on PATH or in the toolkit",
              kind_ == DeviceKind::gpu
                  ? "Install it (cuda-sanitizer-api on conda-forge), or put its folder on PATH."
                  : "Install the valgrind package."));
    }
    for (auto next = batch.begin(); next != batch.end();) {
      const auto count = std::min<std::ptrdiff_t>(
          (*next)->target().traits().one_case_per_process ? 1 : kCasesPerStart, batch.end() - next);
      next += static_cast<std::ptrdiff_t>(run_batch({next, next + count}));
    }
  }

 private:
  Attempt attempt(const Batch& batch) const {
    const Scratch scratch;
    const std::filesystem::path report = scratch.path() / "report.xml";
    const TargetTraits traits = batch[0]->target().traits();
    std::vector<std::string> wrapper =
        sanitizer_options(kind_, batch[0]->spec().mode, report, !traits.runs_in_our_worker);
    wrapper.insert(wrapper.begin(), path_);
    // Extension modules bring C++ libraries of their own, whose `delete` Valgrind takes for `free`.
    if (traits.interpreted && kind_ == DeviceKind::cpu)
      wrapper.emplace_back("--show-mismatched-frees=no");
    job_.observer.on_start(*batch[0]);
    const auto worker = job_.start(*batch[0], wrapper);

    Attempt made;
    const Answer<Ready> started = worker->await_ready(start_deadline_s(*batch[0]));
    if (started) made.ready = *started;
    made.failure = failure_of(started);
    for (const CaseRecord* record : batch) {
      if (made.failure || (!traits.one_case_per_process && made.ready->tool != name_)) break;
      job_.observer.on_start(*record);
      Answer<Outcome> answer =
          worker->run(record->request(Step::once), record->spec().deadline_s());
      made.failure = failure_of(answer);
      if (made.failure) break;
      made.outcomes.push_back(std::move(*answer));
      const std::vector<BufferRange> buffers = worker->buffers();
      const auto unseen = std::ranges::find_if(buffers, &BufferRange::unfilled_on_host);
      made.unseen.push_back(unseen == buffers.end() ? "" : unseen->name);
    }
    made.buffers = worker->buffers();
    worker->dismiss();
    const bool late = made.failure && made.failure->fault == Fault::deadline;
    made.words = (made.failure ? made.failure->output : "") +
                 worker->await_exit(late ? 2 : kReportDeadlineS);
    made.report = reports_in(scratch.path(), kind_, batch[0]->spec().info->path);
    if (traits.one_case_per_process) {
      made.ready = worker->await_ready(0).value_or(Ready{});
      // Its records prove as much, where the program ended too abruptly to be seen.
      if (!made.report.records.empty()) made.ready->tool = name_;
    }
    if (!traits.runs_in_our_worker && !made.failure) {
      made.failure = silent_launch_in(made.report);
      if (made.failure) made.outcomes.clear();
    }
    std::erase_if(made.report.records, [&](const Record& entry) {
      if (entry.finding.kind != kOwnFailure) return false;
      made.complaint += entry.finding.message + " ";
      return true;
    });
    if (traits.interpreted) {
      std::erase_if(made.report.records,
                    [](const Record& entry) { return entry.finding.kind == kLeak; });
    }
    add_source_lines(made.report.records, batch[0]->target());
    return made;
  }

  // Closes the first cases of `batch`, at least one, and returns how many.
  std::size_t run_batch(const Batch& batch) {
    const Attempt made = attempt(batch);
    if (const auto refusal = diagnose_refusal(made.complaint)) {
      end_all(batch, *refusal);
      return batch.size();
    }
    if (!made.ready || made.ready->tool != name_) {
      end_all(batch, not_checked(made, !batch[0]->target().traits().runs_in_our_worker
                                           ? "checked nothing in the program"
                                       : made.ready ? "ran the worker without checking it"
                                                    : "did not run the workload"));
      return batch.size();
    }
    const std::size_t reached = made.outcomes.size() + (made.failure ? 1 : 0);
    if (reached == 1) {
      conclude_alone(*batch[0], made);
    } else if (!made.failure && made.report.whole && made.report.records.empty() &&
               made.complaint.empty()) {
      for (std::size_t i = 0; i < reached; ++i) accept(*batch[i], i, made);
    } else {
      split({batch.begin(), batch.begin() + static_cast<std::ptrdiff_t>(reached)}, made);
    }
    return reached;
  }

  void run_whole_batch(Batch batch) {
    while (!batch.empty()) {
      batch.erase(batch.begin(), batch.begin() + static_cast<std::ptrdiff_t>(run_batch(batch)));
    }
  }

  void split(const Batch& batch, const Attempt& together) {
    const auto cut = batch.begin() + static_cast<std::ptrdiff_t>(
                                         together.failure ? batch.size() - 1 : batch.size() / 2);
    run_whole_batch({batch.begin(), cut});
    run_whole_batch({cut, batch.end()});

    // A failure or a finding that shows only after other cases must not be lost.
    if (together.failure) keep_failure(batch, *together.failure);
    std::vector<Finding> unexplained = findings_beyond(batch, together);
    if (unexplained.empty()) return;
    // They belong to the last case of the shortest run of cases that shows any.
    std::size_t low = 1;
    std::size_t high = batch.size();
    while (high - low > 1) {
      const std::size_t middle = (low + high) / 2;
      const Batch part(batch.begin(), batch.begin() + static_cast<std::ptrdiff_t>(middle));
      (findings_beyond(batch, attempt(part)).empty() ? low : high) = middle;
    }
    CaseRecord& last = *batch[high - 1];
    last.close([&](Case& result) {
      unexplained.insert(unexplained.end(), result.findings.begin(), result.findings.end());
      add_findings(result, unexplained);
      result.diagnoses.push_back(order_dependent());
    });
    job_.observer.on_news(last, {});
  }

  // The findings of a start that none of the cases, which are closed by now, has or suppresses.
  std::vector<Finding> findings_beyond(const Batch& batch, const Attempt& made) const {
    std::vector<Suppression> rules;
    std::vector<Finding> known;
    std::set<const Settings*> seen;
    for (const CaseRecord* record : batch) {
      const Case result = record->result(job_.context_of(record->spec()));
      known.insert(known.end(), result.findings.begin(), result.findings.end());
      const Settings& settings = *record->spec().settings;
      if (seen.insert(&settings).second)
        rules.insert(rules.end(), settings.suppress.begin(), settings.suppress.end());
    }
    std::vector<Finding> found =
        group_records(made.report.records, made.buffers, rules, made.failure.has_value()).findings;
    std::erase_if(found, [&](const Finding& finding) {
      return std::ranges::any_of(known, [&](const Finding& each) {
        return each.kind == finding.kind && place_of(each) == place_of(finding);
      });
    });
    return found;
  }

  // The last of `batch` failed after the others, and has since been run alone.
  void keep_failure(const Batch& batch, const Failure& failure) const {
    CaseRecord& record = *batch.back();
    if (is_failure(record.result(job_.context_of(record.spec())).status)) return;
    fail_after_others(job_, record, failure, std::span(batch).first(batch.size() - 1),
                      [&](std::span<CaseRecord* const> others) {
                        Batch again(others.begin(), others.end());
                        again.push_back(&record);
                        return attempt(again).failure;
                      });
  }

  void accept(CaseRecord& record, std::size_t index, const Attempt& made) const {
    record.add(Step::once, made.outcomes[index], *made.ready);
    record.close([&](Case& result) { note_unseen_buffer(result, made.unseen[index]); });
    job_.observer.on_news(record, made.outcomes[index].libraries);
  }

  // compute-sanitizer follows only device memory.
  void note_unseen_buffer(Case& result, const std::string& buffer) const {
    if (buffer.empty() || kind_ != DeviceKind::gpu || result.mode != Mode::initcheck ||
        result.status != Status::ok)
      return;
    conclude(result,
             diagnose("checker_blind",
                      fmt::format(
                          "initcheck cannot see reads of '{}', which is pinned or managed memory",
                          buffer)));
  }

  void conclude_alone(CaseRecord& record, const Attempt& made) const {
    if (made.failure) {
      record.fail(*made.failure, job_.context_of(record.spec()));
    } else {
      record.add(Step::once, made.outcomes[0], *made.ready);
    }
    // A command may carry on after a bad access has spoiled its context, and can then free nothing.
    const bool spoiled = kind_ == DeviceKind::gpu &&
                         std::ranges::any_of(made.report.records, [](const Record& entry) {
                           return entry.finding.kind.starts_with("invalid_") ||
                                  entry.finding.kind.starts_with("misaligned_");
                         });
    Findings found =
        group_records(made.report.records, made.buffers, record.spec().settings->suppress,
                      made.failure || (!record.target().traits().runs_in_our_worker && spoiled));
    const bool cut_off = !made.report.whole || made.report.records.size() >= kRecordLimit;
    record.close([&](Case& result) {
      if (result.status == Status::skipped) return;
      result.handled_api_errors = std::move(found.handled_api_errors);
      result.suppressed = found.suppressed;
      if (!found.findings.empty()) {
        add_findings(result, found.findings);
        if (cut_off) {
          result.diagnoses.push_back(
              diagnose("report_cut_off", "the checker's report ends early, so there may be more"));
        }
      } else if (!made.complaint.empty()) {
        conclude(result, not_checked(made, "could not follow the workload"));
      } else if (cut_off && !made.failure) {
        conclude(result, not_checked(made, "left no whole report"));
      } else if (!made.failure) {
        note_unseen_buffer(result, made.unseen[0]);
      }
    });
    job_.observer.on_news(record,
                          made.failure ? std::vector<Library>{} : made.outcomes[0].libraries);
  }

  // Findings outrank whatever else the case ended with. A CUDA error after one only follows from
  // it.
  static void add_findings(Case& result, const std::vector<Finding>& findings) {
    if (result.status == Status::error) {
      std::erase_if(result.diagnoses,
                    [](const Diagnosis& each) { return each.code != "exception"; });
      result.output.clear();
    }
    const std::vector<Diagnosis> diagnoses = explain(findings);
    conclude(result, diagnoses[0]);
    result.diagnoses.insert(result.diagnoses.end(), diagnoses.begin() + 1, diagnoses.end());
    result.findings = findings;
  }

  Diagnosis not_checked(const Attempt& made, const char* what) const {
    std::string words = made.complaint + made.words;
    if (made.failure && made.failure->fault != Fault::exited) {
      words += explain(*made.failure, {}).message;
    }
    return diagnose("checker_failed", fmt::format("{} (version {}) {}. It said: {}", path_.string(),
                                                  version_.empty() ? "unknown" : version_, what,
                                                  words.empty() ? "nothing" : words));
  }

  void end_all(const Batch& batch, const Diagnosis& cause) const {
    for (CaseRecord* record : batch) job_.end(*record, cause);
  }

  const DeviceJob& job_;
  DeviceKind kind_;
  std::string name_;
  std::filesystem::path path_;
  std::string version_;
};

}  // namespace

void run_sanitizers(const DeviceJob& job, const Records& records) {
  if (records.empty()) return;
  SanitizerRun sanitizer(job);
  for (const Batch& batch : batches_of(records)) sanitizer.run(batch);
}

}  // namespace harness
