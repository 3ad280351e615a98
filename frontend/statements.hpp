// The grammar of statements and blocks.
#pragma once

#include <cstdint>

#include "frontend/cursor.hpp"

namespace mote::frontend {

// What a `return` leaves: a model names its results, and a `def` gives one value, perhaps a tuple.
enum class Owner : std::uint8_t { model, def };

// `data`, `def`, `model` or `guide` used as a keyword, or nothing.
std::string_view section_keyword(const Cursor& cursor);

// Adds one statement to `block`, or several where its form stands for several.
void read_statement(Cursor& cursor, Owner owner, ast::Block& block);

// Takes the `;` or the line end after a statement.
void end_statement(Cursor& cursor);

// An indented block, or the statements on the rest of the line.
ast::Block read_body(Cursor& cursor, Owner owner);

}  // namespace mote::frontend
