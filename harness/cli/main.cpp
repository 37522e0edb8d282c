// The command line. Only this file knows CLI11, and only it exits.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/process/interrupt.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "result/mode.hpp"

namespace harness::cli {
namespace {

constexpr int kCannotBeDone = 2;

const CLI::Validator kSeconds(
    [](const std::string& text) {
      return std::strtod(text.c_str(), nullptr) > 0 ? "" : "must be a number of seconds above 0";
    },
    "");

// One value for each use of the option, so that what follows it is still an argument.
CLI::Option* add_list(CLI::App& command, const char* name, Words& words, const char* form,
                      const std::string& help) {
  return command.add_option(name, words, help)->type_name(form)->allow_extra_args(false);
}

void add_plugin_dirs(CLI::App& command, Words& folders) {
  add_list(command, "--plugin-dir", folders, "DIR", "Look for plugins here first");
}

void add_output(CLI::App& command, std::string& output, const char* form, const char* help) {
  command.add_option("-o,--output", output, help)->type_name(form);
}

void add_format(CLI::App& command, std::string& format, const Words& formats) {
  command.add_option("--format", format)->check(CLI::IsMember(formats))->capture_default_str();
}

void add_best(CLI::App& command, Words& best) {
  add_list(command, "--best", best, "PARAM,...",
           "Choose a winner over these, for each combination of the other parameters")
      ->delimiter(',');
}

void add_case_choice(CLI::App& command, Selection& selection) {
  add_list(command, "--set", selection.set, "PARAM=V,...",
           "Set parameters; several values make an axis");
  add_list(command, "-D,--define", selection.defines, "MACRO=V,...",
           "Define macros for a source file; several values make an axis");
  add_list(command, "-I", selection.include_dirs, "DIR", "Search here for a source file's headers");
  add_list(command, "-L", selection.library_dirs, "DIR", "Link and load its libraries from here");
  add_list(command, "-l", selection.libraries, "LIB", "Link it with this library");
  command
      .add_option("--reference", selection.reference, "FILE is a KernelBench solution to this task")
      ->type_name("TASK.py");
  command.add_option("--only", selection.only, "Run only this plugin's workloads")
      ->type_name("PLUGIN");
  command.add_option("--device", selection.device, "auto, cpu, gpu, all, or a GPU's number")
      ->capture_default_str();
}

void add_measuring(CLI::App& command, Selection& selection, SamplingOptions& sampling) {
  add_case_choice(command, selection);
  add_list(command, "--mode", selection.modes, "M,...",
           fmt::to_string(fmt::join(names_of(Mode{}), ", ")))
      ->delimiter(',');
  add_list(command, "--cache", selection.caches, "C,...", "cold or warm: L2 before each launch")
      ->delimiter(',');
  add_list(command, "--load", selection.loads, "L,...",
           "burst, or sustained until the card settles")
      ->delimiter(',');
  command.add_option("--timeout", selection.timeout_s, "The deadline for one run of one case")
      ->type_name("S")
      ->check(kSeconds);
  command.add_option("--runs", sampling.runs, "The fewest runs of each timed case")
      ->check(CLI::Range(4, 1000))
      ->capture_default_str();
  command.add_option("--budget", sampling.budget_s, "Seconds to spend on further runs")
      ->type_name("S")
      ->check(CLI::Range(0.0, 1e6).description(""));
}

void add_threshold(CLI::App& command, Judging& judging) {
  command.add_option("--threshold", judging.threshold, "The smallest change that matters")
      ->capture_default_str();
}

void add_judging(CLI::App& command, Judging& judging) {
  add_threshold(command, judging);
  add_list(command, "--allow", judging.allow, "WHAT,...",
           "Verdicts, or output_changed, that do not fail")
      ->delimiter(',');
  command.add_option("--fail-on", judging.fail_on, "Fail on this verdict too")
      ->check(CLI::IsMember({"inconclusive"}));
}

void add_running(CLI::App& command, RunOptions& options) {
  add_output(command, options.output, "FILE", "The result file; by default a new one in results/");
  add_measuring(command, options.selection, options.sampling);
  command
      .add_option("--precision", options.sampling.precision,
                  "The 95% interval that further runs aim for")
      ->capture_default_str();
  command
      .add_option("--baseline", options.selection.baseline,
                  "Show each case's speed against its twin with this value")
      ->type_name("PARAM=V");
  add_best(command, options.selection.best);
  command.add_option("--shard", options.shard, "Run the I-th of N shares, counted from 1")
      ->type_name("I/N");
  command
      .add_option("--label", options.label, "Words by which reports and histories name this result")
      ->type_name("TEXT");
  command.add_flag("--dry-run", options.dry_run,
                   "Validate and list the cases. It loads plugins, so their initialisers run; it "
                   "starts no command");
  command.add_flag("--resume", options.resume, "Run only what an unfinished job left");
}

// The keys of a config, for a command that has none.
std::vector<CLI::Option*> add_command_keys(CLI::App& command, Selection& selection) {
  return {
      command.add_option("--name", selection.name, "What the result calls the program"),
      command.add_option("--expect", selection.expect, "Fail unless the program's output matches")
          ->type_name("REGEX"),
      command
          .add_option("--range", selection.range, "Time only what is launched in this NVTX range")
          ->type_name("NAME"),
      command.add_option("--kernel", selection.kernel, "Time only the kernels whose names match")
          ->type_name("REGEX"),
      command.add_option("--watchdog", selection.watchdog_s, "Fail if a kernel runs longer")
          ->type_name("S")
          ->check(kSeconds)};
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "harness " HARNESS_VERSION);
    app_.require_subcommand(1);
    app_.footer(
        "`run` may be left out. Exit status: 0 all is well; 1 a case failed or regressed; 2 the "
        "job\n"
        "could not be done.\n\nExample:\n  harness configs/mtgp.json -o new.json && harness diff "
        "old.json new.json");
    add_measuring_commands();
    add_file_commands();
    add_other_commands();
  }

