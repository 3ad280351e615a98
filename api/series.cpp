#include "api/series.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/compile.hpp"
#include "api/stopwatch.hpp"
#include "inference/filter.hpp"
#include "inference/journal/series.hpp"
#include "inference/nested/pmmh.hpp"
#include "inference/nested/smc2.hpp"

namespace mote::api {
namespace {

// A random walk explores no more parameters than this in useful time.
constexpr std::int64_t most_automatic_parameters = 20;
constexpr std::int64_t max_forecast = 1'000'000;

bool has_loop(const ir::Program& program) {
  return std::ranges::any_of(program.constructs, [](const ir::Construct& construct) {
    return construct.kind == ir::Construct::Kind::for_loop || construct.kind == ir::Construct::Kind::while_loop;
  });
}

const std::string& length_name(const DataDeclaration& declaration) {
  static const std::string unnamed;
  const bool named = !declaration.sizes.empty() && declaration.sizes[0].kind == Formula::Kind::name;
  return named && !declaration.implicit ? declaration.sizes[0].name : unnamed;
}

// The size that counts the rows of what the model observes, preferring what it observes in a loop.
std::string series_length(const ir::Program& program) {
  const auto is_in_loop = [&](const ir::Site& site) {
    for (int around = site.position.construct; around >= 0; around = program.constructs[around].position.construct) {
      if (program.constructs[around].kind >= ir::Construct::Kind::for_loop) return true;
    }
    return false;
  };
  for (const bool in_loop : {true, false}) {
    for (const ir::Site& site : program.sites) {
      if (site.data < 0 || site.law.family == nullptr || is_in_loop(site) != in_loop) continue;
      if (const std::string& name = length_name(program.declarations[site.data]); !name.empty()) return name;
    }
  }
  throw Error("a forecast needs observed data whose length has a name, as in `data y: real[T]`");
}

void append_missing_rows(DataArray& array, std::int64_t rows) {
  array.shape[0] += rows;
  if (!array.lines.empty()) array.lines.resize(array.shape[0]);
  if (!array.row_starts.empty()) {
    array.row_starts.resize(array.shape[0] + 1, array.row_starts.back());
    return;
  }
  std::size_t size = 1;
  for (const std::int64_t extent : array.shape) size *= extent;
  array.missing.resize(array.size());
  array.missing.resize(size, 1);
  array.type == Type::real ? array.reals.resize(size) : array.integers.resize(size);
}

}  // namespace

std::optional<Choice> series_method(const std::shared_ptr<const ir::Program>& program, const RunOptions& options) {
  if (options.method == Method::filter || options.method == Method::smc2 || options.method == Method::pmmh)
    return Choice{options.method, ""};
  if (options.method != Method::automatic || !has_loop(*program) || improper_draw(*program) != nullptr)
    return std::nullopt;
  const kernels::Structure structure = kernels::structure_of(program);
  if (!structure.latent) return std::nullopt;
  if (!structure.driven) {
    return Choice{Method::filter, structure.carried ? "the model is a chain of latent states"
                                                    : "each iteration of a loop observes latent values of its own"};
  }
  if (!structure.carried || structure.parameters == 0 || structure.parameters > most_automatic_parameters)
    return std::nullopt;
  return Choice{Method::smc2, "static parameters drive a chain of latent states"};
}

Result run_series(const std::shared_ptr<const ir::Program>& program, kernels::Device& device, const Choice& choice,
                  const RunOptions& options, const inference::Census& census, const inference::Journal& whole) {
  ir::require_proper(*program, "a particle filter");
  if (census && choice.method != Method::filter) {
    throw Error("smc2 and pmmh have no weighted particles to write; --output writes their equally weighted draws");
  }
  RunOptions settled = options;
  settled.method = choice.method;
  Stopwatch stopwatch;
  kernels::Stepper stepper(program, device, variant_for(choice.method));
  const double first = stopwatch.lap();
  const double loaded = stepper.seconds();
  inference::probe_for_endless_loops(stepper, settled);
  const inference::Journal journal = whole.with(inference::witness_of(stepper, settled));
  const auto nested = choice.method == Method::smc2 ? inference::smc2 : inference::pmmh;
  Result result = choice.method == Method::filter ? inference::filter(stepper, settled, census, journal)
                                                  : nested(stepper, settled, journal);
  const double later = stepper.seconds() - loaded;
  result.reason = choice.reason;
  result.seconds = {first + later, stopwatch.lap() - later};
  return result;
}

std::shared_ptr<const Dataset> with_forecast(const Model& model, std::shared_ptr<const Dataset> dataset,
                                             const RunOptions& options) {
  if (options.forecast == 0) return dataset;
  if (options.forecast < 0 || options.forecast > max_forecast)
    throw Error(fmt::format("a forecast may take 0 to {} steps, but is asked for {}", max_forecast, options.forecast));
  const std::string length = series_length(*lower(model, lower_options(dataset, options)));
  auto longer = std::make_shared<Dataset>(*dataset);
  if (const auto size = longer->sizes.find(length); size != longer->sizes.end()) size->second += options.forecast;
  for (DataArray& array : longer->arrays) {
    if (array.name == length) array.integers.at(0) += options.forecast;
    if (length_name(*std::ranges::find(model.parsed().file.data, array.name, &DataDeclaration::name)) == length)
      append_missing_rows(array, options.forecast);
  }
  return longer;
}

}  // namespace mote::api
