// Stan's types, without their sizes and constraints.
#pragma once

#include <cstdint>
#include <mote/dataset.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace mote::frontend::stan {

struct Type {
  enum class Base : std::uint8_t { none, integer, real, vector, row_vector, matrix };
  Base base = Base::none;
  // How many array dimensions stand around the base.
  int arrays = 0;

  bool operator==(const Type&) const = default;
  [[nodiscard]] int rank() const;
  [[nodiscard]] bool integral() const { return base == Base::integer; }
  [[nodiscard]] mote::Type element() const { return integral() ? mote::Type::integer : mote::Type::real; }
  // With reals in place of ints.
  [[nodiscard]] Type promoted() const { return {integral() ? Base::real : base, arrays}; }
  [[nodiscard]] bool converts_to(const Type& other) const { return *this == other || promoted() == other; }
  // As Stan writes it: "array[,] real".
  [[nodiscard]] std::string text() const;
};

inline constexpr Type int_type{Type::Base::integer};
inline constexpr Type real_type{Type::Base::real};

// A word that starts a declaration, such as `simplex`.
struct TypeWord {
  std::string_view name;
  Type::Base base;
  int least_sizes;
  int most_sizes;
  // Whether it constrains the elements together. The prelude then has `draw_NAME` and `check_NAME`.
  bool structured = false;
};

// Null if there is none of that name.
const TypeWord* find_type_word(std::string_view name);

}  // namespace mote::frontend::stan
