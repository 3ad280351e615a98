#include "io/json_text.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "diagnostics/wording.hpp"

namespace mote::io {

std::string json(double number) {
  // Readers take -0 for the integer, which has no sign.
  if (number == 0 && std::signbit(number)) return "-0.0";
  return std::isfinite(number) ? number_text(number) : json(number_text(number));
}

std::string json(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

JsonObject& JsonObject::add_text(std::string_view key, std::string_view value) {
  if (!members_.empty()) members_ += indent_ == 0 ? ", " : ",";
  if (indent_ > 0) members_.append("\n").append(indent_, ' ');
  members_.append(json(key)).append(": ").append(value);
  return *this;
}

}  // namespace mote::io
