#include "ir/lowering/naming.hpp"

#include <fmt/format.h>

#include <charconv>

#include "frontend/walk.hpp"

namespace mote::ir {
namespace {

constexpr std::string_view digits = "0123456789";

// A text with some of its integers taken out. A hole that was there before has no value.
struct Split {
  Address address{.pieces = {""}};
  std::vector<std::optional<std::int64_t>> values;

  void add_hole(std::optional<std::int64_t> value) {
    values.push_back(value);
    address.pieces.emplace_back();
  }

  void add_text(std::string_view text, bool every_integer) {
    const auto opens = [&] { return address.pieces.back().ends_with('[') || address.pieces.back().ends_with(','); };
    while (!text.empty()) {
      const std::size_t sign = opens() && text[0] == '-' ? 1 : 0;
      const std::string_view number = text.substr(0, text.find_first_not_of(digits, sign));
      const std::string_view rest = text.substr(number.size());
      std::int64_t value = 0;
      std::from_chars(number.data(), number.data() + number.size(), value);
      const bool is_index = opens() && (rest.starts_with(']') || rest.starts_with(','));
      if (number == std::to_string(value) && (every_integer || is_index)) {
        add_hole(value);
      } else if (!number.empty() || text[0] != ' ' || !opens()) {
        address.pieces.back() += text.substr(0, std::max<std::size_t>(number.size(), 1));
      }
      text.remove_prefix(std::max<std::size_t>(number.size(), 1));
    }
  }
};

Split split(const std::vector<std::string>& pieces, bool every_integer) {
  Split result;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (i > 0) result.add_hole(std::nullopt);
    result.add_text(pieces[i], every_integer);
  }
  return result;
}

void require_distinct_holes(const ast::String& string, const Span& span) {
  for (std::size_t i = 0; i < string.holes.size(); ++i) {
    const std::string& before = string.pieces[i];
    const std::string& after = string.pieces[i + 1];
    const bool digit_before = !before.empty() && digits.find(before.back()) != std::string_view::npos;
    const bool digit_after =
        after.empty() ? i + 1 < string.holes.size() : digits.find(after[0]) != std::string_view::npos;
    if (digit_before || digit_after) {
      throw Error(span,
                  "an integer in an address runs into a digit or another integer, so different values could spell one "
                  "address; put a `,` or `_` between them");
    }
  }
}

}  // namespace

Naming::Naming(const ast::File& file) {
  const auto note = [&](const ast::Expr& expression) {
    const auto* string = std::get_if<ast::String>(&expression->node);
    if (string == nullptr || string->holes.empty()) return;
    require_distinct_holes(*string, expression->span);
    templates_.insert(split(string->pieces, true).address.family());
  };
  const auto scan = [&](const ast::Block& block) {
    frontend::for_each_statement(block, [&](const ast::Statement& statement) {
      frontend::for_each_child(statement, [&](const ast::Expr& root) { frontend::for_each_expression(root, note); });
    });
  };
  scan(file.constants);
  scan(file.model.body);
  if (file.guide) scan(file.guide->body);
  for (const ast::Function& function : file.functions) scan(function.body);
}

Name Naming::address(Context& context, const std::vector<std::string>& pieces, const Indices& holes) const {
  Split text = split(pieces, true);
  const auto like = templates_.lower_bound(text.address.family());
  if (like == templates_.end() || !like->starts_with(text.address.family())) text = split(pieces, false);
  Name name{text.address, {}};
  auto hole = holes.begin();
  for (const auto& value : text.values) {
    name.values.push_back(value ? context.builder.integer(*value) : *hole++);
    name.address.indices.push_back({.range = context.constants.range_of(name.values.back())});
  }
  return name;
}

Name with_index(Context& context, const Name& name, Int value, const Extent* extent) {
  Name longer{name.address.element(), name.values};
  longer.values.push_back(context.builder.integer(value));
  AddressIndex& index = longer.address.indices.back();
  index.range = context.constants.range_of(longer.values.back());
  if (extent == nullptr) return longer;
  index.labels = extent->labels;
  index.origin = context.origin();
  if (const auto capacity = extent->capacity.constant()) {
    const IndexRange known = index.range.value_or(IndexRange{0, *capacity});
    const std::int64_t low = std::clamp<std::int64_t>(known.first, 0, *capacity);
    index.range = {low, std::clamp(known.second, low, *capacity)};
  }
  return longer;
}

Name with_indices(Context& context, Name name, const Indices& values, const Shape& shape) {
  for (std::size_t d = 0; d < values.size(); ++d) name = with_index(context, name, values[d], &shape[d]);
  return name;
}

Name with_part(Name name, std::size_t part) {
  name.address.pieces.back() += fmt::format(".{}", part);
  return name;
}

}  // namespace mote::ir
