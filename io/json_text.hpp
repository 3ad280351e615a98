// JSON written piece by piece, in the order given and without a document in memory.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace mote::io {

// Shortest digits that read back exactly; "inf", "-inf" and "nan" are strings.
std::string json(double number);
std::string json(std::string_view text);

template <std::integral Integer>
std::string json(Integer number) {
  if constexpr (std::same_as<Integer, bool>) return number ? "true" : "false";
  return std::to_string(number);
}

template <typename Item>
std::string json(const std::vector<Item>& items) {
  std::string text = "[";
  for (const Item& item : items) text.append(text.size() > 1 ? ", " : "").append(json(item));
  return text += ']';
}

class JsonObject {
 public:
  // With `indent`, each member has a line of its own that starts with so many spaces.
  explicit JsonObject(std::size_t indent = 0) : indent_(indent) {}

  template <typename Value>
  JsonObject& add(std::string_view key, const Value& value) {
    return add_text(key, json(value));
  }
  // `value` is JSON already.
  JsonObject& add_text(std::string_view key, std::string_view value);

  friend std::string json(const JsonObject& object) { return '{' + object.members_ + '}'; }

 private:
  std::size_t indent_;
  std::string members_;
};

}  // namespace mote::io
