// Compiled kernels agree with the plain evaluator, and with each other at every width.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "frontend/parser.hpp"
#include "ir/lower.hpp"
#include "kernels/device.hpp"
#include "kernels/simulation.hpp"
#include "programs/evaluator.hpp"
#include "programs/generator.hpp"

namespace mote::testing {
namespace {

constexpr std::int64_t particles = 128;

// Each particle's log weight and the values that it has.
std::vector<Evaluation> simulate(const ast::File& file, int width) {
  kernels::Device device(DeviceKind::cpu, 1, {.width = width});
  kernels::Simulation simulation(
      std::make_shared<ir::Program>(ir::lower(file, {.dataset = std::make_shared<Dataset>()})), device);
  kernels::Queue queue(device);
  for (;;) {
    const std::vector<std::string> columns = simulation.columns();
    const kernels::Array<double> weights(device, particles);
    const kernels::Array<double> values(device, particles * std::ssize(columns));
    simulation.launch(
        queue,
        {.seed = 7, .count = particles, .log_weights = weights.data(), .values = values.data(), .stride = particles});

    // Only the first fault is replayed, since that takes a compilation. It may be a table that has to grow.
    const std::vector<double> log_weights = weights.read();
    const auto faulty = std::ranges::find_if(log_weights, [](double weight) { return std::isnan(weight); });
    if (faulty != log_weights.end()) {
      try {
        simulation.resolve_fault(7, faulty - log_weights.begin());
        continue;
      } catch (const Error& error) {
        EXPECT_NE(std::string(error.what()).find("out of range"), std::string::npos) << error.what();
      }
    }
    std::vector<Evaluation> runs(particles);
    for (std::int64_t i = 0; i < particles; ++i) {
      runs[i].log_weight = log_weights[i];
      for (std::int64_t column = 0; column < std::ssize(columns); ++column) {
        if (const double value = values.data()[column * particles + i]; !std::isnan(value))
          runs[i].values[columns[column]] = value;
      }
    }
    return runs;
  }
}

class RandomPrograms : public ::testing::TestWithParam<int> {};

TEST_P(RandomPrograms, KernelsAgreeWithTheEvaluator) {
  const std::string text = random_program(GetParam());
  SCOPED_TRACE(text);
  const ast::File file = frontend::parse_file(std::make_shared<Source>("random.mote", text));
  const std::vector<Evaluation> narrow = simulate(file, 1);
  const std::vector<Evaluation> wide = simulate(file, 0);
  for (std::int64_t i = 0; i < particles; ++i) {
    SCOPED_TRACE(i);
    const Evaluation expected =
        evaluate(file, [&](const std::string& address) { return narrow[i].values.at(address); });
    ASSERT_EQ(std::isnan(narrow[i].log_weight), std::isnan(expected.log_weight));
    ASSERT_EQ(std::isnan(wide[i].log_weight), std::isnan(expected.log_weight));
    if (std::isnan(expected.log_weight)) continue;
    ASSERT_EQ(wide[i].log_weight, narrow[i].log_weight);
    if (std::isinf(expected.log_weight)) {
      ASSERT_EQ(narrow[i].log_weight, expected.log_weight);
      continue;
    }
    ASSERT_NEAR(narrow[i].log_weight, expected.log_weight, 1e-12 * (1 + std::abs(expected.log_weight)));
    ASSERT_EQ(narrow[i].values, expected.values);
    ASSERT_EQ(wide[i].values, expected.values);
  }
}

// MOTE_RANDOM_PROGRAMS asks for a longer search.
int program_count() {
  const char* wanted = std::getenv("MOTE_RANDOM_PROGRAMS");
  return wanted != nullptr ? std::stoi(wanted) : 60;
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomPrograms, ::testing::Range(0, program_count()));

}  // namespace
}  // namespace mote::testing