  int execute(Words words) {
    if (words.empty()) {
      std::fputs(app_.help().c_str(), stderr);
      return kCannotBeDone;
    }
    const bool named =
        !app_.get_subcommands([&](CLI::App* each) { return each->get_name() == words[0]; }).empty();
    if (!named && words[0] != "-h" && words[0] != "--help" && words[0] != "--version") {
      words.insert(words.begin(), "run");
    }
    if (words[0] == "record") take_program(words);
    std::ranges::reverse(words);  // as CLI11 takes them
    try {
      app_.parse(words);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kCannotBeDone;
    }
    return status_;
  }

 private:
  // CLI11 never sees these words, since it would read `[a,b]` as two.
  void take_program(Words& words) {
    const auto dashes = std::ranges::find(words, "--");
    if (dashes != words.end()) run_.selection.command.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
    if (run_.selection.command.empty() && !std::ranges::contains(words, "-h") &&
        !std::ranges::contains(words, "--help")) {
      throw JobError("record takes a program after --, as in: harness record -- ./app 1000");
    }
  }

  CLI::App& add_command(const char* name, const char* summary, const char* example,
                        std::function<int()> action) {
    CLI::App& command = *app_.add_subcommand(name, summary);
    command.footer(std::string("Example:\n  ") + example);
    command.callback([this, action = std::move(action)] { status_ = action(); });
    return command;
  }

  void add_measuring_commands() {
    CLI::App& run_command =
        add_command("run", "Run, check and time the cases of configs",
                    "harness run configs/mtgp.json --set blocks=32,64 -o mtgp.json",
                    [this] { return run(run_); });
    run_command
        .add_option("FILE", run_.selection.configs,
                    "Configs or the names of shipped ones, or .cu, .cpp, .py or .so files")
        ->required();
    add_running(run_command, run_);
    add_plugin_dirs(run_command, run_.selection.plugin_dirs);

    CLI::App& record_command =
        add_command("record", "Time or check the program after --, and each of its kernels",
                    "harness record -o old.json -- python3 train.py", [this] { return run(run_); });
    add_running(record_command, run_);
    add_command_keys(record_command, run_.selection);
    const auto once = [this] {
      run_.sampling = {.runs = 1, .precision = run_.sampling.precision, .budget_s = 0};
    };
    record_command
        .add_flag_callback("--once", once, "Run it only once: a first look, with no interval")
        ->excludes("--runs", "--budget", "--best");

    CLI::App& ab_command = add_command(
        "ab", "Run several builds or commands in turn, then diff each against the first",
        "harness ab softmax.cu git:HEAD .", [this] { return ab(ab_); });
    ab_command.add_option("FILE", ab_.selection.configs)->expected(1)->allow_extra_args(false);
    ab_command.add_option("SIDE", ab_.sides,
                          "Each a folder, git:REVISION, git:OLD..NEW or cuda:VERSION, the baseline "
                          "first; . is the working tree");
    CLI::Option* commands = add_list(ab_command, "--command", ab_.commands, "'PROGRAM ARG...'",
                                     "A side, in place of a file and sides");
    for (CLI::Option* key : add_command_keys(ab_command, ab_.selection)) key->needs(commands);
    add_output(ab_command, ab_.output, "DIR",
               "Write NAME.json for each side here; by default new files in results/");
    add_measuring(ab_command, ab_.selection, ab_.sampling);
    add_judging(ab_command, ab_.judging);
    add_format(ab_command, ab_.format, {"text", "markdown"});

    CLI::App& bisect_command =
        add_command("bisect", "Find the commit that made a case slower",
                    "harness bisect softmax.cu v1.2", [this] { return bisect(bisect_); });
    bisect_command.add_option("FILE", bisect_.selection.configs)
        ->required()
        ->expected(1)
        ->allow_extra_args(false);
    bisect_command.add_option("GOOD", bisect_.good, "A revision that was fast")->required();
    bisect_command.add_option("BAD", bisect_.bad, "A later one that is slow")
        ->capture_default_str();
    add_output(bisect_command, bisect_.output, "DIR",
               "Write the last pair's results here, as before.json and after.json");
    add_measuring(bisect_command, bisect_.selection, bisect_.sampling);
    add_judging(bisect_command, bisect_.judging);
    add_format(bisect_command, bisect_.format, {"text", "markdown", "json"});

    CLI::App& exec_command =
        add_command("exec", "Become the worker for one case, for cuda-gdb or ncu",
                    "cuda-gdb --args harness exec configs/mtgp.json --set variant=tuned",
                    [this] { return exec(exec_); });
    exec_command.add_option("FILE", exec_.configs)->required()->expected(1);
    add_case_choice(exec_command, exec_);
    add_plugin_dirs(exec_command, exec_.plugin_dirs);
  }

