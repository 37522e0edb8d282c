#include "base/process/descendants.hpp"

#include <unistd.h>

#include "base/process/process.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

TEST(Descendants, IncludeAnOrphanButNoStranger) {
  Process process({"/bin/sh", "-c", "(setsid sleep 20 & echo $! >&3); exec sleep 20"}, {});
  const pid_t orphan = std::stoi(process.read_line(deadline_in(20)).value());
  const std::vector<pid_t> found = Descendants(process.keeper()).list();
  EXPECT_THAT(found, testing::Contains(orphan));
  EXPECT_THAT(found, Not(testing::Contains(getpid())));
  EXPECT_THAT(file_of_process(getpid(), "maps"), HasSubstr("run_tests"));
  EXPECT_EQ(file_of_process(-1, "maps"), "");
}

}  // namespace
}  // namespace harness::test
