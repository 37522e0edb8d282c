#include "result/files/result_file.hpp"

#include <algorithm>
#include <fstream>

#include "base/disk.hpp"
#include "base/hash.hpp"
#include "result/fields.hpp"
#include "result/files/shallow.hpp"
#include "result/privacy.hpp"

namespace harness {
namespace {

// Release 0.2.0 stored a command with no scope, and with the last run's count of calls alone.
void add_scope(Case& result) {
  result.scope.emplace();
  for (Kernel& kernel : result.kernels)
    kernel.run_calls.assign(kernel.run_ns.size(), static_cast<double>(kernel.calls));
}

void validate(Case& result, const std::string& where) {
  if (!result.command.empty() && !result.scope) add_scope(result);
  if (result.status != Status::ok) result.timing.reset();
  if (!result.timing) return;
  if (!result.timing->runs.contains(result.timing->timer)) {
    throw JobError("{}.timing.runs has no runs of the shown timer", where);
  }
  const auto usable = [](const Run& run) {
    return !run.empty() && *std::min_element(run.begin(), run.end()) >= 0;
  };
  for (const auto& [timer, runs] : result.timing->runs) {
    if (runs.empty() || !std::ranges::all_of(runs, usable)) {
      throw JobError("{}.timing.runs.{} has no runs, an empty run or a negative time", where,
                     name_of(timer));
    }
  }
}

void validate_devices(const Result& result, const std::string& name) {
  for (std::size_t i = 0; i < result.cases.size(); ++i) {
    if (static_cast<std::size_t>(result.cases[i].device) >= result.environment.devices.size()) {
      throw JobError("{}: cases[{}].device is not in environment.devices", name, i);
    }
  }
}

void validate_version(const Json& document, const std::string& name) {
  if (!document.is_object() || !document.contains("schema_version")) {
    throw JobError(
        "{} is not a result file: it has no schema_version. diff, report and history also read the "
        "JSON of NVBench and Google Benchmark",
        name);
  }
  if (document["schema_version"] != kSchemaVersion) {
    throw JobError("{} has schema_version {}, and this harness reads {}; use a newer harness", name,
                   dump(document["schema_version"]).substr(0, 20), kSchemaVersion);
  }
}

// What a file that is not JSON is instead, where its first bytes say.
void refuse_other_formats(std::string_view text, const std::string& name) {
  using namespace std::string_view_literals;
  constexpr const char* kUtf16 = "is UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`";
  for (const auto& [start, what] :
       {std::pair{"\x1f\x8b"sv, "is compressed with gzip; unpack it with `gunzip`"},
        {"\x28\xb5\x2f\xfd"sv, "is compressed with zstd; unpack it with `unzstd`"},
        {"\3757zXZ"sv, "is compressed with xz; unpack it with `unxz`"},
        {"PK\3\4"sv, "is a zip archive; unpack it with `unzip`"},
        {"version https://git-lfs"sv, "is a Git LFS pointer; fetch it with `git lfs pull`"},
        {"\xff\xfe"sv, kUtf16},
        {"\xfe\xff"sv, kUtf16},
        {"{\0"sv, kUtf16},
        {"\0{"sv, kUtf16}}) {
    if (text.starts_with(start)) throw JobError("{} {}. A result is JSON in UTF-8", name, what);
  }
  if (text.empty()) throw JobError("{} is empty", name);
}

// The name by which later lines of a journal refer to a case.
std::string journal_name(const CaseId& id, int device) {
  return hash_of(stored_key_of(id, device));
}

Json head_of(const Result& result) {
  Json head{{"schema_version", kSchemaVersion}};
  head.update(encode(result));
  return head;
}

}  // namespace

Result parse_result(std::string_view text, const std::string& name) {
  refuse_other_formats(text, name);
  // Each case is converted and dropped as soon as it has been parsed, which keeps memory small.
  std::vector<Case> cases;
  std::optional<std::string> first_problem;
  bool in_cases = false;
  const auto take_case = [&](int depth, Json::parse_event_t event, Json& json) {
    using Event = Json::parse_event_t;
    if (depth > kMaxDepth) throw JobError("{} is nested deeper than {} levels", name, kMaxDepth);
    if (depth == 1 && event == Event::key) in_cases = json == "cases";
    if (!in_cases || depth != 2 || event != Event::object_end) return true;
    try {
      const std::string where = fmt::format("{}: cases[{}]", name, cases.size());
      validate(cases.emplace_back(decode<Case>(json, where)), where);
    } catch (const JobError& error) {  // reported later, unless the schema version explains it
      if (!first_problem) first_problem = error.what();
    }
    return false;
  };
  Json document;
  try {
    document = Json::parse(text, take_case);
  } catch (const Json::exception& error) {
    throw JobError("{} is not valid JSON: {:.300}", name, error.what());
  }
  validate_version(document, name);
  if (first_problem) throw JobError("{}", *first_problem);
  if (document.value("cases", Json()) != Json::array()) {
    throw JobError("{}: cases must be a list of objects", name);
  }
  auto result = decode<Result>(document, name + ": result");
  result.cases = std::move(cases);
  validate_devices(result, name);
  return result;
}

Result parse_journal(std::string_view text, const std::string& name) {
  refuse_other_formats(text, name);
  std::optional<Result> result;
  std::vector<Json> cases;
  std::unordered_map<std::string, std::size_t> places;  // by the stored case and device
  std::unordered_map<std::string, std::size_t> named;   // by the name that amendments use
  const std::string where = name + ": a case";
  // A last line with no line end is ignored: the job was killed while writing it.
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;
       text.remove_prefix(end + 1)) {
    Json line = parse_shallow(text.substr(0, end));
    if (!result || line.contains("schema_version")) {
      validate_version(line, name);
      result = decode<Result>(line, name + ": result");
    } else if (line.contains("amends")) {
      try {
        Json& amended = cases.at(named.at(dump(line["amends"])));
        amended = amended.patch(line["patch"]);
      } catch (const std::exception&) {
        throw JobError("{} is damaged: a line amends a case that the lines before it lack", name);
      }
    } else {
      const Case next = decode<Case>(line, where);
      const auto [place, added] = places.try_emplace(key_of(next, next.device), cases.size());
      if (added) cases.emplace_back();
      named[dump(line.value("name", Json()))] = place->second;
      cases[place->second] = std::move(line);
    }
  }
  if (!result) throw JobError("{} is empty: its run ended before it began", name);
  for (Json& each : cases) {
    validate(result->cases.emplace_back(decode<Case>(std::exchange(each, {}), where)), where);
  }
  result->complete = false;
  validate_devices(*result, name);
  return std::move(*result);
}

