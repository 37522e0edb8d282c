#include "cuda/cubin/store.hpp"

#include "support/program.hpp"

namespace harness::test {
namespace {

using CodeStore = Program;

TEST_F(CodeStore, KeepsWhatWasUsedLast) {
  const auto now = std::filesystem::file_time_type::clock::now();
  for (const auto& [name, hours] : {std::pair{"a", 2}, {"b", 3}, {"c", 1}}) {
    write(name, std::string(100, 'x'));
    last_write_time(dir_ / name, now - std::chrono::hours(hours));
  }
  trim_code(dir_, 250);
  EXPECT_TRUE(exists(dir_ / "a"));
  EXPECT_FALSE(exists(dir_ / "b"));
  EXPECT_TRUE(exists(dir_ / "c"));
}

}  // namespace
}  // namespace harness::test
