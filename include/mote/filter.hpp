// A particle filter that takes its data one row at a time, in constant memory.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <mote/model.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace mote {

// One row of one array of data, in row-major order. NaN is a missing value. It refers to the name and the values,
// and copies neither.
class Reading {
 public:
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Reading(std::string_view name, Number value) : name_(name), scalar_(static_cast<double>(value)) {}
  Reading(std::string_view name, std::span<const double> values) : name_(name), values_(values) {}
  Reading(std::string_view name, std::initializer_list<double> values) : name_(name), values_(values) {}

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] std::span<const double> values() const { return scalar_ ? std::span(&*scalar_, 1) : values_; }

 private:
  std::string_view name_;
  std::optional<double> scalar_;
  std::span<const double> values_;
};

// One step is one iteration of the model's outer loop, `for t in range(T)`, and takes the row t of each array whose
// length is T. For one seed it gives the numbers that `run` does with Method::filter.
class Filter {
 public:
  static constexpr std::int64_t default_particles = 10'000;
  // How many rows back the model may read, and the most values in a row of ragged data.
  static constexpr std::int64_t history = 64;
  static constexpr std::int64_t longest_row = 1024;

  struct Step {
    // The row that it took, from 0.
    std::int64_t row = -1;
    double log_evidence_gain = 0;
    double log_evidence = 0;
    double ess = 0;
    // False if too few particles carry the weight, or descend from what was drawn before the loop.
    bool reliable = true;
  };

  // `data` holds all that does not arrive by rows. Any rows that it has are taken now.
  explicit Filter(const Model& model, const Data& data = {}, const RunOptions& options = {});
  Filter(Filter&&) noexcept;
  Filter& operator=(Filter&&) noexcept;
  ~Filter();

  // Allocates and compiles nothing, unless it throws, and then it leaves the filter as it was.
  Step step(std::span<const Reading> row);
  Step step(std::initializer_list<Reading> row) { return step(std::span(row)); }
  // The same from a line of text: a JSON object, or a row of CSV. The first line of CSV is its header, which takes
  // no step, and neither does a blank line. Rows that an `every` column shows to be absent are taken first, as
  // missing values. `place` stands for the line in messages.
  std::optional<Step> step_from_text(std::string_view line, std::string_view place = "input");

  [[nodiscard]] const Step& last_step() const;
  [[nodiscard]] std::uint64_t seed() const;
  [[nodiscard]] double log_evidence_se() const;
  // Why the last step is not reliable, if it is not.
  [[nodiscard]] std::vector<Diagnostic> warnings() const;

  // What the last step recorded, what it drew for missing data, and what the model would return if it ended there,
  // given the data so far. These have no quantiles and no draws.
  [[nodiscard]] std::vector<Summary> summaries() const;
  // A name is as in `x[17]`, or leaves out the row, as in `x`. Each throws if there is no such value.
  [[nodiscard]] Summary summary(std::string_view name) const;
  // The value in each particle, NaN where it has none.
  [[nodiscard]] std::vector<double> particles(std::string_view name) const;
  // They sum to 1.
  [[nodiscard]] std::vector<double> weights() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// One line of JSON, with its line break, about a step that was taken or one that failed.
std::string to_json(const Error& error);
std::string to_json(const Filter::Step& step, double log_evidence_se, const std::vector<Summary>& filtered);

}  // namespace mote
