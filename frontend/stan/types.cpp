#include "frontend/stan/types.hpp"

#include <algorithm>
#include <array>

namespace mote::frontend::stan {
namespace {

using Base = Type::Base;

constexpr auto type_words = std::to_array<TypeWord>({
    {"void", Base::none, 0, 0},
    {"int", Base::integer, 0, 0},
    {"real", Base::real, 0, 0},
    {"vector", Base::vector, 1, 1},
    {"row_vector", Base::row_vector, 1, 1},
    {"matrix", Base::matrix, 2, 2},
    {"simplex", Base::vector, 1, 1, true},
    {"ordered", Base::vector, 1, 1, true},
    {"positive_ordered", Base::vector, 1, 1, true},
    {"sum_to_zero_vector", Base::vector, 1, 1, true},
    {"unit_vector", Base::vector, 1, 1, true},
    {"cholesky_factor_corr", Base::matrix, 1, 1, true},
    {"cholesky_factor_cov", Base::matrix, 1, 2, true},
    {"corr_matrix", Base::matrix, 1, 1, true},
    {"cov_matrix", Base::matrix, 1, 1, true},
});

}  // namespace

int Type::rank() const {
  return arrays + static_cast<int>(base >= Base::vector) + static_cast<int>(base == Base::matrix);
}

std::string Type::text() const {
  const std::string name(std::ranges::find(type_words, base, &TypeWord::base)->name);
  return arrays == 0 ? name : "array[" + std::string(arrays - 1, ',') + "] " + name;
}

const TypeWord* find_type_word(std::string_view name) {
  const auto* found = std::ranges::find(type_words, name, &TypeWord::name);
  return found == type_words.end() ? nullptr : found;
}

}  // namespace mote::frontend::stan
