#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <mote/output.hpp>
#include <unordered_map>

#include "diagnostics/wording.hpp"
#include "io/figures.hpp"
#include "io/names.hpp"
#include "io/text.hpp"

namespace mote {
namespace {

using io::rounded;

constexpr std::size_t longest_whole_array = 20;
constexpr std::size_t shown_first = 10;
constexpr std::size_t shown_last = 5;

// A row without numbers is a remark, and does not widen the columns.
struct Row {
  std::string name;
  std::vector<std::string> numbers;
  std::string histogram;
};

std::string error_text(double error) { return rounded(error, error / 10); }

// Quantiles may come from the kept draws. Their error is judged from their own spread, as the sd may be infinite.
double quantile_error(const Summary& variable) {
  constexpr double spread_in_sds = 3.29;
  const bool whole = std::ranges::all_of(variable.draws, [](double draw) {
    return (draw == std::floor(draw) && std::abs(draw) < 0x1p53) || !std::isfinite(draw);
  });
  if (whole && !variable.draws.empty()) return 0;
  const double kept = std::max(static_cast<double>(variable.draws.size()) * variable.present, 1.0);
  const double relative = std::fmax(variable.mcse / variable.sd, variable.draws.empty() ? 0 : 1 / std::sqrt(kept));
  return (variable.q95 - variable.q05) / spread_in_sds * relative;
}

Row row_of(const Summary& variable, bool with_presence) {
  const double error = quantile_error(variable);
  Row row{io::printable(variable.name),
          {rounded(variable.mean, variable.mcse), rounded(variable.sd, variable.mcse), error_text(variable.mcse),
           rounded(variable.q05, error), rounded(variable.q50, error), rounded(variable.q95, error)},
          io::histogram(variable.draws)};
  if (with_presence) row.numbers.push_back(fmt::format("{:.3g}", variable.present));
  return row;
}

// The elements of each array, in order of first appearance.
std::vector<std::vector<const Summary*>> by_array(const std::vector<Summary>& variables) {
  std::vector<std::vector<const Summary*>> arrays;
  std::unordered_map<std::string_view, std::size_t> places;
  for (const Summary& variable : variables) {
    const std::string_view name = std::string_view(variable.name).substr(0, variable.name.find('['));
    const auto [place, is_new] = places.emplace(name, arrays.size());
    if (is_new) arrays.emplace_back();
    arrays[place->second].push_back(&variable);
  }
  return arrays;
}

std::vector<Row> rows_of(const std::vector<Summary>& variables) {
  const bool with_presence =
      std::ranges::any_of(variables, [](const Summary& variable) { return variable.present < 1; });
  std::vector<Row> rows{{"", {"mean", "sd", "mcse", "5%", "50%", "95%"}}};
  if (with_presence) rows[0].numbers.emplace_back("present");
  for (const std::vector<const Summary*>& array : by_array(variables)) {
    for (std::size_t i = 0; i < array.size(); ++i) {
      if (i == shown_first && array.size() > longest_whole_array) {
        i = array.size() - shown_last;
        rows.push_back({fmt::format("... {} more, which --json lists", i - shown_first)});
      }
      rows.push_back(row_of(*array[i], with_presence));
    }
  }
  return rows;
}

// Pads one column so that the decimal points stand above each other. The heading is the first row.
void align_numbers(std::vector<Row>& rows, std::size_t column) {
  const auto fraction = [](const std::string& number) {
    return number.size() - std::min(number.find_first_of(".e"), number.size());
  };
  std::vector<std::string*> cells;
  for (Row& row : rows) {
    if (!row.numbers.empty()) cells.push_back(&row.numbers[column]);
  }
  std::size_t widest_fraction = 0;
  for (std::size_t i = 1; i < cells.size(); ++i) widest_fraction = std::max(widest_fraction, fraction(*cells[i]));
  for (std::size_t i = 1; i < cells.size(); ++i) cells[i]->append(widest_fraction - fraction(*cells[i]), ' ');
  std::size_t width = 0;
  for (const std::string* cell : cells) width = std::max(width, cell->size());
  for (std::string* cell : cells) cell->insert(0, width - cell->size(), ' ');
}

std::string variable_table(const std::vector<Summary>& variables) {
  std::vector<Row> rows = rows_of(variables);
  for (std::size_t column = 0; column < rows[0].numbers.size(); ++column) align_numbers(rows, column);
  std::size_t name_width = 0;
  for (const Row& row : rows) name_width = std::max(name_width, row.numbers.empty() ? 0 : io::display_width(row.name));

  std::string text;
  for (const Row& row : rows) {
    text += row.name;
    if (!row.numbers.empty()) {
      text.append(name_width - io::display_width(row.name), ' ');
      text += fmt::format("  {}  {}", fmt::join(row.numbers, "  "), row.histogram);
      text.erase(text.find_last_not_of(' ') + 1);
    }
    text += '\n';
  }
  return text;
}

std::string name_list(const std::vector<std::string>& names) {
  const std::size_t shown = names.size() > longest_whole_array ? shown_first : names.size();
  std::string text = io::printable(fmt::format("{}", fmt::join(names.begin(), names.begin() + shown, ", ")));
  return shown == names.size() ? text : fmt::format("{} and {} more", text, names.size() - shown);
}

std::string fact(std::string_view label, std::string_view text) { return fmt::format("{:<17}{}\n", label, text); }

}  // namespace

std::string to_table(const Result& result) {
  std::string text = result.variables.empty() ? "" : variable_table(result.variables) + '\n';

  const double error = result.log_evidence_se;
  text += fact("log evidence", std::isnan(result.log_evidence) ? "none: the density is not known to be normalised"
                                                               : rounded(result.log_evidence, error) +
                                                                     (error == 0 ? "" : " ± " + error_text(error)));
  std::string weights = fmt::format("{:.0f} of {}", result.ess, io::counted(result.particles, "particle"));
  if (result.inner_particles > 0) weights += fmt::format(", each with a filter of {}", result.inner_particles);
  if (std::isfinite(result.pareto_k)) weights += fmt::format(", Pareto k {:.2f}", result.pareto_k);
  text += fact("effective size", weights);
  const auto least_mixed = std::ranges::max_element(result.variables, {}, &Summary::rhat);
  if (least_mixed != result.variables.end() && least_mixed->rhat > 0)
    text += fact("largest R-hat", fmt::format("{:.3f}", least_mixed->rhat));
  if (!result.filtered.empty())
    text += fact("filtered", io::counted(std::ssize(result.filtered), "value") + ", which --json lists");
  if (!result.reliable) text += fact("reliable", "NO: see the warnings");

  text += fact("data", fmt::format("{} observed, {} missing", io::counted(result.observed_values, "value"),
                                   result.missing_values));
  if (!result.defaults_used.empty()) text += fact("defaults used", name_list(result.defaults_used));
  if (!result.ignored_columns.empty()) text += fact("columns ignored", name_list(result.ignored_columns));

  text += fact("method",
               fmt::format("{}{}{}", io::name_of(result.method), result.reason.empty() ? "" : ": ", result.reason));
  text += fact("seed", std::to_string(result.seed));
  return text +
         fact("device", fmt::format("{}, {}; {:.2f} s to compile, {:.2f} s to sample", io::name_of(result.device),
                                    io::name_of(result.precision), result.seconds.compile, result.seconds.sample));
}

std::string to_table(const Density& density) {
  std::string text = fact("log density", number_text(density.log_density));
  for (const auto& [address, slope] : density.gradient.value_or(Trace())) {
    text += fact(fmt::format("d/d {} ", io::printable(address)), number_text(slope));
  }
  return text;
}

}  // namespace mote
