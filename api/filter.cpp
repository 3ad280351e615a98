#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <mote/filter.hpp>
#include <numeric>
#include <random>

#include "api/check.hpp"
#include "api/compile.hpp"
#include "api/endless.hpp"
#include "api/row_parser.hpp"
#include "diagnostics/wording.hpp"
#include "inference/counts.hpp"
#include "inference/online.hpp"
#include "kernels/feed.hpp"

namespace mote {
namespace {

RunOptions settled(RunOptions options) {
  inference::check_counts(options);
  if (options.method != Method::automatic && options.method != Method::filter)
    throw Error("only the method `filter` takes its data one row at a time");
  if (options.mpi) throw Error("an online filter runs in one process, and cannot be shared among ranks");
  if (!options.checkpoint.empty() || !options.resume.empty())
    throw Error("an online filter has no checkpoint; to go on later with more rows, run on a file with --checkpoint");
  if (options.forecast != 0) throw Error("an online filter forecasts when it is given rows of missing values");
  if (options.particles == 0) options.particles = Filter::default_particles;
  if (!options.seed) options.seed = std::random_device()();
  return options;
}

std::shared_ptr<const ir::Program> lowered(const api::Endless& endless, const RunOptions& options) {
  auto program = std::make_shared<ir::Program>(ir::lower(endless.file, api::lower_options(endless.dataset, options)));
  ir::require_proper(*program, "a particle filter");
  api::check_before_run(*program);
  return program;
}

std::int64_t widest_row(const api::Endless& endless) {
  return std::ranges::max(endless.streams, {}, &api::Stream::width).width;
}

// What is wrong with a value, or null.
const char* flaw_of(double value, const DataDeclaration& declaration, const api::Stream& stream) {
  if (std::isnan(value)) return declaration.ragged ? "be left out of a ragged row instead of missing" : nullptr;
  if (std::isinf(value)) return "be finite";
  if (declaration.type() == Type::boolean && value != 0 && value != 1) return "be 0 or 1";
  if (declaration.type() == Type::integer && (value != std::floor(value) || std::abs(value) > 0x1p53))
    return "be an int";
  if (!declaration.bounds) return nullptr;
  const bool above = declaration.bounds->low_open ? value > stream.low : value >= stream.low;
  const bool below = declaration.bounds->high_open ? value < stream.high : value <= stream.high;
  return above && below ? nullptr : "lie within its declared bounds";
}

// "x" for "x[17]", and "m[2]" for "m[17,2]".
std::string without_row(std::string name, std::int64_t row) {
  if (const auto at = name.find(fmt::format("[{}]", row)); at != std::string::npos)
    return name.erase(at, name.find(']', at) + 1 - at);
  const auto at = name.find(fmt::format("[{},", row));
  return at == std::string::npos ? name : name.erase(at + 1, name.find(',', at) - at);
}

}  // namespace

struct Filter::State {
  State(const Model& model, const Data& data, const RunOptions& given)
      : options(settled(given)),
        endless(api::make_endless(model.parsed().file, data)),
        device(options.device, options.threads),
        stepper(lowered(endless, options), device),
        feed(stepper, endless.first_row, history, widest_row(endless)),
        online(stepper, options),
        parser(endless),
        keys(endless.streams.size()) {
    last.ess = static_cast<double>(options.particles);
    if (endless.first_row == 0) online.advance();
  }

  [[nodiscard]] const DataDeclaration& declaration_of(const api::Stream& stream) const {
    return endless.file.data[stream.declaration];
  }

  void check_names(std::span<const Reading> row) const {
    for (const Reading& reading : row) {
      if (std::ranges::count(row, reading.name(), &Reading::name) > 1)
        throw Error(fmt::format("the row has `{}` twice", reading.name()));
      const auto is_named = [&](const api::Stream& stream) { return stream.past.name == reading.name(); };
      if (std::ranges::any_of(endless.streams, is_named)) continue;
      std::vector<std::string> names;
      for (const api::Stream& stream : endless.streams) names.push_back(stream.past.name);
      throw Error(fmt::format("the model has no data `{}` that arrives by rows{}", reading.name(),
                              suggestion(reading.name(), names)));
    }
  }

