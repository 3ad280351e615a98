// Makes a program report the log likelihood and a replica of each observation.
//
// Each observation is followed by a record for its log likelihood, and then by one for each scalar of its replica,
// with consecutive ids. They hold no values in the IR: a kernel works those out from the observation.
#pragma once

#include "ir/program.hpp"

namespace mote::ir {

// Throws if the model observes nothing, or a vector that is too long.
void add_predictions(Program& program);

enum class Prediction : std::uint8_t { none, log_likelihood, replica };
Prediction prediction_of(const Site& site);

// The scalars of an observation's replica: none if its law is improper.
std::int64_t replica_size(const SiteCall& observation);

}  // namespace mote::ir
