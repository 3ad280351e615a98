#include "frontend/stan/library.hpp"

#include <algorithm>
#include <cctype>

namespace mote::frontend::stan {
namespace {

using Base = Type::Base;

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(text.size(), pieces.back().size() + separator.size()));
  }
  return pieces;
}

// `text` names one of Stan's types, or `same`.
Type type_named(std::string_view text, const Type& same) {
  const std::string_view word = text.substr(0, text.find('['));
  Type type = word == "same" ? same : Type{find_type_word(word)->base};
  if (word.size() < text.size()) type.arrays += static_cast<int>(text.size() - word.size()) - 1;
  return type;
}

bool matches(std::string_view pattern, const Type& type, const Type& first) {
  if (pattern == "any" || pattern == "numbers") return true;
  if (pattern == "line") return type.rank() == 1;
  if (pattern == "reals") return type.rank() <= 1;
  if (pattern == "ints") return type.rank() <= 1 && type.integral();
  if (pattern == "linear") return type.arrays == 0 && type.rank() > 0;
  if (pattern == "vectors") return type.arrays <= 1 && type.rank() == type.arrays + 1;
  if (pattern == "array") return type.arrays > 0;
  return type.converts_to(type_named(pattern, first));
}

}  // namespace

bool has_name(const Overload& overload, std::string_view name) {
  return overload.names.find(name) != std::string_view::npos &&
         std::ranges::count(split(overload.names, " "), name) > 0;
}

const Family* find_family(std::string_view name) {
  const auto found = std::ranges::find(families(), name, &Family::name);
  return found == families().end() ? nullptr : &*found;
}

bool is_used_by_library(std::string_view name) {
  const std::string call = std::string(name) + "(";
  const auto calls = [&](std::string_view code) {
    for (std::size_t at = code.find(call); at != std::string_view::npos; at = code.find(call, at + 1)) {
      if (at == 0 || (std::isalnum(static_cast<unsigned char>(code[at - 1])) == 0 && code[at - 1] != '_')) return true;
    }
    return false;
  };
  return calls("sample( observe( log_ccdf( Truncated( HalfNormal( HalfCauchy( Affine( factor(") ||
         calls(prelude_text()) || std::ranges::any_of(overloads(), calls, &Overload::code) ||
         std::ranges::any_of(families(), calls, &Family::code);
}

bool Pattern::accepts(const Type& type, const Type& first) const {
  return std::ranges::any_of(split(types, "|"), [&](std::string_view one) { return matches(one, type, first); });
}

bool Pattern::promotes() const {
  return !types.starts_with("int") && !types.starts_with("array") && types != "same" && types != "any";
}

bool Pattern::is_batch(const Type& type) const {
  if (types == "matrix|row_vector") return type.base == Base::matrix;
  return types == "vectors" ? type.rank() > 1 : (types == "reals" || types == "ints") && type.rank() > 0;
}

std::vector<Pattern> patterns_of(std::string_view parameters) {
  std::vector<Pattern> patterns;
  for (const std::string_view one : split(parameters, ", ")) {
    patterns.push_back({one.substr(0, one.find(' ')), one.substr(one.find(' ') + 1)});
  }
  return patterns;
}

std::optional<Type> result_type(std::string_view result, std::span<const Type> arguments) {
  if (result == "scalar") return arguments[0].integral() ? int_type : real_type;
  if (result != "broadcast") return type_named(result, arguments.empty() ? Type() : arguments[0]);
  Type type = real_type;
  for (const Type& argument : arguments) {
    if (argument.rank() == 0) continue;
    if (type.rank() > 0 && type != argument.promoted()) return std::nullopt;
    type = argument.promoted();
  }
  return type;
}

}  // namespace mote::frontend::stan
