// Makes docs/distributions.md from the table. With MOTE_UPDATE=1 in the environment, the test rewrites the page.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "ir/distribution.hpp"

namespace mote::ir::testing {
namespace {

constexpr std::string_view introduction = R"(# Distributions

<!-- Made from the records in ir/distributions/. Run `MOTE_UPDATE=1 scripts/test` after changing one. -->

Arguments go by position or by name. An argument that breaks its constraint stops the run, with its line and value.

- `log_density` is normalised. It is `-inf` outside the support, and takes its limit at an end of it, so
  `Exponential(2)` scores `log(2)` at 0.
- `log_cdf` and `log_ccdf` keep their digits in both tails. Vectors, matrices and `Weight` have neither.
- A matrix is drawn, observed and given as the free elements of its lower triangle, each with an address such as
  `S[2,0]`, and its density is theirs. The others follow from those. It takes no `via`, and `--predict` replicates each
  element given those before it.
- Samplers are exact, and take bounded expected time for all arguments. A draw that would underflow, overflow or
  round to an end of a continuous support becomes the nearest number inside it.
- Counts are 64-bit integers, so some samplers have a limit, given below. Scoring has none.

[distributions-speed.md](distributions-speed.md) has the speed and accuracy of each.
)";

std::string values_of(const Distribution& family) {
  if (family.traits) return "";
  if (family.elements) return " Gives a square matrix.";
  if (family.domain == Domain::real_vector) return " Gives a vector of reals.";
  if (family.domain == Domain::integer_vector) return " Gives a vector of integers.";
  const std::string kind = family.domain == Domain::integer ? "an integer" : "a real";
  const auto [low, high, open] = family.range;
  if (low == -infinity || (family.bounds && family.domain == Domain::real)) return fmt::format(" Gives {}.", kind);
  if (high < infinity) return fmt::format(" Gives {} from {} to {}.", kind, low, high);
  return fmt::format(" Gives {} {} {}.", kind, family.domain == Domain::integer ? "from" : "above", low);
}

std::string constraint_of(const Parameter& parameter) {
  const Constraint& constraint = *parameter.constraint;
  if (parameter.kind == Parameter::Kind::law) return "is a distribution";
  if (parameter.kind == Parameter::Kind::components) return "are distributions";
  if (parameter.kind == Parameter::Kind::vector) {
    return fmt::format("is a vector whose elements must {}{}", constraint.wording,
                       constraint.sums_to_one ? ", and sum to 1 within 1e-6 (1e-5 in `f32`)" : "");
  }
  if (constraint.wording.empty()) return "is an integer";
  return fmt::format("{}must {}", parameter.kind == Parameter::Kind::integer ? "is an integer, and " : "",
                     constraint.wording);
}

std::string section_of(const Distribution& family) {
  std::vector<std::string_view> names;
  std::string constraints;
  for (const Parameter& parameter : family.parameters) {
    names.push_back(parameter.name);
    constraints += fmt::format("- `{}` {}.\n", parameter.name, constraint_of(parameter));
  }
  if (const auto& limit = family.draw_limit) {
    constraints +=
        fmt::format("- A draw needs `{}` to be at {} {}{}.\n", names[limit->parameter],
                    limit->least > 0 ? "least" : "most", limit->least > 0 ? limit->least : limit->most,
                    limit->most_in_float < infinity ? fmt::format(" ({} in `f32`)", limit->most_in_float) : "");
  }
  return fmt::format("\n## {}({})\n\n{}{}\n\n{}", family.name, fmt::join(names, ", "), family.summary,
                     values_of(family), constraints);
}

TEST(Page, IsCurrent) {
  const char* path = MOTE_SOURCE_DIR "/docs/distributions.md";
  std::string page(introduction);
  for (const Distribution* family : distributions()) page += section_of(*family);
  if (std::getenv("MOTE_UPDATE") != nullptr) std::ofstream(path) << page;  // NOLINT(concurrency-mt-unsafe)
  EXPECT_EQ((std::ostringstream() << std::ifstream(path).rdbuf()).str(), page);
}

}  // namespace
}  // namespace mote::ir::testing
