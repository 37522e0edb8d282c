// harness-symbols PID ADDRESS...: names the code at hexadecimal addresses of a running process.
// It is a process of its own because a worker asks when its heap may be what broke.
//
// Prints a line for each frame, with inlined calls before their callers, and with tabs between the
// function, the file and the line. The file is empty where the code has no line information.
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

struct Place {
  const char* file = nullptr;
  int line = 0;
};

void print(const char* function, const Place& place) {
  if (function == nullptr) return;
  std::printf("%s\t%s\t%d\n", function, place.file == nullptr ? "" : place.file, place.line);
}

const char* name_of(Dwarf_Die* function) {
  Dwarf_Attribute name;
  const char* linked = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &name));
  return linked != nullptr ? linked : dwarf_diename(function);
}

Place call_site_of(Dwarf_Die* inlined, Dwarf_Die* unit) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
      dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
      dwarf_getsrcfiles(unit, &files, nullptr) != 0) {
    return {};
  }
  return {dwarf_filesrc(files, file, nullptr, nullptr), static_cast<int>(line)};
}

// Prints the functions below `scope` that hold `address`, innermost first. Each that was inlined
// moves `place` out to its call. Returns true once it has printed one that was not.
bool print_functions(Dwarf_Die* scope, Dwarf_Die* unit, Dwarf_Addr address, Place& place) {
  Dwarf_Die child;
  for (int end = dwarf_child(scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    // A scope that lacks the address may still hold a lambda that has it.
    if (print_functions(&child, unit, address, place)) return true;
    const bool inlined = dwarf_tag(&child) == DW_TAG_inlined_subroutine;
    const bool function = inlined || dwarf_tag(&child) == DW_TAG_subprogram;
    if (!function || dwarf_haspc(&child, address) != 1) continue;
    print(name_of(&child), place);
    if (!inlined) return true;
    place = call_site_of(&child, unit);
  }
  return false;
}

void print_frames(Dwfl* process, Dwarf_Addr address) {
  Dwfl_Module* module = dwfl_addrmodule(process, address);
  if (module == nullptr) return;
  Place place;
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = nullptr;
  // Each unit is asked, since clang writes no index of their addresses.
  while ((unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr) {
    if (dwarf_haspc(unit, address - bias) != 1) continue;
    Dwarf_Line* line = dwarf_getsrc_die(unit, address - bias);
    place.file = dwarf_linesrc(line, nullptr, nullptr);
    dwarf_lineno(line, &place.line);
    if (print_functions(unit, unit, address - bias, place)) return;
    break;
  }
  print(dwfl_module_addrname(module, address), place);
}

// The library's own search for separate debugging files may ask a server.
int no_separate_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                     GElf_Word, char**) {
  return -1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("harness-symbols is started by harness-worker\n", stderr);
    return 2;
  }
  const Dwfl_Callbacks callbacks{dwfl_linux_proc_find_elf, no_separate_file, nullptr, nullptr};
  Dwfl* process = dwfl_begin(&callbacks);
  const bool read = dwfl_linux_proc_report(process, std::stoi(argv[1])) == 0 &&
                    dwfl_report_end(process, nullptr, nullptr) == 0;
  for (int i = 2; read && i < argc; ++i) print_frames(process, std::strtoull(argv[i], nullptr, 16));
  dwfl_end(process);
  return read ? 0 : 1;
}
