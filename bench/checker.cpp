// How the checker's time grows with a model, and what the quick check adds to a run.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <mote/check.hpp>

#include "analysis/checker.hpp"
#include "frontend/parser.hpp"
#include "io/bind.hpp"
#include "io/files.hpp"
#include "ir/lower.hpp"

namespace {

// `line` has {0} for the number of the line before, and {1} for its own.
std::string repeated(std::string text, std::string_view line, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) text += fmt::format(fmt::runtime(line), i, i + 1);
  return text;
}

void check_text(benchmark::State& state, const std::string& text) {
  for ([[maybe_unused]] auto iteration : state) {
    if (!mote::check(mote::Model::from_string(text)).findings.empty()) state.SkipWithError("the model is not proved");
  }
}

void chain(benchmark::State& state, std::string_view line) {
  check_text(state, repeated("x0 ~ Normal(0, 1)\n", line, state.range(0)));
}

void branches(benchmark::State& state, std::string_view condition) {
  const auto body = [&](std::string_view test) {
    const std::string line = fmt::format("  if {} then x += sample(\"a{{1}}\", Normal(0, 1)) else x -= 1\n", test);
    return repeated("  x ~ Normal(0, 1)\n", line, state.range(0));
  };
  check_text(state, "model\n" + body("x > 0") + "guide\n" + body(condition));
}

// Run from the root of the repository.
void before_a_run(benchmark::State& state, const std::string& model, const std::string& data_file) {
  const std::string path = "bench/speed/" + model + ".mote";
  const auto file = mote::frontend::parse_file(std::make_shared<mote::Source>(path, mote::io::read_file(path)));
  const mote::Data data = data_file.empty() ? mote::Data() : mote::Data::from_file("examples/" + data_file);
  const auto program =
      mote::ir::lower(file, {.dataset = std::make_shared<mote::Dataset>(mote::io::bind(file.data, data))});
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(mote::analysis::check_quickly(program));
}

void long_chains(benchmark::internal::Benchmark* run) { run->Arg(1000)->Arg(10'000)->Unit(benchmark::kMillisecond); }
void many_branches(benchmark::internal::Benchmark* run) { run->Arg(200)->Arg(2000)->Unit(benchmark::kMillisecond); }

}  // namespace

BENCHMARK_CAPTURE(chain, by_intervals, "x{1} ~ Normal(x{0}, 1)\n")->Apply(long_chains);
BENCHMARK_CAPTURE(chain, by_the_solver, "x{1} ~ Uniform(x{0}, x{0} + abs(x{0}))\n")->Apply(long_chains);
BENCHMARK_CAPTURE(branches, alike, "x > 0")->Apply(many_branches);
BENCHMARK_CAPTURE(branches, in_other_words, "not 2 * x <= 0")->Apply(many_branches);
BENCHMARK_CAPTURE(before_a_run, branching, "branching", "")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(before_a_run, dose, "dose", "dose.json")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(before_a_run, eight_schools, "eight_schools", "eight_schools.json")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(before_a_run, flu, "flu", "flu.json")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(before_a_run, nile, "nile", "nile.csv")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(before_a_run, pedestrian, "pedestrian", "")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(before_a_run, volatility, "volatility", "returns.json")->Unit(benchmark::kMillisecond);
