// The loop of a model's text that runs over the rows of its data, and what else in the text knows of later rows.
#pragma once

#include <optional>

#include "frontend/ast.hpp"

namespace mote::api {

// The first statement of the model such as `for t in range(T)`, where T is the length of some data.
struct SeriesLoop {
  std::size_t position = 0;
  const ast::For* loop = nullptr;
  std::string length;
};
std::optional<SeriesLoop> series_loop(const ast::File& file);

bool has_length(const DataDeclaration& declaration, const std::string& length);
// Whether the expression is that length, by its name or as `len` of such data.
bool is_length(const ast::File& file, const ast::Expression& expression, const std::string& length);

// Whether the text shows that, until the loop ends, no iteration depends on a later row or on how many there are.
bool never_looks_ahead(const ast::File& file, const SeriesLoop& series);

}  // namespace mote::api
