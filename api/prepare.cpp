#include "api/prepare.hpp"

#include <cmath>
#include <utility>

#include "kernels/device.hpp"
#include "kernels/simulation.hpp"

namespace mote::api {
namespace {

// Transformed data may call `_rng` functions. Every command must see the same data, so their seed is fixed.
constexpr std::uint64_t seed = 0;

// The elements of each reported variable, in row-major order.
using Reported = std::map<std::string, std::vector<double>>;

Reported run_once(const ast::File& file, const ir::LowerOptions& options, kernels::Device& device) {
  kernels::Simulation simulation(std::make_shared<ir::Program>(ir::lower(file, options)), device);
  kernels::Queue queue(device);
  const kernels::Array<double> log_weight(device, 1);
  while (true) {
    const std::vector<std::string>& columns = simulation.columns();
    const kernels::Array<double> values(device, std::ssize(columns));
    simulation.launch(
        queue, {.seed = seed, .count = 1, .log_weights = log_weight.data(), .values = values.data(), .stride = 1});
    queue.wait();
    if (!std::isnan(log_weight.read()[0])) {
      Reported reported;
      auto column = columns.begin();
      for (const double value : values.read()) {
        reported[column->substr(0, column->find('['))].push_back(value);
        ++column;
      }
      return reported;
    }
    simulation.resolve_fault(seed, 0);
  }
}

}  // namespace

const ast::File& prepare(const Model& model, ir::LowerOptions& options) {
  const Model::Parsed& parsed = model.parsed();
  if (parsed.stages.empty() || !options.dataset) return parsed.file;
  const auto dataset = std::make_shared<Dataset>(*options.dataset);
  kernels::Device device(DeviceKind::cpu, 1, {.width = 1});
  Reported reported;
  for (const frontend::stan::Stage& stage : parsed.stages) {
    reported.merge(run_once(stage.file, {.dataset = dataset, .max_iterations = options.max_iterations}, device));
    for (const auto& [declaration, variable] : stage.outputs) {
      DataArray& array = dataset->arrays.emplace_back(DataArray{.name = declaration.name, .type = declaration.type()});
      for (std::size_t d = 0; d < declaration.sizes.size(); ++d) {
        array.shape.push_back(std::llround(reported.at(frontend::stan::size_name(variable, d))[0]));
      }
      array.reals = std::move(reported[declaration.name]);
      if (array.type == Type::real) continue;
      for (const double value : std::exchange(array.reals, {})) array.integers.push_back(std::llround(value));
    }
  }
  options.dataset = dataset;
  return parsed.prepared;
}

}  // namespace mote::api