  void add_file_commands() {
    CLI::App& diff_command =
        add_command("diff", "Say what changed between two results",
                    "harness diff old.json new.json --threshold 2% --format markdown",
                    [this] { return diff_files(diff_); });
    diff_command.add_option("OLD", diff_.before, "A file, or a folder of files to pool as runs")
        ->required();
    diff_command.add_option("NEW", diff_.after, "The same")->required();
    add_format(diff_command, diff_.format, {"text", "markdown", "json", "html", "junit", "csv"});
    add_output(diff_command, diff_.output, "FILE", "Write here, not to stdout");
    add_judging(diff_command, diff_.judging);

    CLI::App& report_command = add_command("report", "Show results in another format",
                                           "harness report new.json --format html -o new.html",
                                           [this] { return report(report_); });
    report_command.add_option("RESULT", report_.results)->required();
    add_format(report_command, report_.format,
               {"text", "markdown", "html", "csv", "junit", "gbench"});
    add_output(report_command, report_.output, "FILE", "Write here, not to stdout");
    report_command
        .add_option("--baseline", report_.baseline,
                    "Show each case's speed against its twin with this value")
        ->type_name("PARAM=V");

    CLI::App& history_command =
        add_command("history", "Find the steps and the drift in a series of results",
                    "harness history nightly --format html -o nightly.html",
                    [this] { return history(history_); });
    history_command.add_option("RESULT", history_.results, "Files or folders")->required();
    add_format(history_command, history_.format, {"text", "markdown", "json", "html"});
    add_output(history_command, history_.output, "FILE", "Write here, not to stdout");
    add_threshold(history_command, history_.judging);

    add_best(report_command, report_.best);

    CLI::App& merge_command = add_command("merge", "Join the shards of one job",
                                          "harness merge shard-1.json shard-2.json -o all.json",
                                          [this] { return merge_files(words_, text_); });
    merge_command.add_option("RESULT", words_)->required();
    add_output(merge_command, text_, "FILE", "The joined result");
    merge_command.get_option("-o")->required();
  }

  void add_other_commands() {
    CLI::App& list_command = add_command(
        "list", "List the plugins, their parameters and their toolkits",
        "harness list --plugin-dir build --json", [this] { return list(words_, json_); });
    add_plugin_dirs(list_command, words_);
    list_command.add_flag("--json", json_, "Print JSON");

    add_plugin_dirs(
        add_command("doctor", "Say what is wrong with this machine's CUDA set-up",
                    "harness doctor --plugin-dir build", [this] { return doctor(words_); }),
        words_);

    add_command("new", "Write a plugin project that builds and passes as it is",
                "harness new saxpy", [this] { return new_project(text_); })
        .add_option("NAME", text_)
        ->required();
  }

  CLI::App app_{"Checks, times and compares CUDA workloads.", "harness"};
  int status_ = 0;
  RunOptions run_;
  AbOptions ab_;
  BisectOptions bisect_;
  Selection exec_;
  DiffFilesOptions diff_;
  ReportOptions report_;
  HistoryOptions history_;
  // For the commands with an argument or two.
  Words words_;
  std::string text_;
  bool json_ = false;
};

}  // namespace
}  // namespace harness::cli

int main(int argc, char** argv) {
  int status = harness::cli::kCannotBeDone;
  try {
    status = harness::cli::CommandLine().execute({argv + 1, argv + argc});
  } catch (const harness::Interrupted&) {
    std::fputs("harness: interrupted\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "harness: %s\n", harness::printable(error.what(), true).c_str());
  }
  // Ending by the signal lets a shell loop around the harness stop too.
  if (const int number = harness::interrupting_signal()) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
  return status;
}
