#include "ir/address.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace mote::ir {
namespace {

const std::vector<std::string>* labels_of(const AddressIndex& index, const Dataset* dataset) {
  if (dataset == nullptr) return nullptr;
  const auto found = dataset->labels.find(index.labels);
  return found == dataset->labels.end() ? nullptr : &found->second;
}

// Takes one index, and the piece after it, off the front of `text`. A label comes before a number.
std::optional<std::int64_t> take_index(std::string_view& text, const std::vector<std::string>* labels,
                                       std::string_view piece) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  for (std::size_t end = text.find(piece); labels != nullptr && end != std::string_view::npos;
       end = text.find(piece, end + 1)) {
    const auto label = std::ranges::find(*labels, text.substr(0, end));
    if (label != labels->end()) {
      text.remove_prefix(end + piece.size());
      return label - labels->begin();
    }
  }
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const std::string_view digits(text.data(), end);
  text.remove_prefix(digits.size());
  if (error != std::errc() || digits != std::to_string(value) || !text.starts_with(piece)) return std::nullopt;
  text.remove_prefix(piece.size());
  return value;
}

}  // namespace

std::string Address::family() const { return fmt::format("{}", fmt::join(pieces, "{}")); }

std::string Address::text(std::span<const std::int64_t> values, const Dataset* dataset) const {
  std::string text = pieces[0];
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const auto* labels = labels_of(indices[i], dataset);
    const bool labelled = labels != nullptr && values[i] >= 0 && values[i] < std::ssize(*labels);
    text += labelled ? (*labels)[values[i]] : std::to_string(values[i] + indices[i].origin);
    text += pieces[i + 1];
  }
  return text;
}

std::optional<std::vector<std::int64_t>> Address::match(std::string_view text, const Dataset* dataset) const {
  if (!text.starts_with(pieces[0])) return std::nullopt;
  text.remove_prefix(pieces[0].size());
  std::vector<std::int64_t> values;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const auto value = take_index(text, labels_of(indices[i], dataset), pieces[i + 1]);
    if (!value) return std::nullopt;
    values.push_back(std::max(*value, INT64_MIN + indices[i].origin) - indices[i].origin);
  }
  return text.empty() ? std::optional(values) : std::nullopt;
}

Address Address::element() const {
  Address next = *this;
  if (!indices.empty() && pieces.back() == "]") {
    next.pieces.back()[0] = ',';
  } else {
    next.pieces.back() += '[';
  }
  next.pieces.emplace_back("]");
  next.indices.push_back({.origin = element_origin});
  return next;
}

}  // namespace mote::ir
