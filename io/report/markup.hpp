// Users' text as HTML and SVG that shows it and does nothing else.
#pragma once

#include <string>
#include <string_view>

namespace mote::io {

// Safe between tags and inside a quoted attribute. Line breaks and tabs are kept.
std::string escaped(std::string_view text);

// A picture of that size, which shrinks to fit the page. `name` is for screen readers, and `body` is SVG already.
std::string picture(double width, double height, std::string_view name, std::string_view body);

}  // namespace mote::io
