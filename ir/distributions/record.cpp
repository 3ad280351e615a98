#include "ir/distributions/record.hpp"

namespace mote::ir {

Real Point::real() const { return integral() ? to_real(std::get<Int>(value_)) : std::get<Real>(value_); }

Real Point::wide() const { return integral() ? to_real(std::get<Int>(value_), Machine::f64) : to_double(real()); }

Int Point::integer() const { return integral() ? std::get<Int>(value_) : to_int(floor(real())); }

Value Point::value() const {
  if (const auto* vector = std::get_if<Vector>(&value_)) return vector->handle;
  return integral() ? Value(integer()) : Value(real());
}

Point Args::point(std::size_t i) const {
  const Argument& argument = law_->arguments[i];
  if (const auto* real = std::get_if<Real>(&argument)) return {real->emitted() ? *real : builder().real(*real)};
  if (const auto* whole = std::get_if<Int>(&argument)) return {whole->emitted() ? *whole : builder().integer(*whole)};
  return {vector(i)};
}

Builder& Args::builder() const {
  for (const Argument& argument : law_->arguments) {
    if (const auto* laws = std::get_if<std::vector<Law>>(&argument)) return Args(laws->front()).builder();
    if (const auto* vector = std::get_if<Vector>(&argument)) return vector->handle.builder();
    const auto* real = std::get_if<Real>(&argument);
    const Value scalar = real != nullptr ? Value(*real) : Value(std::get<Int>(argument));
    if (scalar.emitted()) return scalar.builder();
  }
  return Value().builder();
}

Parameter::Parameter(std::string_view name, const Constraint& constraint)
    : name(name), kind(constraint.kind), constraint(&constraint) {}

}  // namespace mote::ir
