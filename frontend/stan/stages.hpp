// Cuts the transformed data block wherever a declaration needs an integer that only running the code before it gives.
#pragma once

#include "frontend/stan/syntax.hpp"
#include "frontend/stan/translate.hpp"

namespace mote::frontend::stan {

struct Translated {
  // Null for the checks on the data.
  const Statement* source = nullptr;
  ast::Block code;
};

// `base` has the data and the functions that every stage starts from.
std::vector<Stage> split_into_stages(const std::vector<Translated>& statements, const ast::File& base);

}  // namespace mote::frontend::stan
