// File parameters, and the SDK's readers of .npy, .safetensors and raw files.
#include <cuda_fp8.h>
#include <fmt/format.h>
#include <harness/data.hpp>

#include "result/files/result_file.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;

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

std::string safetensors(const std::string& header, const std::string& values) {
  return raw<std::uint64_t>({header.size()}) + header + values;
}

class DataFiles : public Program {
 protected:
  template <class T>
  std::vector<float> values(const std::string& name, const std::string& bytes,
                            const std::string& tensor = "") const {
    write(name, bytes);
    std::vector<float> all;
    for (const T& each : load<T>(dir_ / name, tensor)) all.push_back(static_cast<float>(each));
    return all;
  }

  template <class T>
  std::string refusal(const std::string& name, const std::string& bytes,
                      const std::string& tensor = "") const {
    try {
      values<T>(name, bytes, tensor);
    } catch (const Error& error) {
      return error.what();
    }
    return "it was read";
  }
};

TEST_F(DataFiles, NarrowRealsKeepTheirValues) {
  const std::string bfloats = raw<std::uint16_t>({0x3F80, 0xC020});
  for (const char* type : {"<V2", "|V2"}) {
    EXPECT_THAT(values<__nv_bfloat16>("x.npy", npy(type, "(2,)", bfloats)), ElementsAre(1, -2.5));
    EXPECT_THAT(values<float>("x.npy", npy(type, "(2,)", bfloats)), ElementsAre(1, -2.5));
  }
  EXPECT_THAT(values<__nv_fp8_e4m3>("x.npy", npy("<V1", "(1,)", "\x38")), ElementsAre(1));
  EXPECT_THAT(values<__nv_fp8_e4m3>("x.npy", npy("<f1", "(1,)", "\x3C")), ElementsAre(1));
  for (int bits = 0; bits < 256; ++bits) {
    __nv_fp8_e4m3 e4m3;
    __nv_fp8_e5m2 e5m2;
    e4m3.__x = e5m2.__x = static_cast<std::uint8_t>(bits);
    EXPECT_THAT(detail::from_e4m3(e4m3.__x), testing::NanSensitiveFloatEq(float(e4m3)));
    EXPECT_THAT(detail::from_e5m2(e5m2.__x), testing::NanSensitiveFloatEq(float(e5m2)));
  }
}

TEST_F(DataFiles, BitsOfAnUnknownTypeAreRefused) {
  const std::string bits = npy("<u2", "(1,)", raw<std::uint16_t>({0x3F80}));
  EXPECT_THAT(refusal<__nv_bfloat16>("x.npy", bits), HasSubstr("may be the bits"));
  EXPECT_THAT(refusal<__nv_fp8_e4m3>("x.npy", npy("|u1", "(1,)", "8")), HasSubstr("the bits"));
  EXPECT_THAT(refusal<float>("x.npy", npy("<V1", "(1,)", "8")), HasSubstr("which one-byte"));
  EXPECT_THAT(refusal<__nv_fp8_e5m2>("x.npy", npy("<V1", "(1,)", "8")), HasSubstr("one-byte"));
  EXPECT_THAT(refusal<__nv_fp8_e4m3>("x.npy", npy("<f4", "(1,)", raw<float>({500}))),
              HasSubstr("element 0 is 500"));
}

TEST_F(DataFiles, ATensorIsFoundByItsName) {
  const std::string file = safetensors(
      R"({"__metadata__":{"b":"\"}{"},"a.b":{"dtype":"F8_E4M3","shape":[1],"data_offsets":[0,1]},
          "b": {"shape": [2, 1], "data_offsets": [1, 5], "dtype": "BF16"}})",
      "\x38" + raw<std::uint16_t>({0x4000, 0x4040}));
  EXPECT_THAT(values<float>("x.safetensors", file, "a.b"), ElementsAre(1));
  EXPECT_THAT(values<double>("x.safetensors", file, "b"), ElementsAre(2, 3));
  EXPECT_THAT(load<float>(dir_ / "x.safetensors", "b").shape, ElementsAre(2, 1));
  EXPECT_THAT(refusal<float>("x.bin", file), HasSubstr("its 2 tensors: a.b, b"));
  EXPECT_THAT(refusal<float>("x.safetensors", file, "c"), HasSubstr("no tensor c"));
  for (std::size_t size = 0; size < file.size(); ++size)
    EXPECT_THAT(refusal<float>("x.safetensors", file.substr(0, size), "b"), HasSubstr("cannot"));
}

TEST_F(DataFiles, OnlyAFileNamedAsRawIsTakenForRawBytes) {
  const std::string one = raw<float>({1});
  EXPECT_THAT(values<float>("x.raw", one), ElementsAre(1));
  EXPECT_THAT(refusal<float>("x.csv", "1,2\n"), HasSubstr("neither"));
  EXPECT_THAT(refusal<float>("model.bin", "PK\3\4"), HasSubstr("zip archive"));
  EXPECT_THAT(refusal<float>("x.bin", "version https://git-lfs."), HasSubstr("LFS pointer"));
  EXPECT_THAT(refusal<float>("x.dat", one), HasSubstr("load_raw"));
  EXPECT_THAT(load_raw<float>(dir_ / "x.dat").at(0), 1);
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
