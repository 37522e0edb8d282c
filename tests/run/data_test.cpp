// File parameters, and the SDK's readers of .npy and raw files.
#include <fmt/format.h>

#include "result/files/result_file.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

using testing::AllOf;

template <class T>
std::string raw(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string npy(const char* type, const char* shape, const std::string& values,
                const char* fortran = "False") {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", type, fortran, shape);
  return fmt::format("\x93NUMPY{}{:<117}\n{}", raw<std::uint16_t>({1, 118}), header, values);
}

using Data = Program;

TEST_F(Data, NumbersAreConvertedToEachType) {
  write("x.npy", npy("<f8", "(2, 3)", raw<double>({1, 2, 3, 4, 5, -6})));
  write("half.npy", npy("<f2", "(2,)", raw<std::uint16_t>({0x3C00, 0x4800})));
  write("x.bin", raw<float>({4.5, 4.5}));
  const Ran ran = run(
      R"({"plugin": "data", "params": [{"type": ["float", "half", "int8"]}, {"file": ["half.npy", "x.bin"]}]})",
      "--device cpu --budget 0");
  expect_all_verified(ran);
  EXPECT_EQ(ran.result.cases.size(), 5);
  for (const Case& each : ran.result.cases) EXPECT_EQ(to_text(each.metrics), "rows=2 sum=9");
}

TEST_F(Data, AFileThatWouldBeMisreadIsRefused) {
  const std::string four = raw<float>({1, 2, 3, 400});
  const std::map<std::string, std::string> files{
      {"Fortran order", npy("<f4", "(2, 2)", four, "True")},
      {"its type is '>f4'", npy(">f4", "(4,)", four)},
      {"not the 20 of its shape", npy("<f4", "(5,)", four)},
      {"element 3 is 400", npy("<f4", "(4,)", four)},
      {"header is cut off", npy("<f4", "(4,)", four).substr(0, 40)},
      {"no .npy header", four}};
  for (const auto& [words, bytes] : files) {
    write("x.npy", bytes);
    EXPECT_THAT(diagnoses(run(R"({"plugin": "data", "params": {"type": "int8"}})").only()),
                HasSubstr(words));
  }
  EXPECT_THAT(run(R"({"plugin": "data", "params": {"file": "gone.npy"}})").err,
              HasSubstr("file=gone.npy is not a file"));
}

TEST_F(Data, AFileIsBesideItsConfigAndItsChangeShows) {
  write("there/c.json", R"({"plugin": "data", "params": {"file": "x.bin"}})");
  const std::string command = "harness there/c.json --device cpu --budget 0 -o ";
  write("there/x.bin", raw<float>({1, 2}));
  ASSERT_EQ(shell(command + "old.json").status, 0);
  write("there/x.bin", raw<float>({1, 3}));
  ASSERT_EQ(shell(command + "new.json").status, 0);
  EXPECT_EQ(to_text(read_result(dir_ / "new.json").cases.at(0).params.at("file")), "x.bin");
  EXPECT_THAT(shell("harness diff old.json new.json").out,
              AllOf(HasSubstr("different data from x.bin"), HasSubstr("hash of x.bin")));
  EXPECT_THAT(shell(command + "old.json --resume").err, HasSubstr("cannot resume"));
}

}  // namespace
}  // namespace harness::test
