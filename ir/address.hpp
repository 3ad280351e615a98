// Addresses as templates with integer arguments. "x[3]" and "x[{i}]" have one template, because every
// integer in an address's text counts as an argument; two addresses are equal when template and arguments are.
#pragma once

#include <cstdint>
#include <mote/dataset.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace mote::ir {

struct AddressIndex {
  // The size, such as G, whose labels name this index's values; or nothing.
  std::string labels;
  // The values [low, high) that it stays within in a live particle, where the lowering knows them.
  std::optional<std::pair<std::int64_t, std::int64_t>> range;
  // What the text adds to the value.
  std::int64_t origin = 0;
};

struct Address {
  // The text around the indices: one more piece than there are indices.
  std::vector<std::string> pieces;
  std::vector<AddressIndex> indices;
  // The origin of the index that `element` adds.
  std::int64_t element_origin = 0;

  // Equal for two addresses exactly when their templates are: "x[{}]".
  [[nodiscard]] std::string family() const;
  // "x[3]", with labels from `dataset` if it is not null.
  [[nodiscard]] std::string text(std::span<const std::int64_t> values, const Dataset* dataset) const;
  // The index values for which `text` is this address, if there are any. Labels and numbers are both read.
  [[nodiscard]] std::optional<std::vector<std::int64_t>> match(std::string_view text, const Dataset* dataset) const;
  // The address of an element of a vector outcome: "p[{}]" for "p", and "p[{},{}]" for "p[{}]".
  [[nodiscard]] Address element() const;
};

}  // namespace mote::ir
