// The density of one trace: the program runs with every draw read from the trace.
#pragma once

#include <memory>
#include <mote/model.hpp>

namespace mote::ir {
struct Program;
}

namespace mote::kernels {

// Of the model, or of the guide. Throws for a fault, for an address that is reached and that the trace lacks,
// and for one in the trace that the program cannot have.
Density score_trace(std::shared_ptr<const ir::Program> program, const Trace& trace, const DensityOptions& options);

}  // namespace mote::kernels
