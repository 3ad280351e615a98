// What the analyses claim of random programs, against a plain evaluator that shares only the parser with them.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <mote/check.hpp>
#include <mote/query.hpp>
#include <random>

#include "analysis/addresses.hpp"
#include "analysis/solver/prover.hpp"
#include "frontend/parser.hpp"
#include "ir/lower.hpp"
#include "programs/evaluator.hpp"
#include "programs/generator.hpp"

namespace mote::analysis {
namespace {

using mote::testing::Evaluation;

constexpr int runs_a_program = 40;
const std::vector<std::string> results{"x", "y", "z", "j", "k", "a[1]", "b[0]", "c[2]"};

ast::File parse(const std::string& text) { return frontend::parse_file(std::make_shared<Source>("random.mote", text)); }

std::string stem(const std::string& address) { return address.substr(0, address.find('[')); }

struct Sample {
  Trace trace;
  Evaluation outcome;
  [[nodiscard]] bool alive() const { return std::isfinite(outcome.log_weight); }
};

class RandomModel : public ::testing::TestWithParam<int> {
 protected:
  // The draws in `kept` keep their values, and the others come from their supports.
  Sample run(const Trace& kept = {}) {
    Sample made;
    made.outcome = mote::testing::evaluate(file, [&](const std::string& address) {
      return made.trace[address] = kept.contains(address) ? kept.at(address) : draw(address);
    });
    return made;
  }

  std::vector<Sample> live_runs() {
    std::vector<Sample> runs;
    for (int i = 0; i < runs_a_program; ++i) {
      if (Sample next = run(); next.alive()) runs.push_back(std::move(next));
    }
    return runs;
  }

  // With a statement just before the model returns.
  [[nodiscard]] std::string ending_with(const std::string& statement) const {
    return std::string(text).insert(text.rfind("  return"), "  " + statement + "\n");
  }

  [[nodiscard]] QueryResult ask_at_the_end(Endpoint endpoint, const std::string& expression) const {
    return query(
        model, {},
        {.endpoint = endpoint, .at = std::to_string(std::ranges::count(text, '\n')), .expression = expression});
  }

  const std::string text = mote::testing::random_program(GetParam());
  const ast::File file = parse(text);
  const Model model = Model::from_string(text);
  std::mt19937_64 random{static_cast<std::uint64_t>(GetParam())};

