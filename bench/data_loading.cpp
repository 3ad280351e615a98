// Loading a regression's table of 10 columns, from the file to the checked arrays, and printing a wide result.
// The peer is `pandas.read_csv` on the same text.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <fstream>
#include <mote/output.hpp>
#include <random>

#include "io/bind.hpp"

namespace mote {
namespace {

constexpr int predictors = 9;

std::vector<DataDeclaration> regression() {
  const Formula rows{.kind = Formula::Kind::name, .name = "N"};
  DataDeclaration matrix{.name = "X", .sizes = {rows, {.number = predictors}}};
  for (int k = 0; k < predictors; ++k) matrix.columns.push_back(fmt::format("x{}", k));
  return {matrix, {.name = "y", .sizes = {rows}}};
}

// The arguments are the number of rows, and of significant digits in each cell.
void load_csv(benchmark::State& state) {
  const std::vector<DataDeclaration> declarations = regression();
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("mote-bench-{:x}.csv", std::random_device()());
  {
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal;
    std::ofstream file(path);
    file << fmt::format("{},y\n", fmt::join(declarations[0].columns, ","));
    for (std::int64_t row = 0; row < state.range(0); ++row) {
      for (int k = 0; k <= predictors; ++k) {
        file << fmt::format("{:.{}g}{}", normal(random), state.range(1), k < predictors ? ',' : '\n');
      }
    }
  }
  for ([[maybe_unused]] auto pass : state) benchmark::DoNotOptimize(io::bind(declarations, Data::from_file(path)));
  state.SetItemsProcessed(state.iterations() * state.range(0));
  std::filesystem::remove(path);
}
BENCHMARK(load_csv)
    ->ArgsProduct({{10'000, 100'000, 1'000'000}, {6, 17}})
    ->MeasureProcessCPUTime()
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

void print_json(benchmark::State& state) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  Result result;
  for (std::int64_t i = 0; i < state.range(0); ++i) {
    result.variables.push_back({fmt::format("x[{}]", i), normal(random), normal(random), normal(random), normal(random),
                                normal(random), normal(random)});
  }
  for ([[maybe_unused]] auto pass : state) benchmark::DoNotOptimize(to_json(result));
}
BENCHMARK(print_json)->Arg(100'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace mote
