// Pieces of text that messages from every layer share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mote {

// "; did you mean `sigma`?" for the known name nearest to `name`, or nothing if none is near.
std::string suggestion(std::string_view name, const std::vector<std::string>& known);

// The shortest text that reads back as `value`, with "inf", "-inf" and "nan" for the rest.
std::string number_text(double value);

}  // namespace mote
