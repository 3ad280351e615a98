// Users' text: comparing it, measuring it and showing it safely.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace mote::io {

// Without the spaces around it, no-break ones included.
std::string_view trimmed(std::string_view text);

// Trimmed, in Unicode's composed form (NFC) and without control characters. Nothing if `text` is not UTF-8.
std::optional<std::string> normalised(std::string_view text);

// A key that is equal for names that differ only in letter case, surrounding spaces or invisible characters.
std::string folded(std::string_view text);

// Whether `text` is `word`, which is lower-case ASCII, in any letter case.
bool spells(std::string_view text, std::string_view word);

// Valid UTF-8 that cannot drive a terminal: stray bytes and control characters become U+FFFD.
std::string printable(std::string_view text);

// Printable, shortened and in backquotes, for a message.
std::string cited(std::string_view text);

// The number of terminal columns that printable text fills.
std::size_t display_width(std::string_view text);

// "1 row", "3 rows".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace mote::io
