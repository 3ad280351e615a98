// The addresses of sites and the names of reported values, as the lowering builds them.
#pragma once

#include "ir/lowering/context.hpp"

namespace mote::ir {

class Naming {
 public:
  explicit Naming(const ast::File& file);

  // The address with this text, and these integers in the holes between its pieces.
  [[nodiscard]] Name address(Context& context, const std::vector<std::string>& pieces, const Indices& holes) const;

 private:
  // The families of the file's strings that have holes. Digits outside brackets count as an index only
  // in a text of such a family, so that `beta2024` stays a plain name.
  std::set<std::string> templates_;
};

// The name with one more index, which runs over `extent` if that is not null.
Name with_index(Context& context, const Name& name, Int value, const Extent* extent = nullptr);
Name with_indices(Context& context, Name name, const Indices& values, const Shape& shape);
// The name of a pair's part.
Name with_part(Name name, std::size_t part);

}  // namespace mote::ir
