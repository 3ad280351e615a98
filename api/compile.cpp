#include "api/compile.hpp"

#include <algorithm>

#include "api/prepare.hpp"
#include "api/series.hpp"
#include "api/stopwatch.hpp"
#include "frontend/limits.hpp"
#include "frontend/parser.hpp"
#include "io/bind.hpp"
#include "kernels/device.hpp"
#include "kernels/simulation.hpp"
#include "kernels/stepper.hpp"

namespace mote {

Model Model::from_file(const std::filesystem::path& path) {
  return from_string(io::read_file(path, frontend::max_source_bytes + 1), path.string());
}

Model Model::from_string(std::string text, std::string name) {
  api::Stopwatch stopwatch;
  const auto source = std::make_shared<const Source>(std::move(name), std::move(text));
  if (source->name().ends_with(".stan")) {
    auto [whole, stages, prepared] = frontend::stan::translate(source);
    return Model(
        std::make_shared<Parsed>(Parsed{std::move(whole), stopwatch.lap(), std::move(stages), std::move(prepared)}));
  }
  ast::File file = frontend::parse_file(source);
  return Model(std::make_shared<Parsed>(Parsed{std::move(file), stopwatch.lap()}));
}

std::int64_t Model::first_index() const { return parsed_->file.language == ast::Language::stan ? 1 : 0; }

std::string emit(const Model& model, const Data& data, Stage stage, const RunOptions& options) {
  if (stage == Stage::cfg || stage == Stage::ir) {
    ir::LowerOptions lowering = api::lower_options(api::bind_data_if_any(model, data), options);
    lowering.allow_unknown_observations = true;
    const ast::File& file = api::prepare(model, lowering);
    return (stage == Stage::cfg ? ir::lower_to_cfg : ir::lower)(file, lowering).ir.text();
  }
  const auto program = api::lower(model, api::lower_options(api::bind_data(model, data), options));
  const std::optional<api::Choice> series = api::series_method(program, options);
  ir::Module kernel =
      series ? kernels::step_kernel(program, api::variant_for(series->method)) : kernels::simulation_kernel(program);
  return stage == Stage::ptx ? kernels::ptx_text(std::move(kernel)) : kernels::assembly_text(std::move(kernel));
}

namespace api {

std::shared_ptr<const Dataset> bind_data(const Model& model, const Data& data) {
  return std::make_shared<Dataset>(io::bind(model.parsed().file.data, data));
}

std::shared_ptr<const Dataset> bind_data_if_any(const Model& model, const Data& data) {
  const auto settled = [](const DataDeclaration& declaration) {
    return declaration.implicit || declaration.default_value;
  };
  return data.empty() && !std::ranges::all_of(model.parsed().file.data, settled) ? nullptr : bind_data(model, data);
}

ir::LowerOptions lower_options(std::shared_ptr<const Dataset> dataset, const RunOptions& options) {
  if (options.max_iterations < 1) throw Error("--max-iterations must be at least 1");
  return {.dataset = std::move(dataset),
          .given = options.given,
          .precision = options.precision,
          .max_iterations = options.max_iterations};
}

std::shared_ptr<ir::Program> lower(const Model& model, const ir::LowerOptions& options) {
  ir::LowerOptions prepared = options;
  const ast::File& file = prepare(model, prepared);
  return std::make_shared<ir::Program>(ir::lower(file, prepared));
}

}  // namespace api
}  // namespace mote
