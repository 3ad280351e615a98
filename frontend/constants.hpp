// A file's constants: which assignments they are, and the values of those that are numbers.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "frontend/walk.hpp"

namespace mote::frontend {

// Moves the constants of a file without a `model` block out of its model: the leading ones, and later ones
// that a `def`, the guide or a data declaration reads. `data` holds the declared names, `data_reads` what they read.
void separate_constants(ast::File& file, const Names& data, Names data_reads);

using Number = std::variant<std::int64_t, double>;
// A constant that is not a number known without data has no value here.
using Constants = std::map<std::string, std::optional<Number>, std::less<>>;

double as_real(const Number& number);

// The value of arithmetic on literals and `constants`, or nothing for any other expression.
std::optional<Number> fold(const ast::Expression& expression, const Constants& constants);

Constants fold_constants(const ast::Block& block);

}  // namespace mote::frontend
