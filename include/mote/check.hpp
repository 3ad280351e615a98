// The static checker: proves that a model cannot go wrong, or shows a trace in which it does.
#pragma once

#include <cstdint>
#include <mote/model.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace mote {

enum class Code : std::uint8_t {
  invalid_parameter,
  impossible_observation,
  index_out_of_range,
  unassigned_variable,
  duplicate_address,
  zero_divisor,
  shape_mismatch,
  missing_data,
  undefined_value,
  guide_support,
  guide_missing_address,
  guide_extra_address,
  hmc_discrete,
  hmc_random_control,
  hmc_discontinuity,
  hmc_random_support,
};

// Such as "invalid-parameter".
std::string_view name_of(Code code);
// One sentence on what it means.
std::string_view description_of(Code code);

// An obligation that is not proved either has a witness, or is beyond the checker.
enum class Verdict : std::uint8_t { violated, unknown };

struct Finding {
  Code code = Code::invalid_parameter;
  Verdict verdict = Verdict::violated;
  Span span;
  // Of the draw or the observation concerned, if there is one.
  std::string address;
  std::string message;
  // The draws of a run that shows the fault, up to the fault; for a proposal, of the model's whole run.
  Trace witness;
  // The sizes and the elements of data that this run reads, if the model was checked without data.
  Trace data;
  // The names among those that lead to the fault, nearest first.
  std::vector<std::string> causes;

  // As a compiler prints it.
  [[nodiscard]] Diagnostic diagnostic() const;
};

struct CheckOptions {
  // Asks that the model cover the guide and the `via` proposals, as variational inference needs.
  bool reverse = false;
  // Also finds what breaks gradient-based samplers.
  bool hmc = false;
  // Turns the draws at these addresses into observations.
  Trace given;
};

struct CheckReport {
  std::int64_t proved = 0;
  // In the order of the source, with at most one of each code for a statement.
  std::vector<Finding> findings;
  // The obligations left aside because there were already too many findings.
  std::int64_t skipped = 0;
  // The check holds for all data within the declared bounds, rather than for the data given.
  bool for_all_data = false;
};

// If `data` is empty and the declarations' defaults do not fill every one of them, the check is for all data.
CheckReport check(const Model& model, const Data& data = {}, const CheckOptions& options = {});

// Each finding as a compiler's message, and a line of totals.
std::string to_text(const CheckReport& report);
std::string to_json(const CheckReport& report);
// SARIF 2.1.0, for CI systems and editors.
std::string to_sarif(const CheckReport& report);

}  // namespace mote
