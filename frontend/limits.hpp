// The largest programs that the front end accepts. They keep every recursive pass within its stack.
#pragma once

#include <cstddef>

namespace mote::frontend {

constexpr std::size_t max_source_bytes = std::size_t{8} << 20U;
// Blocks and brackets inside one another.
constexpr int max_nesting = 200;
// A chain of operators or of `else if`s may have this many terms wherever it stands alone.
constexpr int max_chain = 1000;
// The height of the tree, in which each term of a chain is a level.
constexpr int max_height = max_chain + 2 * max_nesting;

}  // namespace mote::frontend
