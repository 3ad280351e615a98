// A model in IR: the functions `model` and `guide`, and the tables that their `mote.*` calls refer to.
#pragma once

#include <mote/dataset.hpp>
#include <optional>
#include <string>
#include <vector>

#include "frontend/language.hpp"
#include "ir/address.hpp"
#include "ir/builder.hpp"
#include "ir/distribution.hpp"

namespace mote::ir {

// Where a site or an assignment stands.
struct Position {
  Span span;
  // The innermost construct around it, or -1, and whether it is on the `else` side.
  int construct = -1;
  bool otherwise = false;
  bool in_guide = false;
};

// An `if` (statement or expression, `and` or `or`) or a loop. Its condition passes through `mote.test`.
// Loops over the elements of an array, and branches on missing or given values, are no constructs.
struct Construct {
  enum class Kind : std::uint8_t { if_statement, if_expression, for_loop, while_loop };
  Kind kind = Kind::if_statement;
  Position position;
  Span condition;
};

struct Definition {
  std::string variable;
  Position position;
};

// What a `mote.check` guards against.
enum class Hazard : std::uint8_t {
  invalid_parameter,
  index_out_of_range,
  // An observed element of data that no parameters could explain.
  inexplicable_data,
  missing_data,
  shape_mismatch,
  // Also a real that no integer can hold.
  overflow,
  // Also a negative integer exponent.
  zero_divisor,
  // Of a `while`, or of a `for` whose bounds are not constants.
  iteration_limit,
  // Not an error in a run: the variable reads as 0.
  unassigned_variable,
};

struct Site {
  // draw, observe, factor, condition, record, check or probe. A `mote.support` call has the id of its draw or
  // observation.
  Operation operation = Operation::none;
  Position position;
  // Of a draw or an observation; the name of a record; for a check, that of the draw it belongs to, if any.
  std::optional<Address> address;

  // Draws and observations. The laws give only the layout of the operands: their values are empty.
  Law law;
  std::optional<Law> proposal;
  // The variable that a draw assigns, if it does so directly.
  std::string variable;
  // The declaration whose element is observed, or is drawn and recorded because it is missing; else -1.
  int data = -1;
  // An observation whose value was given by address.
  bool given = false;

  // Records: reported once, at the end, rather than by `record` or as a missing value.
  bool result = false;

  // Checks. The message has a `{}` for each detail.
  Hazard hazard = Hazard::invalid_parameter;
  std::string message;
  // A check on an element of `data` has that element's name in front. For missing data the detail is its flat index.

  // The statement that the site belongs to. The position of a check is that of the expression at fault.
  Span statement;
};

// Values that all particles share. Booleans are stored as integers.
struct Table {
  enum class Kind : std::uint8_t { values, missing, row_starts, literal };
  Kind kind = Kind::values;
  // The declaration that it comes from, unless it is a literal.
  int data = -1;
  Type type = Type::real;
  // Null for data that has not been given.
  std::shared_ptr<const std::vector<double>> reals;
  std::shared_ptr<const std::vector<std::int64_t>> integers;
  // As DataArray::ring. Such a table has no values yet.
  std::int64_t ring = 0;

  [[nodiscard]] std::size_t size() const {
    if (reals) return reals->size();
    return integers ? integers->size() : 0;
  }
};

struct Program {
  Module ir{"mote"};
  llvm::Function* model = nullptr;
  llvm::Function* guide = nullptr;
  Precision precision = Precision::f64;
  ast::Language language = ast::Language::mote;
  // False if a prior is improper or constants may be left out, so that the mean weight is no evidence.
  bool has_evidence = true;

  std::vector<Site> sites;
  std::vector<Construct> constructs;
  std::vector<Definition> definitions;
  std::vector<Table> tables;
  // The names of the sizes that are symbols.
  std::vector<std::string> sizes;
  // Each inlined call, as the names of the caller and the callee.
  std::vector<std::pair<std::string, std::string>> calls;

  std::vector<DataDeclaration> declarations;
  // Null if the model was lowered without data. Data is then taken to have no missing values.
  std::shared_ptr<const Dataset> dataset;
  std::vector<Diagnostic> warnings;
};

// For a given address that no site can have, with the nearest that one can.
Error unknown_address(const Program& program, const std::string& address);

// The first draw from an improper law that has no proposal, or null.
const Site* improper_draw(const Program& program);
// Throws if there is one, since `method`, such as "importance sampling", would have to sample it.
void require_proper(const Program& program, std::string_view method);

// The operands of a site's call, by role.
struct SiteCall {
  int id = -1;
  Bool predicate;
  // One for each index of the site's address.
  std::vector<Int> indices;
  Law law;
  std::optional<Law> proposal;
  // Draws and observations: `bounds_of(law)`.
  Bounds bounds;
  // Observations.
  Outcome outcome;
  // A factor's log weight, the truth of a condition or a check, or a recorded or probed scalar.
  // A `mote.support` call: whether the outcome is in the law's support.
  Value value;
  // Checks: what the message shows. A `mote.support` call: whether the outcome is in the proposal's support, if any.
  std::vector<Value> details;
};

// Emits the call. A draw returns its outcome: a scalar, or the handle of a new array of reals.
Value emit_site(Builder& builder, Operation operation, const SiteCall& call, Machine result = Machine::none);

// Reads a call back. `translate` turns each operand into a Value; an analysis, which emits nothing, uses `as_is`.
SiteCall decode_site(const Program& program, const llvm::Value* call,
                     const std::function<Value(llvm::Value*)>& translate = Value::as_is);

// The operands of a law, in order.
std::vector<Value> operands_of(const Law& law);
// The law with `change` applied to each operand.
Law map_operands(const Law& law, const std::function<Value(Value)>& change);

}  // namespace mote::ir
