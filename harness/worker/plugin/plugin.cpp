#include "worker/plugin/plugin.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "base/disk.hpp"
#include "base/hash.hpp"
#include "cuda/trace/libraries.hpp"
#include "protocol/messages.hpp"
#include "worker/plugin/binary.hpp"

namespace harness::worker {
namespace {

[[noreturn]] void refuse(std::string why) { throw Failure{Fault::load, std::move(why)}; }

std::string text_of(const char* text) { return text == nullptr ? "" : text; }

// dlerror begins with the path of the object that is at fault.
std::string explain_dlerror(const std::string& path, std::string error) {
  const auto has = [&](const char* words) { return error.contains(words); };
  const bool own = error.starts_with(path + ": ");
  if (own) error.erase(0, path.size() + 2);
  if (!own && has("cannot open shared object file")) {
    return fmt::format(
        "it needs the library {}, which is missing. Install that, or add its folder to "
        "LD_LIBRARY_PATH",
        error.substr(0, error.find(':')));
  }
  if (has("undefined symbol") || has("version `")) {
    return fmt::format(
        "it needs a symbol that its libraries here lack ({}). Link the library that has it, or "
        "rebuild the plugin on this machine",
        error);
  }
  return fmt::format(
      "it is not a shared object for this machine ({}). Build it with harness_add_plugin, or with "
      "-shared -Xcompiler -fPIC",
      error);
}

ParamInfo describe(const harness_param& param) {
  if (param.name == nullptr || param.type > HARNESS_PARAM_TEXT) {
    refuse("it declares a parameter with no name or an unknown type");
  }
  ParamInfo info;
  info.name = param.name;
  info.help = text_of(param.help);
  info.type = static_cast<ParamType>(param.type);
  info.preset = value_of(param.preset, param.type);
  const auto bound = [&](const harness_value& value) -> std::optional<Value> {
    const bool open = param.type == HARNESS_PARAM_INT
                          ? value.integer == INT64_MIN || value.integer == INT64_MAX
                          : std::abs(value.real) >= std::numeric_limits<double>::max();
    if (open || param.type > HARNESS_PARAM_REAL) return std::nullopt;
    return value_of(value, param.type);
  };
  info.min = bound(param.min);
  info.max = bound(param.max);
  for (const char* const* choice = param.choices; choice != nullptr && *choice != nullptr;
       ++choice) {
    info.choices.emplace_back(*choice);
  }
  return info;
}

}  // namespace

Value value_of(const harness_value& value, std::uint32_t type) {
  switch (type) {
    case HARNESS_PARAM_INT:
      return value.integer;
    case HARNESS_PARAM_REAL:
      return value.real;
    case HARNESS_PARAM_BOOL:
      return value.integer != 0;
    default:
      return text_of(value.text);
  }
}

const harness_plugin& load_plugin(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) refuse(explain_dlerror(path, dlerror()));
  const auto entry =
      reinterpret_cast<decltype(&harness_plugin_entry)>(dlsym(library, "harness_plugin_entry"));
  if (entry == nullptr) {
    refuse("it has no entry symbol, harness_plugin_entry. End its source with HARNESS_PLUGIN(...)");
  }
  const harness_plugin* plugin = entry();
  if (plugin != nullptr && plugin->abi_version != HARNESS_ABI_VERSION) {
    refuse(fmt::format(
        "it was built for ABI version {}, and this harness has version {}. Rebuild it with this "
        "harness's headers",
        plugin->abi_version, HARNESS_ABI_VERSION));
  }
  if (plugin == nullptr || plugin->name == nullptr || plugin->setup == nullptr) {
    refuse("its entry gives no table with a name and a set-up function");
  }
  return *plugin;
}

PluginInfo describe(const harness_plugin& plugin, const std::string& path) {
  const std::string file = read_file(path, SIZE_MAX, "plugin");
  PluginInfo info;
  info.path = path;
  info.description = text_of(plugin.description);
  info.build.name = plugin.name;
  info.build.hash = hash_of(file);
  info.build.nvcc = text_of(plugin.build.nvcc);
  info.build.runtime = text_of(plugin.build.runtime);
  info.build.thrust = text_of(plugin.build.thrust);
  info.build.curand = text_of(plugin.build.curand);
  info.build.host_compiler = text_of(plugin.build.host_compiler);
  info.build.libraries = loaded_libraries(path);
  info.build.architectures = architectures_in(file);
  for (std::uint32_t i = 0; i < plugin.param_count; ++i) {
    const ParamInfo& param = info.params.emplace_back(describe(plugin.params[i]));
    if (!info.build.defaults.emplace(param.name, param.preset).second) {
      refuse(fmt::format("it declares the parameter '{}' twice", param.name));
    }
  }
  const void* files = plugin.extension == nullptr ? nullptr : plugin.extension(HARNESS_EXT_FILES);
  for (const auto* name = static_cast<const char* const*>(files);
       name != nullptr && *name != nullptr; ++name) {
    for (ParamInfo& param : info.params)
      param.is_file |= param.name == *name && param.type == ParamType::text;
  }
  return info;
}

}  // namespace harness::worker
