#include "protocol/messages.hpp"

#include "result/fields.hpp"

namespace harness {

void fields(auto& visit, ParamInfo& it) {
  visit("name", it.name);
  visit("type", it.type);
  visit("default", it.preset, Field::required);
  visit("min", it.min);
  visit("max", it.max);
  visit("choices", it.choices);
  visit("file", it.is_file);
  visit("help", it.help);
}

void fields(auto& visit, PluginInfo& it) {
  fields(visit, it.build);
  visit("path", it.path);
  visit("description", it.description);
  visit("params", it.params, Field::always_written);
}

void fields(auto& visit, RefusedLaunch& it) {
  visit("kernel", it.kernel);
  visit("grid", it.grid);
  visit("block", it.block);
  visit("shared_bytes", it.shared_bytes);
  visit("max_grid", it.max_grid);
  visit("max_block", it.max_block);
  visit("max_threads", it.max_threads);
  visit("max_shared_bytes", it.max_shared_bytes);
}

void fields(auto& visit, Failure& it) {
  visit("fault", it.fault);
  visit("message", it.message);
  visit("signal", it.signal);
  visit("backtrace", it.backtrace);
  visit("launch", it.launch);
  visit("kernel", it.kernel);
  visit("kernel_ns", it.kernel_ns);
  visit("leaked_bytes", it.leaked_bytes);
  visit("after_right_launches", it.after_right_launches);
  visit("thread", it.thread);
  visit("handled", it.handled);
}

void fields(auto& visit, Plan& it) {
  visit("launch_ns", it.launch_ns);
  visit("wall_only", it.wall_only);
  visit("escapes", it.escapes);
  visit("first_is_steady", it.first_is_steady);
  visit("one_queue", it.one_queue);
  visit("untraced", it.untraced);
  visit("operations", it.operations);
  visit("allowance_ns", it.allowance_ns);
  visit("shown", it.shown);
  visit("samples_wanted", it.samples_wanted);
}

void fields(auto& visit, LaunchCost& it) {
  visit("wall_ns", it.wall_ns);
  visit("host_ns", it.host_ns);
  visit("device_ns", it.device_ns);
}

void fields(auto& visit, LateChange& it) {
  visit("response", it.response);
  visit("salt", it.salt);
}

void fields(auto& visit, VerificationState& it) {
  visit("digest", it.digest);
  visit("launches", it.launches);
  visit("check_ns", it.check_ns);
  visit("first_cost", it.first_cost);
  visit("varies", it.varies);
  visit("opaque", it.opaque);
  visit("own_state", it.own_state);
  visit("poison_is_right", it.poison_is_right);
  visit("late_threads", it.late_threads);
  visit("in_place_from_fill", it.in_place_from_fill);
  visit("results_after_reset", it.results_after_reset);
  visit("scratch", it.scratch);
  visit("variable", it.variable);
  visit("followed", it.followed);
  visit("no_trials", it.no_trials);
  visit("no_new_values", it.no_new_values);
}

void fields(auto& visit, Request& it) {
  visit("step", it.step);
  visit("params", it.params);
  visit("cache", it.cache);
  visit("load", it.load);
  visit("poison", it.poison, Field::required);
  visit("second_launch", it.second_launch);
  visit("vary", it.vary);
  visit("watchdog_s", it.watchdog_s);
  visit("plan", it.plan);
  visit("state", it.state);
}

void fields(auto& visit, BufferRange& it) {
  visit("name", it.name);
  visit("address", it.address);
  visit("bytes", it.bytes);
  visit("unfilled_on_host", it.unfilled_on_host);
}

void fields(auto& visit, Verification& it) {
  visit("doubt", it.doubt);
  visit("metrics", it.metrics);
  visit("worst_error", it.worst_error);
}

void fields(auto& visit, Outcome& it) {
  visit("skipped", it.skipped);
  visit("verification", it.verification);
  visit("state", it.state);
  visit("work", it.work);
  visit("plan", it.plan);
  visit("samples", it.samples);
  visit("tick_ns", it.tick_ns);
  visit("series", it.series);
  visit("kernels", it.kernels);
  visit("kernel_ns", it.kernel_ns);
  visit("no_counters", it.no_counters);
  visit("startup", it.startup);
  visit("profile", it.profile);
  visit("libraries", it.libraries);
  visit("left_threads", it.left_threads);
  visit("needs_new_worker", it.needs_new_worker);
  visit("late_change", it.late_change);
  visit("handled_api_errors", it.handled_api_errors);
  visit("notes", it.notes);
  visit("peak_device_bytes", it.peak_device_bytes);
  visit("scope", it.scope);
}

void fields(auto& visit, Ready& it) {
  visit("tool", it.tool);
  visit("no_cupti", it.no_cupti);
}

void fields(auto& visit, Survey& it) {
  visit("has_driver", it.has_driver);
  visit("error", it.error);
  visit("driver", it.driver);
  visit("runtime", it.runtime);
  visit("gpus", it.gpus);
  visit("exclusive", it.exclusive);
  visit("cupti", it.cupti);
}

void fields(auto& visit, Reading& it) {
  visit("throttled", it.throttled);
  visit("processes", it.processes);
}

void fields(auto& visit, SourceLine& it) {
  visit("function", it.function);
  visit("file", it.file);
  visit("line", it.line);
}

void fields(auto& visit, Hello& it) { visit("pid", it.pid); }

void fields(auto& visit, Traced& it) {
  visit("outcome", it.outcome);
  visit("failure", it.failure);
}

namespace {

// A message is an object with one key, which names its alternative.
constexpr std::array<std::string_view, std::variant_size_v<Message>> kKinds{
    "hello", "phase",   "survey", "reading", "plugin",
    "ready", "buffers", "source", "outcome", "failure"};

template <std::size_t Index = 0>
Message message_in(const Json& json) {
  if constexpr (Index == kKinds.size()) {
    throw JobError("a worker's message is of no known kind");
  } else {
    const auto found = json.find(kKinds[Index]);
    if (found == json.end()) return message_in<Index + 1>(json);
    return decode<std::variant_alternative_t<Index, Message>>(*found, "a worker's message");
  }
}

}  // namespace

std::string to_line(const Message& message) {
  const Json content = std::visit([](const auto& held) { return encode(held); }, message);
  return dump(Json{{kKinds[message.index()], content}});
}
std::string to_line(const Request& request) { return dump(encode(request)); }
std::string to_line(const Traced& traced) { return dump(encode(traced)); }

Traced parse_traced(std::string_view line) {
  return decode<Traced>(Json::parse(line, nullptr, false), "a trace");
}

Message parse_message(std::string_view line) {
  Message message = message_in(Json::parse(line, nullptr, false));
  if (auto* outcome = std::get_if<Outcome>(&message)) {
    for (const auto& [timer, run] : outcome->samples) {
      if (run.empty()) throw JobError("a worker's message has no {} samples", name_of(timer));
    }
    std::erase_if(outcome->series, [](const auto& entry) { return entry.second.empty(); });
  }
  return message;
}

Request parse_request(std::string_view line) {
  return decode<Request>(Json::parse(line, nullptr, false), "a request");
}

std::string plugins_json(const std::vector<PluginInfo>& plugins) {
  return dump(Json{{"plugins", encode(plugins)}}, 2) + "\n";
}

}  // namespace harness
