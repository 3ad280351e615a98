// mem2reg walks every block below each store, which is quadratic in a long row of branches. Most cells only carry
// a value out of one branch, and this promotes those at a constant cost.
#pragma once

namespace llvm {
class AllocaInst;
}

namespace mote::ir {

// Replaces and erases the cell if it is read only where two arms meet, and each arm ends with a known value.
bool promote_diamond(llvm::AllocaInst* cell);

}  // namespace mote::ir
