// What is known of the data: its values if it is bound, and else the bounds that its declarations give.
#pragma once

#include <optional>

#include "analysis/interval.hpp"
#include "ir/program.hpp"

namespace mote::analysis {

// The number of values, or nothing for data that has not been given.
std::optional<std::size_t> known_length(const ir::Table& table);
double value_at(const ir::Table& table, std::size_t index);
// Holds every element of the table.
Interval range_of(const ir::Program& program, const ir::Table& table);
// Holds the size of that name, or the scalar data.
Interval range_of(const ir::Program& program, const std::string& name);
// The operator of a formula that has operands.
Op operator_of(const Formula& formula);

}  // namespace mote::analysis