std::filesystem::path journal_path(const std::filesystem::path& result) {
  return result.string() + ".partial";
}

Result read_result(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!exists(path, ignored) && exists(journal_path(path), ignored)) {
    return read_result(journal_path(path));
  }
  const std::string text = read_file(path, kResultLimitBytes, "result file");
  return (path.extension() == ".partial" ? parse_journal : parse_result)(text, path.string());
}

std::optional<Result> result_in(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return std::nullopt;
  try {
    return read_result(path);
  } catch (const JobError&) {
    return std::nullopt;
  }
}

void require_no_journal_name(const std::filesystem::path& path) {
  if (path.extension() == ".partial") {
    throw JobError("cannot write {}: names that end in .partial are for journals", path.string());
  }
}

void require_place_for_result(const std::filesystem::path& path) {
  require_no_journal_name(path);
  std::error_code ignored;
  if (is_stream(path) || !is_regular_file(path, ignored) || is_empty(path)) return;
  // A file that begins as our results do is one, even if it is cut off.
  const std::string start =
      fmt::format("{{\n  \"schema_version\": {},\n  \"complete\"", kSchemaVersion);
  std::string own(start.size(), ' ');
  std::ifstream(path).read(own.data(), std::ssize(own));
  if (own == start || result_in(path)) return;
  throw JobError(
      "{} is not a result file, and would be overwritten; remove it, or choose another -o",
      path.string());
}

Latest latest_at(const std::filesystem::path& path, Result held) {
  Latest latest{std::move(held), {}};
  const std::filesystem::path journal = journal_path(path);
  std::error_code missing;
  if (!exists(path, missing) || file_size(journal, missing) == 0 || missing) return latest;
  Result unfinished = read_result(journal);
  if (unfinished.started < latest.result.started) return latest;
  return {std::move(unfinished),
          fmt::format("{0} was read in place of {1}: it is from a later job, which did not finish. "
                      "Finish that with --resume, or remove {0}.",
                      journal.string(), path.string())};
}

std::string journal_head(const Result& result) { return anonymous(dump(head_of(result))) + "\n"; }

std::string journal_line(const Case& result) {
  Json line = encode(result);
  line["name"] = journal_name(result, result.device);
  return anonymous(dump(line)) + "\n";
}

std::string JournalLines::next(const Case& result) {
  const std::string name = journal_name(result, result.device);
  std::string line = journal_line(result);
  const std::string last = std::exchange(last_[name], line);
  if (last.empty()) return line;
  return dump({{"amends", name}, {"patch", Json::diff(parse_shallow(last), parse_shallow(line))}}) +
         "\n";
}

std::string result_json(const Result& result) {
  return anonymous(with_cases(head_of(result), result.cases, encode<Case>));
}

}  // namespace harness
