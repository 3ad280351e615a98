#include "api/terms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "api/compile.hpp"
#include "api/series_loop.hpp"
#include "io/checkpoint_file.hpp"
#include "io/names.hpp"

namespace mote::api {
namespace {

std::vector<std::uint32_t> row_checksums(const DataArray& array) {
  // A missing value is never mistaken for the 0 that stands in for it.
  constexpr std::string_view missing = "missing";
  const char* values = array.type == Type::real ? reinterpret_cast<const char*>(array.reals.data())
                                                : reinterpret_cast<const char*>(array.integers.data());
  std::vector<std::uint32_t> checksums(array.shape.empty() ? 1 : array.shape[0]);
  std::size_t at = 0;
  for (std::size_t row = 0; row < checksums.size(); ++row) {
    const std::size_t end = array.row_starts.empty() ? at + array.size() / checksums.size() : array.row_starts[row + 1];
    for (; at < end; ++at) {
      const bool known = array.missing.empty() || array.missing[at] == 0;
      checksums[row] = io::checksum(known ? std::string_view(values + at * sizeof(double), sizeof(double)) : missing,
                                    checksums[row]);
    }
  }
  return checksums;
}

template <class Value>
std::map<std::string, Value> by_name(const std::vector<std::pair<std::string, Value>>& list) {
  return {list.begin(), list.end()};
}

// Calls `differs` for each name that has another value on the two sides. An absent one has the empty value.
template <class Value, class Visit>
void compare(std::map<std::string, Value> saved, std::map<std::string, Value> now, const Visit& differs) {
  for (const auto& entry : saved) now[entry.first];
  for (const auto& [name, value] : now) {
    if (saved[name] != value) differs(name, saved[name], value);
  }
}

void require_same_model(const std::string& saved, const std::shared_ptr<const Source>& source) {
  if (saved == source->text()) return;
  const auto at = static_cast<std::uint32_t>(std::ranges::mismatch(saved, source->text()).in1 - saved.begin());
  const int line = source->line_at(at);
  const std::string_view text = source->line_text(line);
  const auto start = static_cast<std::uint32_t>(text.data() - source->text().data());
  throw Error({source, start, start + static_cast<std::uint32_t>(text.size())},
              fmt::format("the model `{}` has changed, first in line {}", source->name(), line));
}

// The first option that differs, as each side has it.
std::optional<std::pair<std::string, std::string>> other_option(const Terms& one, const Terms& other) {
  std::optional<std::pair<std::string, std::string>> first;
  const auto note = [&](std::string_view name, std::string_view was, std::string_view is) {
    const auto worded = [&](std::string_view value) {
      return value.empty() ? fmt::format("no {}", name)
                           : fmt::format("{}{}{}", name, value == "on" ? "" : " ", value == "on" ? "" : value);
    };
    if (!first && was != is) first.emplace(worded(was), worded(is));
  };
  compare(by_name(one.options), by_name(other.options), note);
  note("--seed", fmt::to_string(one.seed), fmt::to_string(other.seed));
  if (one.device != DeviceKind::automatic && other.device != DeviceKind::automatic)
    note("--device", io::name_of(one.device), io::name_of(other.device));
  return first;
}

Error changed_row(const DataArray& array, std::size_t row) {
  Diagnostic change{.message = array.shape.empty() ? fmt::format("the data `{}` has changed", array.name)
                                                   : fmt::format("the data has changed at `{}[{}]`", array.name,
                                                                 static_cast<std::int64_t>(row) + array.first_index)};
  if (!array.shape.empty()) change.notes.emplace_back("rows may be added at the end, but no earlier row may change");
  if (row < array.lines.size() && array.lines[row] > 0)
    change.place = fmt::format("{}:{}", array.file, array.lines[row]);
  return Error(std::move(change));
}

}  // namespace

void transfer(inference::Archive& archive, Terms& terms) {
  auto& [seed, device, model, options, data, labels] = terms;
  archive(seed, device, model, options, data, labels);
  archive.require(device <= DeviceKind::cuda);
}

Terms terms_of(const Model& model, const Dataset& dataset, const RunOptions& options, const Outputs& outputs,
               int ranks) {
  const auto unless = [](auto value, auto usual) { return value == usual ? "" : fmt::format("{}", value); };
  Terms terms{.seed = options.seed.value_or(0),
              .device = options.device,
              .model = model.parsed().file.source->text(),
              .options = {{"--method", std::string(io::name_of(options.method))},
                          {"--particles", unless(options.particles, 0)},
                          {"--precision", std::string(io::name_of(options.precision))},
                          {"--max-iterations", fmt::to_string(options.max_iterations)},
                          {"--ess-threshold", fmt::to_string(options.ess_threshold)},
                          {"--forecast", unless(options.forecast, 0)},
                          {"--draws", fmt::to_string(options.draws)},
                          {"--predict", outputs.predict ? "on" : ""},
                          {"mpirun -n", unless(ranks, 1)}},
              .labels = {dataset.labels.begin(), dataset.labels.end()}};
  for (const auto& [address, value] : options.given)
    terms.options.emplace_back("--given " + address, fmt::format("= {}", value));
  for (const DataArray& array : dataset.arrays) {
    const auto is_its_length = [&](const DataDeclaration& other) { return has_length(other, array.name); };
    if (std::ranges::none_of(model.parsed().file.data, is_its_length))
      terms.data.emplace_back(array.name, row_checksums(array));
  }
  return terms;
}

void fill_open_choices(RunOptions& options, const Terms& saved) {
  std::map<std::string, std::string> earlier = by_name(saved.options);
  const std::string& count = earlier["--particles"];
  if (options.particles == 0) std::from_chars(count.data(), count.data() + count.size(), options.particles);
  for (const Method method : {Method::importance, Method::temper, Method::filter, Method::smc2, Method::pmmh}) {
    if (options.method == Method::automatic && earlier["--method"] == io::name_of(method)) options.method = method;
  }
}

std::vector<std::string> require_same(const Terms& saved, const Terms& now, const Model& model,
                                      const Dataset& dataset) {
  require_same_model(saved.model, model.parsed().file.source);
  if (const auto option = other_option(saved, now))
    throw Error(fmt::format("it was made with {}, and this run has {}", option->first, option->second));
  compare(by_name(saved.labels), by_name(now.labels), [](const std::string& count, const auto&, const auto&) {
    throw Error(fmt::format("the labels of the categories that `{}` counts have changed", count));
  });

  std::vector<std::string> longer;
  compare(by_name(saved.data), by_name(now.data), [&](const std::string& name, const auto& was, const auto& is) {
    const auto array = std::ranges::find(dataset.arrays, name, &DataArray::name);
    const auto [old_row, new_row] = std::ranges::mismatch(was, is);
    if (old_row != was.end() && new_row == is.end())
      throw Error(fmt::format("the data `{}` had {} rows, and now has {}", name, was.size(), is.size()));
    if (old_row != was.end() || array->shape.empty()) throw changed_row(*array, new_row - is.begin());
    longer.push_back(name);
  });
  return longer;
}

Terms abridged(Terms terms) {
  for (auto& [name, rows] : terms.data) {
    const std::string_view bytes(reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(rows[0]));
    rows = {static_cast<std::uint32_t>(rows.size()), io::checksum(bytes)};
  }
  return terms;
}

void require_same_as_first_rank(const Terms& first, const Terms& own, int rank) {
  if (own.model != first.model) throw Error(fmt::format("rank {} was given another model than rank 0", rank));
  if (const auto option = other_option(own, first))
    throw Error(fmt::format("rank {} was given {}, and rank 0 {}", rank, option->first, option->second));
  const auto refuse = [&](const std::string& name, const auto&, const auto&) {
    throw Error(fmt::format("rank {} was given other data than rank 0, in `{}`", rank, name));
  };
  compare(by_name(first.data), by_name(own.data), refuse);
  compare(by_name(first.labels), by_name(own.labels), refuse);
}

}  // namespace mote::api
