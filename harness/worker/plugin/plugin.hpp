// Loads a plugin and reads what it declares. A plugin is never unloaded.
#pragma once

#include <harness/abi.h>

#include <functional>
#include <string>

#include "config/plugin_info.hpp"

namespace harness::worker {

// Throws Failure, saying what is wrong with the file.
const harness_plugin& load_plugin(const std::string& path);

// Gives the table of the plugin with that path. It is called once, after the device has been
// opened.
using PluginLoader = std::function<const harness_plugin&(const std::string& path)>;

PluginInfo describe(const harness_plugin& plugin, const std::string& path);

Value value_of(const harness_value& value, std::uint32_t type);

}  // namespace harness::worker
