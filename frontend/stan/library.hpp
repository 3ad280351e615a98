// Stan's operators, functions and distributions, each as its types and the mote expression that it stands for.
#pragma once

#include <span>

#include "frontend/stan/types.hpp"

namespace mote::frontend::stan {

// Parameters read "real x, vector|row_vector v". Beside Stan's own types, with `[]` for an array, a pattern may be
//   line      anything of one dimension      reals     a scalar or a line      ints    an int or an int[]
//   linear    a vector, row vector or matrix vectors   a vector or a row vector, or an array of them
//   numbers   anything                       array     any array               same    the first argument's type
//   any       anything
// Ints become reals for all patterns but int, int[], ints, array, same and any.
//
// A result is a type, `same` with perhaps `[]` or `[,]`, `scalar` for an element of the first argument, or `broadcast`
// for the one type that all arguments other than scalars have.
struct Overload {
  // Several names have spaces between them.
  std::string_view names;
  std::string_view parameters;
  std::string_view result;
  std::string_view code;
};

struct Family {
  // Where the density is positive. Only `fills` can make a family that is `other` a parameter's own distribution.
  enum class Support : std::uint8_t { real_line, positive, unit, arguments, other };
  std::string_view name;
  std::string_view outcome;
  std::string_view parameters;
  // It may take a size from the outcome, `y`.
  std::string_view code;
  Support support = Support::other;
  // Stan's outcome less mote's.
  int shift = 0;
  // The declared type whose values are just its support, if it is no scalar.
  std::string_view fills;
};

// The first overload that fits is taken.
std::span<const Overload> overloads();
std::span<const Family> families();
// The `def`s that their code may call, and those that draw and check the structured types.
std::string_view prelude_text();

bool has_name(const Overload& overload, std::string_view name);
// Null if there is none of that name.
const Family* find_family(std::string_view name);
// Whether a `def` of this name could hide something that the translation calls.
bool is_used_by_library(std::string_view name);

struct Pattern {
  std::string_view types;
  std::string_view name;

  // `first` is the type of the call's first argument.
  [[nodiscard]] bool accepts(const Type& type, const Type& first) const;
  [[nodiscard]] bool promotes() const;
  // Whether an argument of this type stands for several laws.
  [[nodiscard]] bool is_batch(const Type& type) const;
};

std::vector<Pattern> patterns_of(std::string_view parameters);
// Nothing if arguments that should broadcast have different types.
std::optional<Type> result_type(std::string_view result, std::span<const Type> arguments);

}  // namespace mote::frontend::stan
