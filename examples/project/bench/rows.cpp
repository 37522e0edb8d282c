// The benchmark only calls the library, so it needs no device code of its own.
#include <harness/plugin.hpp>

#include <numeric>

#include "rows.hpp"

harness::Workload setup(harness::Context& ctx) {
  const auto rows = ctx.param<int>("rows");
  const auto columns = ctx.param<int>("columns");
  const std::size_t count = std::size_t{1} * rows * columns;
  const auto matrix = ctx.input<float>("matrix", count);
  const auto sums = ctx.output<float>("sums", rows);
  return {
      .bytes = (count + rows) * sizeof(float),
      .gpu =
          [=](cudaStream_t stream) {
            harness::require(sum_rows(matrix.data(), sums.data(), rows, columns, stream),
                             "sum_rows");
          },
      .cpu = [=] { sum_rows_on_host(matrix.data(), sums.data(), rows, columns); },
      .check =
          [=](harness::Check& check) {
            const auto sum_of = [&](std::size_t row) {
              const float* first = &matrix.host()[row * columns];
              return std::accumulate(first, first + columns, 0.0);
            };
            check.near(sums, sum_of, harness::tolerance_for<float>(columns));
          },
  };
}

HARNESS_PLUGIN("rows", "Sums each row of a matrix", setup, harness::int_param("rows", 1024, "Rows"),
               harness::int_param("columns", 512, "Values in a row"))
