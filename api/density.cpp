#include "api/compile.hpp"
#include "kernels/scoring.hpp"

namespace mote {

Density density(const Model& model, const Data& data, const Trace& trace, const DensityOptions& options) {
  if (options.guide && !model.parsed().file.guide)
    throw Error(model.parsed().file.source->name() + " has no guide to score");
  ir::LowerOptions lowering =
      api::lower_options(api::bind_data(model, data), {.max_iterations = options.max_iterations, .given = trace});
  lowering.keep_draws = true;
  lowering.allow_unknown_observations = options.guide;
  return kernels::score_trace(api::lower(model, lowering), trace, options);
}

}  // namespace mote
