// Pieces of text that messages from every layer share.
#pragma once

#include <mote/suggestion.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace mote {

// The shortest text that reads back as `value`, with "inf", "-inf" and "nan" for the rest.
std::string number_text(double value);

}  // namespace mote