  void check_values(std::size_t number, std::span<const double> values) const {
    const api::Stream& stream = endless.streams[number];
    const DataDeclaration& declaration = declaration_of(stream);
    const std::int64_t row = last.row + 1;
    if (declaration.ragged ? std::ssize(values) > stream.width : std::ssize(values) != stream.width) {
      throw Error(fmt::format("a row of `{}` takes {}{} values, but row {} has {}", declaration.name,
                              declaration.ragged ? "at most " : "", stream.width, row, values.size()));
    }
    for (const double value : values) {
      if (const char* flaw = flaw_of(value, declaration, stream))
        throw Error(fmt::format("`{}[{}]` must {}, but has {}", declaration.name, row, flaw, number_text(value)));
    }
    if (declaration.every && keys[number] && values[0] != *keys[number] + static_cast<double>(*declaration.every)) {
      throw Error(fmt::format("`{}[{}]` is not {} after the row before it; give an absent row as missing values",
                              declaration.name, row, *declaration.every));
    }
  }

  void write(std::span<const Reading> row) {
    check_names(row);
    for (std::size_t i = 0; i < endless.streams.size(); ++i) {
      const api::Stream& stream = endless.streams[i];
      const auto reading = std::ranges::find(row, std::string_view(stream.past.name), &Reading::name);
      if (reading == row.end() && !feed.reads(stream.declaration)) continue;
      if (reading == row.end())
        throw Error(fmt::format("the row lacks `{}`; a missing value is NaN", stream.past.name));
      check_values(i, reading->values());
      feed.write(stream.declaration, reading->values());
    }
  }

  void commit(std::span<const Reading> row) {
    feed.commit();
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const auto reading = std::ranges::find(row, std::string_view(endless.streams[i].past.name), &Reading::name);
      keys[i] = reading == row.end() || reading->values().empty() ? std::nullopt : std::optional(reading->values()[0]);
    }
  }

  Step step(std::span<const Reading> row) {
    write(row);
    // What precedes the loop runs with the last row that no iteration takes.
    const double least_ess = last.row + 2 >= endless.first_row ? online.advance() : last.ess;
    commit(row);
    const kernels::Island island = online.current().island();
    collapsed = stepper.structure().random && inference::has_collapsed(least_ess, options.particles);
    last = {
        .row = last.row + 1,
        .log_evidence_gain = island.log_evidence - last.log_evidence,
        .log_evidence = island.log_evidence,
        .ess = started() ? island.ess : last.ess,
        .reliable = !collapsed && !inference::has_forgotten(stepper.structure(), online.current().ancestry().variance)};
    return last;
  }

  Step step(const std::vector<std::vector<double>>& values) {
    std::vector<Reading> row;
    for (std::size_t i = 0; i < values.size(); ++i) row.emplace_back(endless.streams[i].past.name, values[i]);
    return step(row);
  }

  // Takes a row of missing values for each that an `every` column shows to be absent before this one.
  void fill_gap(const std::vector<std::vector<double>>& values) {
    constexpr double longest_gap = 100'000;
    for (std::size_t key = 0; key < keys.size(); ++key) {
      const std::optional<std::int64_t> every = declaration_of(endless.streams[key]).every;
      const double rows = every && keys[key] ? (values[key].at(0) - *keys[key]) / static_cast<double>(*every) : 0;
      if (rows != std::floor(rows) || rows > longest_gap) continue;
      std::vector<std::vector<double>> absent;
      absent.reserve(keys.size());
      for (const api::Stream& stream : endless.streams)
        absent.emplace_back(declaration_of(stream).ragged ? 0 : stream.width, std::nan(""));
      for (auto left = static_cast<std::int64_t>(rows) - 1; left > 0; --left) {
        absent[key][0] = values[key][0] - static_cast<double>(left * every.value_or(0));
        step(absent);
      }
    }
  }

