#include "frontend/stan/coverage.hpp"

#include <algorithm>

namespace mote::frontend::stan {
namespace {

using Kind = Expression::Kind;

// A jump inside an inner loop belongs to that loop.
bool jumps(const Statement& statement) {
  using enum Statement::Kind;
  return statement.kind == jump ||
         (statement.kind != for_loop && statement.kind != while_loop && std::ranges::any_of(statement.body, jumps));
}

bool is_bare_range(const Expression& subscript) {
  return subscript.kind == Kind::range && std::ranges::none_of(subscript.parts, &Expression::present);
}

// `a[i][j]` has those of `a[i, j]`, which `a[:][j]` has not.
std::optional<std::vector<const Expression*>> subscripts_of(const Expression& place) {
  if (place.kind != Kind::index) return std::vector<const Expression*>();
  auto subscripts = subscripts_of(place.parts[0]);
  if (!subscripts || std::ranges::any_of(*subscripts, [](const auto* one) { return one->kind != Kind::name; })) {
    return std::nullopt;
  }
  for (const Expression& subscript : std::span(place.parts).subspan(1)) subscripts->push_back(&subscript);
  return subscripts;
}

bool is_size(const Expression& end, const Declaration& variable, std::size_t dimension) {
  if (same(end, variable.sizes[dimension])) return true;
  if (end.kind != Kind::call || end.parts.size() != 1 || end.parts[0].kind != Kind::name ||
      end.parts[0].text != variable.name.text) {
    return false;
  }
  const Type& type = variable.type;
  if (end.text == "size") return dimension == 0 && (type.arrays > 0 || type.rank() == 1);
  if (end.text == "num_elements") return type.rank() == 1;
  if (type.arrays > 0) return false;
  if (end.text == "rows") return dimension == 0 && type.base != Type::Base::row_vector;
  return end.text == "cols" && dimension + 1 == variable.sizes.size() && type.base != Type::Base::vector;
}

}  // namespace

bool same(const Expression& first, const Expression& second) {
  return first.kind == second.kind && first.text == second.text && std::ranges::equal(first.parts, second.parts, same);
}

bool counts_from_one(const Statement& statement) {
  return statement.kind == Statement::Kind::for_loop && statement.parts.size() == 2 &&
         statement.parts[0].kind == Kind::integer && statement.parts[0].text == "1" && !jumps(statement.body[0]);
}

std::optional<std::vector<std::size_t>> swept_dimensions(const Expression& place, const Declaration& variable,
                                                         std::span<const Statement* const> loops) {
  const auto subscripts = subscripts_of(place);
  if (!subscripts || subscripts->size() > variable.sizes.size()) return std::nullopt;
  const auto whole = std::ranges::count_if(*subscripts, [](const Expression* one) { return is_bare_range(*one); });
  if (std::ssize(loops) + whole != std::ssize(*subscripts)) return std::nullopt;
  if (variable.word->structured && std::ssize(*subscripts) > variable.type.arrays) return std::nullopt;
  std::vector<std::size_t> dimensions;
  for (const Statement* loop : loops) {
    const auto counter = std::ranges::find_if(*subscripts, [&](const Expression* one) {
      return one->kind == Kind::name && one->text == loop->declaration.name.text;
    });
    if (counter == subscripts->end()) return std::nullopt;
    dimensions.push_back(counter - subscripts->begin());
    if (!is_size(loop->parts[1], variable, dimensions.back())) return std::nullopt;
  }
  return dimensions;
}

}  // namespace mote::frontend::stan
