// Each command's options, as the command line gave them, and its function, which returns the exit
// status or throws JobError.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace harness::cli {

using Words = std::vector<std::string>;

// Which cases, from which plugins, on which device.
struct Selection {
  Words configs;
  Words modes;
  Words caches;
  Words loads;
  Words set;
  Words defines;
  Words include_dirs;
  Words library_dirs;
  Words libraries;
  Words best;
  Words plugin_dirs;
  std::string reference;
  std::string only;
  std::string baseline;
  std::string device = "auto";
  std::optional<double> timeout_s;
  // In place of configs.
  Words command;
  std::string name;
  std::string expect;
  std::string range;
  std::string kernel;
  std::optional<double> watchdog_s;
};

// How many runs each case gets.
struct SamplingOptions {
  int runs = 4;
  std::string precision = "0.5%";
  std::optional<double> budget_s;
};

// How a diff is judged.
struct Judging {
  std::string threshold = "1%";
  Words allow;
  std::string fail_on;
};

struct RunOptions {
  Selection selection;
  SamplingOptions sampling;
  std::string output;
  std::string shard;
  std::string label;
  bool dry_run = false;
  bool resume = false;
};
int run(const RunOptions& options);

struct AbOptions {
  Selection selection;
  SamplingOptions sampling;
  Judging judging;
  Words sides;
  Words commands;      // in place of a config and sides
  std::string output;  // a folder
  std::string format = "text";
};
int ab(const AbOptions& options);

struct BisectOptions {
  Selection selection;
  SamplingOptions sampling;
  Judging judging;
  std::string good;
  std::string bad = "HEAD";
  std::string output;  // a folder
  std::string format = "text";
};
int bisect(const BisectOptions& options);

struct DiffFilesOptions {
  std::string before;
  std::string after;
  Judging judging;
  std::string format = "text";
  std::string output;
};
int diff_files(const DiffFilesOptions& options);

struct ReportOptions {
  Words results;
  std::string format = "text";
  std::string output;
  std::string baseline;
  Words best;
};
int report(const ReportOptions& options);

struct HistoryOptions {
  Words results;
  Judging judging;
  std::string format = "text";
  std::string output;
};
int history(const HistoryOptions& options);

int exec(const Selection& selection);
int merge_files(const Words& shards, const std::string& output);
int list(const Words& plugin_dirs, bool as_json);
int doctor(const Words& plugin_dirs);
int new_project(const std::string& name);

}  // namespace harness::cli