  [[nodiscard]] bool started() const { return online.current().steps > 0; }

  [[nodiscard]] std::vector<kernels::Reported> records() {
    return started() ? online.swarm().records(online.current()) : std::vector<kernels::Reported>();
  }

  kernels::Reported find(std::string_view name) {
    std::vector<std::string> names;
    for (const kernels::Reported& record : records()) {
      const std::string full = stepper.name_of(record.label);
      if (name == full || name == names.emplace_back(without_row(full, last.row))) return record;
    }
    throw Error(fmt::format("the last step reported no `{}`{}", name, suggestion(name, names)));
  }

  std::vector<Summary> summaries(std::span<const kernels::Reported> values) {
    std::vector<Summary> found;
    for (auto& [label, summary] : inference::filtered(online.swarm(), online.previous(), online.current(), values)) {
      summary.name = stepper.name_of(label);
      found.push_back(std::move(summary));
    }
    return found;
  }

  RunOptions options;
  api::Endless endless;
  kernels::Device device;
  kernels::Stepper stepper;
  kernels::Feed feed;
  inference::Online online;
  api::RowParser parser;
  // The first value of each stream's last row, against which `every` is checked.
  std::vector<std::optional<double>> keys;
  Step last;
  bool collapsed = false;
};

Filter::Filter(const Model& model, const Data& data, const RunOptions& options)
    : state_(std::make_unique<State>(model, data, options)) {
  const std::vector<api::Stream>& streams = state_->endless.streams;
  for (std::int64_t row = 0; row < streams[0].past.shape[0]; ++row) {
    std::vector<std::vector<double>> values;
    values.reserve(streams.size());
    for (const api::Stream& stream : streams) values.push_back(api::row_of(stream.past, row));
    state_->step(values);
  }
}

Filter::Filter(Filter&&) noexcept = default;
Filter& Filter::operator=(Filter&&) noexcept = default;
Filter::~Filter() = default;

Filter::Step Filter::step(std::span<const Reading> row) { return state_->step(row); }

std::optional<Filter::Step> Filter::step_from_text(std::string_view line, std::string_view place) {
  try {
    const auto values = state_->parser.parse(line, state_->last.row + 1);
    if (!values) return std::nullopt;
    state_->fill_gap(*values);
    return state_->step(*values);
  } catch (const Error& error) {
    Diagnostic diagnostic = error.diagnostic();
    diagnostic.place = place;
    throw Error(std::move(diagnostic));
  }
}

const Filter::Step& Filter::last_step() const { return state_->last; }

std::uint64_t Filter::seed() const { return state_->options.seed.value_or(0); }

double Filter::log_evidence_se() const {
  inference::Online& online = state_->online;
  return state_->started()
             ? std::sqrt(inference::evidence_variance(online.swarm(), online.previous(), online.current()))
             : 0;
}

std::vector<Diagnostic> Filter::warnings() const {
  if (state_->last.reliable) return {};
  if (!state_->collapsed) return {inference::forgetting_warning(state_->stepper.structure())};
  inference::Online& online = state_->online;
  std::vector<Diagnostic> found{inference::collapse_warning(state_->last.ess, state_->options.particles)};
  if (auto worst = online.swarm().worst_observation(online.previous(), online.current())) found.push_back(*worst);
  return found;
}

std::vector<Summary> Filter::summaries() const { return state_->summaries(state_->records()); }

Summary Filter::summary(std::string_view name) const {
  std::vector<Summary> found = state_->summaries(std::array{state_->find(name)});
  if (found.empty()) throw Error(fmt::format("no particle with any weight has `{}`", name));
  return std::move(found[0]);
}

std::vector<double> Filter::particles(std::string_view name) const {
  const kernels::Generation& current = state_->online.current();
  return current.rows.read(state_->find(name).row * current.stride, state_->options.particles);
}

std::vector<double> Filter::weights() const {
  std::vector<double> weights = state_->online.swarm().weights(state_->online.current()).read();
  const double total = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= total;
  return weights;
}

}  // namespace mote
