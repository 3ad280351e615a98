#include "ir/lowering/term.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mote::ir {

Term::Term() : Term(std::monostate(), {}) {}

Term::Term(Value scalar) : Term(scalar, {}) {}

Term::Term(Form form, Terms parts) {
  std::size_t weight = 1;
  for (const Term& part : parts) weight += part.weight();
  node_ = std::make_shared<Node>(Node{std::move(form), std::move(parts), weight});
}

Type Term::type() const { return is_array() ? array().type : type_of(scalar()); }

const Shape& Term::shape() const {
  static const Shape none;
  return is_array() ? array().shape : none;
}

Type type_of(Value scalar) {
  if (scalar.type() == Machine::i1) return Type::boolean;
  return scalar.type() == Machine::i64 ? Type::integer : Type::real;
}

Machine machine_of(Type type, const Builder& builder) {
  if (type == Type::boolean) return Machine::i1;
  return type == Type::integer ? Machine::i64 : builder.real_type();
}

Value widen(Value scalar, Type type) {
  if (type_of(scalar) == Type::boolean && type != Type::boolean) scalar = to_int(Bool(scalar));
  if (type_of(scalar) == Type::integer && type == Type::real) scalar = to_real(Int(scalar));
  return scalar;
}

Term map_leaves(const Term& term, const std::function<Value(Value)>& change, bool sizes) {
  if (term.is_scalar()) return change(term.scalar());
  Terms parts;
  for (const Term& part : term.parts()) parts.push_back(map_leaves(part, change, sizes));
  Term::Form form = term.form();
  if (auto* array = std::get_if<ArrayForm>(&form); array != nullptr && sizes) {
    for (Extent& extent : array->shape) {
      extent.size = Int(change(extent.size));
      extent.capacity = Int(change(extent.capacity));
    }
  }
  return {std::move(form), std::move(parts)};
}

bool reads_buffer(const Term& term, const std::function<bool(int)>& wanted) {
  if (term.is_array() && term.array().buffer >= 0) return wanted(term.array().buffer);
  return std::ranges::any_of(term.parts(), [&](const Term& part) { return reads_buffer(part, wanted); });
}

bool same_form(const Term& a, const Term& b) {
  if (a.form().index() != b.form().index() || a.parts().size() != b.parts().size()) return false;
  if (const auto* function = a.as<FunctionForm>()) return *function == *b.as<FunctionForm>();
  if (const auto* measure = a.as<MeasureForm>()) return *measure == *b.as<MeasureForm>();
  if (const auto* text = a.as<TextForm>()) return *text == *b.as<TextForm>();
  return a.as<TupleForm>() != nullptr || a.as<ListForm>() != nullptr;
}

std::string describe(const Shape& shape) {
  if (shape.empty()) return "a scalar";
  std::vector<std::string> sizes;
  for (const Extent& extent : shape) {
    const auto size = extent.size.constant();
    sizes.push_back(size ? std::to_string(*size) : "?");
  }
  if (shape.size() == 1) return sizes[0] == "?" ? "an array" : "an array of length " + sizes[0];
  return fmt::format("a {} {}", fmt::join(sizes, " by "), shape.size() == 2 ? "matrix" : "array");
}

std::string describe(const Term& term) {
  if (term.is_scalar()) {
    if (term.type() == Type::boolean) return "a bool";
    return term.type() == Type::integer ? "an int" : "a real";
  }
  if (term.is_array()) return term.array().ragged ? "rows of different lengths" : describe(term.shape());
  if (term.as<ChoiceForm>() != nullptr) return describe(term[1]);
  if (term.as<TupleForm>() != nullptr) {
    return term.parts().size() == 2 ? "a pair" : fmt::format("{} values", term.parts().size());
  }
  if (term.as<ListForm>() != nullptr) return "a list";
  if (term.as<FunctionForm>() != nullptr) return "a function";
  if (term.as<MeasureForm>() != nullptr) return "a distribution";
  return term.as<TextForm>() != nullptr ? "a string" : "no value";
}

}  // namespace mote::ir
