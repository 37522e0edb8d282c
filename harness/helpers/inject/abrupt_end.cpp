#include "helpers/inject/abrupt_end.hpp"

#include <link.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <map>
#include <span>
#include <string_view>
#include <thread>

namespace harness::inject {
namespace {

constexpr int kMostWaitMs = 2000;

pid_t saving_process = 0;
sem_t save_asked;
std::atomic<bool> saved = false;

// Safe in a signal handler. The caller may hold a lock that saving needs, so the wait is bounded.
void save_and_wait() {
  if (getpid() != saving_process) return;  // a fork, which lacks the thread
  sem_post(&save_asked);
  const timespec pause{0, 1'000'000};
  for (int ms = 0; ms < kMostWaitMs && !saved; ++ms) nanosleep(&pause, nullptr);
}

[[noreturn]] void save_and_exit(int status) {
  save_and_wait();
  while (true) syscall(SYS_exit_group, status);
}

void on_termination(int number) {
  struct sigaction current{};
  sigaction(number, nullptr, &current);
  if (current.sa_handler != on_termination) return;  // the program's own handler passed it on
  save_and_wait();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// Points the object's entries for `_exit` in its global offset table at `save_and_exit`. Preloading
// a library would do the same, but programs built with AddressSanitizer refuse that.
int redirect_exits(dl_phdr_info* object, std::size_t /*size*/, void* /*unused*/) {
  const ElfW(Addr) base = object->dlpi_addr;
  std::map<ElfW(Sxword), ElfW(Addr)> dynamic;
  ElfW(Addr) read_only_start = 0;
  ElfW(Addr) read_only_end = 0;
  const ElfW(Addr) page_mask = ~static_cast<ElfW(Addr)>(getpagesize() - 1);
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    const ElfW(Addr) start = base + segment.p_vaddr;
    if (segment.p_type == PT_GNU_RELRO) {
      read_only_start = start & page_mask;
      read_only_end = (start + segment.p_memsz) & page_mask;
    }
    if (segment.p_type != PT_DYNAMIC) continue;
    for (auto* entry = reinterpret_cast<const ElfW(Dyn)*>(start); entry->d_tag != DT_NULL; ++entry)
      dynamic[entry->d_tag] = entry->d_un.d_val;
  }
  // The loader makes these addresses absolute only where it can write to them.
  const auto table = [&](int tag) {
    return dynamic[tag] < base ? base + dynamic[tag] : dynamic[tag];
  };
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(table(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(table(DT_STRTAB));
  for (const auto& [start, bytes] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
    for (const auto& relocation : std::span(reinterpret_cast<const ElfW(Rela)*>(table(start)),
                                            dynamic[bytes] / sizeof(ElfW(Rela)))) {
      const auto type = ELF64_R_TYPE(relocation.r_info);
      if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_AARCH64_JUMP_SLOT &&
          type != R_AARCH64_GLOB_DAT)
        continue;
      const std::string_view name = names + symbols[ELF64_R_SYM(relocation.r_info)].st_name;
      if (name != "_exit" && name != "_Exit") continue;
      const ElfW(Addr) slot = base + relocation.r_offset;
      void* page = reinterpret_cast<void*>(slot & page_mask);
      const bool read_only = slot >= read_only_start && slot < read_only_end;
      if (read_only && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0) continue;
      *reinterpret_cast<void (**)(int)>(slot) = save_and_exit;
      if (read_only) mprotect(page, 1, PROT_READ);
    }
  }
  return 0;
}

}  // namespace

void before_abrupt_end(void (*save)()) {
  saving_process = getpid();
  sem_init(&save_asked, 0, 0);
  sigset_t all;
  sigset_t earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &earlier);  // the new thread must get none of the program's
  std::thread([save] {
    while (sem_wait(&save_asked) != 0) {
    }
    save();
    saved = true;
  }).detach();
  pthread_sigmask(SIG_SETMASK, &earlier, nullptr);

  dl_iterate_phdr(redirect_exits, nullptr);
  struct sigaction action{};
  sigaction(SIGTERM, nullptr, &action);
  if (action.sa_handler == SIG_DFL) std::signal(SIGTERM, on_termination);
}

}  // namespace harness::inject
