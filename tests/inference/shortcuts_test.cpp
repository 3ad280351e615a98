// The compiler's shortcuts change no answer: products for sums of logs, loops that run once, and deferred branches.
#include <gmock/gmock.h>

#include <cmath>
#include <mote/model.hpp>
#include <numbers>
#include <numeric>
#include <random>

#include "../kernels/devices.hpp"
#include "api/compile.hpp"
#include "kernels/simulation.hpp"

namespace mote {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct Particle {
  double log_weight;
  double value;
};

class Shortcuts : public testing::TestWithParam<kernels::testing::Setting> {
 protected:
  // Of a model that returns one value. A second launch shows whether the first left anything behind.
  static std::vector<Particle> particles(const std::string& text, const Data& data = {},
                                         const kernels::testing::Setting& setting = GetParam()) {
    constexpr std::int64_t count = 512;
    const Model model = Model::from_string(text);
    kernels::Device device(setting.kind, 1, setting.target);
    const kernels::Simulation simulation(api::lower(model, {.dataset = api::bind_data(model, data)}), device);
    const kernels::Array<double> output(device, 2 * count);
    kernels::Queue queue(device);
    std::vector<Particle> all;
    for (const std::int64_t first : {std::int64_t{0}, count}) {
      simulation.launch(queue, {1, first, nullptr, count, output.data(), output.data() + count, count});
      const std::vector<double> read = output.read();
      for (std::int64_t i = 0; i < count; ++i) all.push_back({read[i], read[count + i]});
    }
    return all;
  }

  static void expect_same_bits_in_one_lane(const std::string& text, const Data& data = {}) {
    const std::vector<Particle> wide = particles(text, data);
    const std::vector<Particle> narrow = particles(text, data, {.target = {.width = 1}});
    for (std::size_t i = 0; i < wide.size(); ++i) ASSERT_EQ(wide[i].log_weight, narrow[i].log_weight) << i;
  }
};
INSTANTIATE_TEST_SUITE_P(Devices, Shortcuts, testing::ValuesIn(kernels::testing::devices_and_widths()),
                         testing::PrintToStringParamName());

TEST_P(Shortcuts, SumLogsWhoseProductLeavesTheRangeOfDoubles) {
  std::mt19937_64 random(1);
  std::vector<double> scales(300);
  for (double& scale : scales) scale = std::pow(10, std::uniform_real_distribution(-300.0, 300.0)(random));
  const std::string text = R"(data c: real[N]
x ~ Uniform(0, 2)
for i in range(N) do
  if x > 0.5 then factor(3 - 2.5 * log(c[i] * x) + log1p(c[i] * x) - softplus(x * (i - 99)) + 4 * log(x + i))
return x
)";
  for (const auto [log_weight, x] : particles(text, {{"c", scales}})) {
    double exact = 0;
    for (int i = 0; i < std::ssize(scales) && x > 0.5; ++i) {
      exact += 3 - 2.5 * std::log(scales[i] * x) + std::log1p(scales[i] * x) - std::log1p(std::exp(x * (i - 99))) +
               4 * std::log(x + i);
    }
    ASSERT_NEAR(log_weight, exact, 1e-9) << x;
  }
  if (GetParam().name != "sse2") expect_same_bits_in_one_lane(text, {{"c", scales}});
}

TEST_P(Shortcuts, DieAtTheLogOfZeroAndFaultAtThatOfANegativeNumber) {
  // The first of the two to happen decides, and two negative factors do not cancel.
  const std::string text = R"(x ~ DiscreteUniform(0, 2)
terms = [[2, 3, 4, 5], [2, 0, -1, 5], [2, -1, -1, 0]]
for i in range(4) do factor(log(terms[x, i]))
return x
)";
  std::array<int, 3> counts{};
  for (const auto [log_weight, x] : particles(text)) {
    ++counts[std::isnan(log_weight) ? 2 : static_cast<int>(std::isinf(log_weight))];
    if (std::isfinite(log_weight)) {
      ASSERT_NEAR(log_weight, std::log(120), 1e-14) << x;
    }
  }
  EXPECT_THAT(counts, testing::Each(testing::AllOf(testing::Gt(280), testing::Lt(400))));
}

TEST_P(Shortcuts, KeepTheResultsOfLoopsOverData) {
  const std::string text = R"(data c: real[N]
data S: real[4, 4]
x ~ Uniform(0, 1)
for i in range(3) do
  if x < 0.02 then factor(i * mean((c - mean(c))^2) + cumsum(c)[N - 1] + x * cholesky(S)[3, i])
return x
)";
  std::vector<double> counting(200);
  std::iota(counting.begin(), counting.end(), 1);
  const Values matrix(std::vector<double>{4, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 2, 2, 3, 4}, {4, 4});
  for (const auto [log_weight, x] : particles(text, {{"c", counting}, {"S", matrix}}))
    ASSERT_NEAR(log_weight, x < 0.02 ? 3 * ((200 * 200 - 1) / 12.0 + 20100 + x) : 0, 1e-9) << x;
}

TEST_P(Shortcuts, RedoLoopsOverArraysThatParticlesChange) {
  const std::string text = R"(x ~ Uniform(0, 1)
a: real[200]
for i in range(200) do a[i] = i
if x < 0.5 then a[7] = 1000 * x else factor(sum(a))
factor(a[7])
return x
)";
  for (const auto [log_weight, x] : particles(text)) ASSERT_EQ(log_weight, x < 0.5 ? 1000 * x : 19907) << x;
}

TEST_P(Shortcuts, GiveDeferredParticlesTheirOwnResults) {
  for (const double chance : {0.03, 0.7}) {
    const std::string text = "x ~ Uniform(0, 1)\nif x < " + std::to_string(chance) +
                             " then\n  for i in range(100) do factor(i * x)\nreturn x\n";
    const std::vector<Particle> plain = particles("x ~ Uniform(0, 1)\nreturn x\n");
    const std::vector<Particle> deferred = particles(text);
    for (std::size_t i = 0; i < plain.size(); ++i) {
      const double x = plain[i].value;
      ASSERT_EQ(deferred[i].value, x);
      ASSERT_NEAR(deferred[i].log_weight, x < chance ? 4950 * x : 0, 1e-10);
    }
  }
}

TEST(Shortcut, NamesAFaultInADeferredBranch) {
  const Model model =
      Model::from_string("x ~ Uniform(0, 1)\nif x < 0.01 then\n  for i in range(50) do y ~ Normal(0, 40 - i)\n");
  EXPECT_THAT([&] { run(model, {}, {.method = Method::importance, .particles = 5000, .seed = 1}); },
              ThrowsMessage<Error>(HasSubstr("the sd of Normal must be positive")));
}

TEST(Shortcut, LosesNoLogarithmAtAFiltersSteps) {
  const Model model = Model::from_string(R"(data y: int[T, 2]
for t in range(T) do
  x ~ Uniform(1, 1.000000001)
  y[t, 0] ~ BernoulliLogit(x)
  for k in range(3) do factor(log(x + k))
  y[t, 1] ~ BernoulliLogit(x)
)");
  const Values ones(std::vector<std::int64_t>(20, 1), {10, 2});
  const Result result = run(model, {{"y", ones}}, {.method = Method::filter, .particles = 1000, .seed = 1});
  EXPECT_NEAR(result.log_evidence, 10 * (std::log(6) - 2 * std::log1p(1 / std::numbers::e)), 1e-6);
}

}  // namespace
}  // namespace mote
