// A Stan program as mote's own syntax trees, whose spans point into the Stan source.
#pragma once

#include "frontend/ast.hpp"

namespace mote::frontend::stan {

// A part of the transformed data block, as a model that is run once. The sizes in it follow from what the stages before
// it gave, which it takes as data.
struct Stage {
  // A value that the model reports under the declaration's name. The stage that declares `variable` also reports its
  // sizes, under `size_name`.
  struct Output {
    DataDeclaration declaration;
    std::string variable;
  };
  ast::File file;
  std::vector<Output> outputs;
};

std::string size_name(std::string_view variable, std::size_t dimension);

struct Translation {
  // The model with its transformed data inside it, for when there is no data.
  ast::File whole;
  std::vector<Stage> stages;
  // The model that takes the outputs of the stages as data.
  ast::File prepared;
};

// Parses, checks the types and translates. Every fault, and all that is not covered, is an Error with its place.
Translation translate(const std::shared_ptr<const Source>& source);

}  // namespace mote::frontend::stan
