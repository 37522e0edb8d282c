#include "target/compile/flags.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include <algorithm>
#include <map>

namespace harness {

bool starts_with_any(const std::string& word, std::initializer_list<const char*> starts) {
  return std::ranges::any_of(starts, [&](const char* start) { return word.starts_with(start); });
}

std::string host_compiler_in(const Words& flags) {
  std::string host;
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    if (!starts_with_any(*flag, {"-ccbin", "--compiler-bindir"})) continue;
    if (flag->contains('=')) {
      host = flag->substr(flag->find('=') + 1);
    } else if (flag + 1 != flags.end()) {
      host = flag[1];
    }
  }
  return host;
}

Words inert_flags(const Words& flags) {
  Words kept;
  bool keeping = true;  // a word that is no option goes with the option before it
  for (const std::string& flag : flags) {
    if (flag.starts_with('-')) {
      keeping = flag == "-arch" ||
                starts_with_any(flag, {"-I", "-D", "-U", "-L", "-l", "-include", "-isystem", "-std",
                                       "--std", "-arch=", "-gencode", "-rdc", "-expt", "--expt",
                                       "-extended", "--extended"});
    }
    // nvcc hands its flags to a shell, and not all of them in quotes.
    const bool plain = flag.find_first_of("$`\"'\\;|&<>()@\t\n") == std::string::npos &&
                       (flag.starts_with("-I") || !flag.contains(' '));
    if (keeping && plain) kept.push_back(flag);
  }
  return kept;
}

Words with_folders_joined(const Words& flags) {
  static const std::map<std::string, std::string> kOptions{
      {"-I", "-I"}, {"--include-path", "-I"}, {"-L", "-L"}, {"--library-path", "-L"}};
  Words joined;
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    const auto option = std::ranges::find_if(
        kOptions, [&](const auto& each) { return flag->starts_with(each.first); });
    if (option == kOptions.end() || (*flag == option->first && flag + 1 == flags.end())) {
      joined.push_back(*flag);
      continue;
    }
    const std::string list = *flag == option->first ? *++flag : flag->substr(option->first.size());
    Words folders;
    boost::split(folders, list.substr(list.starts_with('=') ? 1 : 0), boost::is_any_of(","));
    for (const std::string& folder : folders) joined.push_back(option->second + folder);
  }
  return joined;
}

}  // namespace harness
