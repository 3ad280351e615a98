// The sizes and scalars that declarations name, and the checks of shapes and bounds against them.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/column.hpp"

namespace mote::io {

double evaluate(const Formula& formula, const std::function<double(const std::string&)>& value_of);

class Sizes {
 public:
  // Makes scalar data known to formulas. The column must outlive this.
  void add_scalar(const Column& column);
  void set_label_count(const std::string& name, std::size_t count, const Column& column);
  // Gives each size that is a name without a value the array's length.
  void learn(const DataDeclaration& declaration, const Column& column);

  // Also fills in the dimensions that an empty array leaves open.
  void check_shape(const DataDeclaration& declaration, Column& column);
  void check_bounds(const DataDeclaration& declaration, const Column& column) const;
  // A file in Stan's style gives N beside its arrays. It need not be declared, but it must be true.
  void check_stated(const FileContents::Unused& stated, const std::string& file) const;

  // Those that arrays and labels settled.
  [[nodiscard]] std::map<std::string, std::int64_t> settled() const;

 private:
  struct Known {
    double value;
    // The scalar of this name, or the array that settled it.
    const Column* source;
    bool is_scalar;
  };

  [[nodiscard]] double evaluate(const Formula& formula, const DataDeclaration& declaration) const;
  [[nodiscard]] double value_of(const std::string& name, const DataDeclaration& declaration) const;
  [[nodiscard]] std::string explain(const Formula& size, double value) const;

  std::map<std::string, Known> known_;
};

}  // namespace mote::io
