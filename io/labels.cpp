#include "io/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "io/text.hpp"

namespace mote::io {
namespace {

std::string likeness(const std::string& label) {
  std::string key = folded(label);
  if (key.ends_with('.')) key.pop_back();
  return key;
}

// The first label that differs from an earlier one only in letter case, width or a final full stop.
std::optional<Diagnostic> look_alike(const Column& column, std::unordered_map<std::string, std::string>& seen) {
  const std::vector<std::string>& texts = column.dictionary.texts;
  for (std::int64_t code = 0; code < std::ssize(texts); ++code) {
    const std::string& earlier = seen.try_emplace(likeness(texts[code]), texts[code]).first->second;
    if (earlier == texts[code]) continue;
    for (std::size_t i = 0; i < column.array.size(); ++i) {
      if (column.array.integers[i] != code || column.is_missing(i)) continue;
      const std::string cause = fmt::format("is {}, a label apart from {}", cited(texts[code]), cited(earlier));
      return as_warning(column.fault(i, cause).diagnostic());
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> number_labels(const std::vector<Column*>& columns, std::vector<Diagnostic>& warnings) {
  struct Entry {
    double number;
    std::string_view text;
    std::int64_t* rank;
  };
  std::vector<std::vector<std::int64_t>> ranks(columns.size());
  std::vector<Entry> entries;
  std::unordered_map<std::string, std::string> seen;
  bool numeric = true;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (std::optional<Diagnostic> warning = look_alike(*columns[c], seen)) warnings.push_back(std::move(*warning));
    const std::vector<std::string>& texts = columns[c]->dictionary.texts;
    ranks[c].resize(texts.size());
    for (std::size_t code = 0; code < texts.size(); ++code) {
      const std::optional<double> number = numeric ? parse_real(texts[code], {}) : std::nullopt;
      numeric = number.has_value();
      entries.push_back({number.value_or(0), texts[code], &ranks[c][code]});
    }
  }
  std::ranges::sort(entries, {},
                    [&](const Entry& entry) { return std::tuple(numeric ? entry.number : 0, entry.text); });

  std::vector<std::string> labels;
  for (const Entry& entry : entries) {
    if (labels.empty() || labels.back() != entry.text) labels.emplace_back(entry.text);
    *entry.rank = std::ssize(labels) - 1;
  }
  for (std::size_t c = 0; c < columns.size(); ++c) {
    std::vector<std::int64_t>& values = columns[c]->array.integers;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!columns[c]->is_missing(i)) values[i] = ranks[c][values[i]];
    }
  }
  return labels;
}

}  // namespace mote::io
