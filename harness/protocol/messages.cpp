#include "protocol/messages.hpp"

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

#include "result/fields.hpp"

// Both ends of a channel are of one build, so most keys are simply their members' names.
#define VISIT_MEMBER(unused, it, member) visit(BOOST_PP_STRINGIZE(member), (it).member);
#define MEMBERS(Type, ...)                                                         \
  void fields(auto& visit, Type& it) {                                             \
    BOOST_PP_SEQ_FOR_EACH(VISIT_MEMBER, it, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__)) \
  }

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

MEMBERS(RefusedLaunch, kernel, grid, block, shared_bytes, max_grid, max_block, max_threads,
        max_shared_bytes)
MEMBERS(Failure, fault, message, signal, backtrace, launch, kernel, kernel_ns, leaked_bytes,
        after_right_launches, thread, handled)
MEMBERS(Plan, launch_ns, wall_only, escapes, first_is_steady, one_queue, untraced, operations,
        allowance_ns, shown, samples_wanted)
MEMBERS(LaunchCost, wall_ns, host_ns, device_ns)
MEMBERS(LateChange, response, salt)
MEMBERS(VerificationState, digest, launches, check_ns, all_checks_ns, all_setups_ns, first_cost,
        varies, opaque, own_state, poison_is_right, late_threads, in_place_from_fill,
        results_after_reset, scratch, variable, followed, no_trials, no_new_values)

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

MEMBERS(BufferRange, name, address, bytes, unfilled_on_host)
MEMBERS(Verification, doubt, metrics, worst_error)
MEMBERS(Outcome, skipped, verification, state, work, plan, samples, tick_ns, series, kernels,
        kernel_ns, no_counters, startup, profile, libraries, left_threads, needs_new_worker,
        late_change, handled_api_errors, notes, peak_device_bytes, scope)
MEMBERS(Ready, tool, no_cupti)
MEMBERS(Survey, has_driver, error, driver, runtime, gpus, exclusive, cupti)
MEMBERS(Reading, throttled, processes)
MEMBERS(SourceLine, function, file, line)
MEMBERS(Hello, pid)
MEMBERS(Traced, outcome, failure)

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
