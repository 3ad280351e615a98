// The grammar of expressions.
#pragma once

#include <vector>

#include "frontend/cursor.hpp"

namespace mote::frontend {

ast::Expr read_expression(Cursor& cursor);

// `(x, y)`, after `def f` or `fun`.
std::vector<ast::Identifier> read_parameters(Cursor& cursor);

// `e` or `name = e`.
ast::Argument read_argument(Cursor& cursor);

// Items up to and including `close`, separated by commas, of which a last one is allowed.
template <typename ReadItem>
auto read_items(Cursor& cursor, std::string_view close, ReadItem read_item) {
  const Cursor::Nested nested(cursor);
  std::vector<decltype(read_item(cursor))> items;
  while (!cursor.at(close)) {
    items.push_back(read_item(cursor));
    if (!cursor.accept(",")) break;
  }
  cursor.expect(close);
  return items;
}

}  // namespace mote::frontend
