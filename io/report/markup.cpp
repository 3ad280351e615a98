#include "io/report/markup.hpp"

#include <fmt/format.h>

#include "io/text.hpp"

namespace mote::io {

std::string escaped(std::string_view text) {
  std::string markup;
  for (;;) {
    const std::size_t special = text.find_first_of("&<>\"'\n\t\r");
    markup += printable(text.substr(0, special));
    if (special == std::string_view::npos) return markup;
    if (text[special] != '\r') markup += fmt::format("&#{};", static_cast<int>(text[special]));
    text.remove_prefix(special + 1);
  }
}

std::string picture(double width, double height, std::string_view name, std::string_view body) {
  return fmt::format(R"(<svg width="{0:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" role="img" aria-label="{2}">{3}</svg>)",
                     width, height, escaped(name), body);
}

}  // namespace mote::io
