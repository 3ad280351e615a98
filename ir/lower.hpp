// The pipeline from a syntax tree to flattened SSA form.
#pragma once

#include <mote/options.hpp>

#include "frontend/ast.hpp"
#include "ir/program.hpp"

namespace mote::ir {

struct LowerOptions {
  // Null leaves sizes and data values as symbols.
  std::shared_ptr<const Dataset> dataset;
  // Addresses whose draws become observations. One that no site can have is an error.
  Trace given;
  // Keeps draws as draws, so that `given` only supplies observations that lack a value.
  bool keep_draws = false;
  // Lets an observation that lacks a value have an unknown one, as for a check.
  bool allow_unknown_observations = false;
  // As in Stan, an invalid argument or a NaN density gives weight zero, or makes the generated quantities NaN.
  bool rejects = false;
  Precision precision = Precision::f64;
  std::int64_t max_iterations = RunOptions{}.max_iterations;
};

// Basic blocks, with functions inlined, pairs split, and the variables that paths merge in memory.
Program lower_to_cfg(const ast::File& file, const LowerOptions& options);
// The same in SSA form, flattened and verified.
Program lower(const ast::File& file, const LowerOptions& options);

}  // namespace mote::ir
