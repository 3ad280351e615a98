// What an expression stands for while it is lowered: a tree whose shape is known to the compiler and whose
// leaves are IR values. Pairs, closures, distributions and elementwise arrays exist only here.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "frontend/ast.hpp"
#include "ir/distribution.hpp"

namespace mote::ir {

struct Extent {
  Int size;
  // What `size` never exceeds. With data it is a constant.
  Int capacity;
  // The size, such as G, whose labels name the elements.
  std::string labels;
};
using Shape = std::vector<Extent>;
using Indices = std::vector<Int>;

class Term;
using Terms = std::vector<Term>;

// An array is stored, with a handle and an offset for parts, or else computes an element from its parts on demand.
struct ArrayForm {
  Type type = Type::real;
  Shape shape;
  std::function<Value(const Terms& parts, const Indices& at)> element;
  // Roughly how many instructions one element takes.
  int cost = 1;
  bool zeros = false;

  // Stored arrays: the storage that may be written, or else the declaration whose values these are.
  int buffer = -1;
  int data = -1;
  bool fills_buffer = false;
  bool ragged = false;

  [[nodiscard]] bool stored() const { return !element; }
};

struct TupleForm {};
// A list of things other than numbers.
struct ListForm {};

// A lambda's parts are the values of the free names in `captured`.
struct FunctionForm {
  std::variant<const ast::Lambda*, const ast::Function*, const Distribution*, std::string> code;
  std::vector<std::string> captured;
  bool operator==(const FunctionForm&) const = default;
};

// The parts are the arguments.
struct MeasureForm {
  const Distribution* family = nullptr;
  const ast::Expression* call = nullptr;
  std::vector<Span> spans;
  bool operator==(const MeasureForm& other) const { return family == other.family && call == other.call; }
};

// The parts fill the holes.
struct TextForm {
  const ast::String* string = nullptr;
  bool operator==(const TextForm&) const = default;
};

// One of two terms that have no common form. The parts are the condition and the two.
struct ChoiceForm {};

class Term {
 public:
  using Form = std::variant<std::monostate, Value, ArrayForm, TupleForm, ListForm, FunctionForm, MeasureForm, TextForm,
                            ChoiceForm>;

  // No value.
  Term();
  Term(Value scalar);  // NOLINT(google-explicit-constructor)
  Term(Form form, Terms parts);

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&node_->form);
  }
  [[nodiscard]] const Form& form() const { return node_->form; }
  [[nodiscard]] const Terms& parts() const { return node_->parts; }
  [[nodiscard]] const Term& operator[](std::size_t i) const { return node_->parts[i]; }
  // The number of nodes in the tree.
  [[nodiscard]] std::size_t weight() const { return node_->weight; }

  [[nodiscard]] bool unset() const { return as<std::monostate>() != nullptr; }
  [[nodiscard]] bool is_scalar() const { return as<Value>() != nullptr; }
  [[nodiscard]] bool is_array() const { return as<ArrayForm>() != nullptr; }
  [[nodiscard]] bool is_numeric() const { return is_scalar() || is_array(); }
  [[nodiscard]] Value scalar() const { return std::get<Value>(node_->form); }
  [[nodiscard]] const ArrayForm& array() const { return std::get<ArrayForm>(node_->form); }
  // Of a scalar or an array.
  [[nodiscard]] Type type() const;
  // Empty for all but an array.
  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] std::size_t rank() const { return shape().size(); }

 private:
  struct Node {
    Form form;
    Terms parts;
    std::size_t weight;
  };
  std::shared_ptr<const Node> node_;
};

Type type_of(Value scalar);
Machine machine_of(Type type, const Builder& builder);
// Converts to a type that is at least as wide.
Value widen(Value scalar, Type type);

// The term with `change` applied to every leaf and, if asked, to every size of an array too.
Term map_leaves(const Term& term, const std::function<Value(Value)>& change, bool sizes = false);
// Whether the term reads a buffer of which `wanted` holds.
bool reads_buffer(const Term& term, const std::function<bool(int)>& wanted);
// Whether two functions, distributions, strings, pairs or lists differ only in their parts.
bool same_form(const Term& a, const Term& b);

// "an int", "an array of 3 reals", "a function".
std::string describe(const Term& term);
std::string describe(const Shape& shape);

}  // namespace mote::ir
