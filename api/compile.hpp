// From a parsed model and its data to a lowered program, which is where every command starts.
#pragma once

#include <mote/model.hpp>

#include "frontend/stan/translate.hpp"
#include "ir/lower.hpp"

namespace mote {

struct Model::Parsed {
  ast::File file;
  double seconds = 0;
  // For a Stan program with transformed data: the stages that compute them, and the model that takes them as data.
  std::vector<frontend::stan::Stage> stages;
  ast::File prepared;
};

namespace api {

std::shared_ptr<const Dataset> bind_data(const Model& model, const Data& data);
// The same, or null if there is no data and the model needs some.
std::shared_ptr<const Dataset> bind_data_if_any(const Model& model, const Data& data);
ir::LowerOptions lower_options(std::shared_ptr<const Dataset> dataset, const RunOptions& options);
std::shared_ptr<ir::Program> lower(const Model& model, const ir::LowerOptions& options);

}  // namespace api
}  // namespace mote
