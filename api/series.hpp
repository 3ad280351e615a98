// Runs the methods for models of a series: which of them a model's structure asks for, and data that goes on past its
// end.
#pragma once

#include <mote/model.hpp>
#include <optional>

#include "inference/census.hpp"
#include "inference/journal/journal.hpp"
#include "ir/program.hpp"
#include "kernels/stepper.hpp"

namespace mote::api {

struct Choice {
  Method method = Method::automatic;
  std::string reason;
};

// The method for a series that the options ask for, or that suits the model if they leave it open.
std::optional<Choice> series_method(const std::shared_ptr<const ir::Program>& program, const RunOptions& options);

inline kernels::Variant variant_for(Method method) {
  return method == Method::filter ? kernels::Variant::plain : kernels::Variant::nested;
}

// `options.seed` is set. The result's `seconds` count from this call.
Result run_series(const std::shared_ptr<const ir::Program>& program, kernels::Device& device, const Choice& choice,
                  const RunOptions& options, const inference::Census& census, const inference::Journal& whole);

// The data with `options.forecast` more rows of missing values, in every array as long as the observed series.
std::shared_ptr<const Dataset> with_forecast(const Model& model, std::shared_ptr<const Dataset> dataset,
                                             const RunOptions& options);

}  // namespace mote::api