 private:
  double draw(const std::string& address) {
    const std::string start = stem(address) + " ~ ";
    const std::string_view law = std::string_view(text).substr(text.find(start) + start.size());
    const double unit = static_cast<double>(random() >> 11U) * 0x1p-53;
    if (law.starts_with("Bernoulli") || law.starts_with("Discrete")) return std::floor(unit * (law[0] == 'B' ? 2 : 4));
    return (2 * unit - 1) * (law.starts_with("Normal") ? 5 : 1);
  }
};

TEST_P(RandomModel, EveryValueLiesInItsInterval) {
  SCOPED_TRACE(text);
  const std::vector<Sample> runs = live_runs();
  const ir::Program program = ir::lower(file, {});
  for (const Arithmetic arithmetic : {Arithmetic::machine, Arithmetic::exact}) {
    for (const std::int64_t unrolling : {0, 300, 100'000}) {
      const Intervals intervals(program, {.arithmetic = arithmetic, .unrolling = unrolling});
      std::map<std::string, Interval> ranges;
      for (const Event& event : intervals.flow().events) {
        if (!event.is(ir::Operation::record)) continue;
        Interval& range = ranges[stem(event.site->address->family())];
        range = join(range, intervals.at(event.value, event.predicate));
      }
      for (const Sample& sample : runs) {
        for (const auto& [name, value] : sample.outcome.values) {
          const Interval range = ranges.contains(stem(name)) ? ranges[stem(name)] : Interval::anything();
          // The evaluator sums in another order.
          const Interval near{value - 1e-9, value + 1e-9};
          ASSERT_FALSE(meet(range, near).empty()) << name << " = " << value << " with unrolling " << unrolling;
        }
      }
    }
  }
  for (const std::string& name : results) {
    const auto range = std::get<ValueRange>(ask_at_the_end(Endpoint::value_range, name));
    for (const Sample& sample : runs) {
      const double value = sample.outcome.values.at(name);
      ASSERT_TRUE(range.low - 1e-9 <= value && value <= range.high + 1e-9) << name << " = " << value;
    }
  }
}

TEST_P(RandomModel, DrawsOutsideTheProvenanceChangeNothing) {
  SCOPED_TRACE(text);
  for (const std::string& name : results) {
    std::set<std::string> provenance;
    const QueryResult answer = ask_at_the_end(Endpoint::provenance, name);
    for (const std::string& address : std::get<std::vector<std::string>>(answer)) {
      provenance.insert(stem(address));
    }
    for (const Sample& sample : live_runs()) {
      Trace kept = sample.trace;
      std::erase_if(kept, [&](const auto& draw) { return !provenance.contains(stem(draw.first)); });
      const Sample other = run(kept);
      if (!other.alive()) continue;
      ASSERT_EQ(other.outcome.values.at(name), sample.outcome.values.at(name)) << name;
    }
  }
}

TEST_P(RandomModel, NoFaultIsMissedAndEveryWitnessReproduces) {
  SCOPED_TRACE(text);
  const CheckReport report = check(model);
  for (int i = 0; i < runs_a_program && report.findings.empty(); ++i)
    ASSERT_FALSE(std::isnan(run().outcome.log_weight));
  for (const Finding& finding : report.findings) {
    EXPECT_EQ(finding.code, Code::index_out_of_range) << finding.diagnostic().render();
    EXPECT_TRUE(finding.verdict == Verdict::unknown || std::isnan(run(finding.witness).outcome.log_weight));
  }
}

TEST_P(RandomModel, WitnessesStopTheCompiledModel) {
  const std::string faulty = ending_with("last ~ Normal(0, x - y)");
  SCOPED_TRACE(faulty);
  const Model changed = Model::from_string(faulty);
  for (const Finding& finding : check(changed).findings) {
    if (finding.verdict == Verdict::unknown) continue;
    try {
      density(changed, {}, finding.witness);
      ADD_FAILURE() << "no fault for " << finding.diagnostic().render();
    } catch (const Error& error) {
      EXPECT_EQ(error.diagnostic().span.begin, finding.span.begin) << error.what();
    }
  }
}

// A check finds most faults by search, so this puts the solver alone before claims that a run is known to break.
TEST_P(RandomModel, TheSolverProvesNothingThatARunBreaks) {
  const std::vector<Sample> runs = live_runs();
  if (runs.empty()) return;
  const std::string& first = results[random() % results.size()];
  const std::string& second = results[random() % results.size()];
  const int weight = static_cast<int>(random() % 3) - 1;
  const auto quantity = [&](const Sample& sample) {
    return sample.outcome.values.at(first) + weight * sample.outcome.values.at(second);
  };
  const double value =
      quantity(random() % 2 == 0 ? std::ranges::min(runs, {}, quantity) : std::ranges::max(runs, {}, quantity));
  const std::string faulty =
      ending_with(fmt::format("last ~ Exponential(abs({} + {} * {} - {:.9f}) - 1e-6)", first, weight, second, value));
  SCOPED_TRACE(faulty);
  const ir::Program program = ir::lower(parse(faulty), {});
  const auto flow = std::make_shared<Flow>(program);
  const Intervals intervals(flow, {.arithmetic = Arithmetic::exact, .unrolling = GetParam() % 2 * 20'000});
  const Provenance provenance(flow);
  Knowledge knowledge(intervals, provenance);
  Prover prover(knowledge, false);
  const auto last = std::ranges::find_if(flow->events.rbegin(), flow->events.rend(), [](const Event& event) {
    return event.is(ir::Operation::check) && event.site->message.starts_with("the rate");
  });
  ASSERT_TRUE(intervals.visits(*last).value.can_be_false());
  const Question question{{Claim::holds, flow->number(*last)}};
  for (int level = 0; level < 3; ++level) {
    const Answer answer = prover.ask(question, level);
    ASSERT_FALSE(answer.never) << "at level " << level;
    if (level < 2) prover.strengthen(question, answer, level);
  }
}

TEST_P(RandomModel, NoImplicitAddressNeedsATestAtRunTime) {
  const ir::Program program = ir::lower(file, {});
  EXPECT_EQ(repeatable_families(program, *program.model, Intervals(program), false), std::set<std::string>()) << text;
}

int program_count() {
  const char* wanted = std::getenv("MOTE_RANDOM_PROGRAMS");
  return wanted != nullptr ? std::stoi(wanted) : 12;
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomModel, ::testing::Range(0, program_count()));

}  // namespace
}  // namespace mote::analysis
