// Which characters make names, and what to say about those that have no place in a program.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace mote::frontend {

// The bytes in the character that `text` starts with, or 0 if they are not UTF-8.
std::size_t character_size(std::string_view text);

// The same if that character may be part of a name, and else 0.
std::size_t name_character_size(std::string_view text);

// Why the character that `text` starts with is refused, and what to write instead.
std::string stray_character_message(std::string_view text);

}  // namespace mote::frontend
