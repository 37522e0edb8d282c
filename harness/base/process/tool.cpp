#include "base/process/tool.hpp"

namespace harness {

Printed run_tool(const std::vector<std::string>& command, const Variables& variables,
                 const std::filesystem::path& folder, double seconds) {
  Printed printed;
  Process tool(command, variables,
               Process::Foreign{folder, [&](std::string_view text) { printed.output += text; }});
  tool.wait(deadline_in(seconds));
  tool.take_output();
  printed.status = tool.status().value_or(-1);
  return printed;
}

}  // namespace harness
