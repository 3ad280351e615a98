#include "frontend/stan/parser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/stan/parse_expression.hpp"

namespace mote::frontend::stan {
namespace {

using Kind = Statement::Kind;

class Parser {
 public:
  explicit Parser(const std::shared_ptr<const Source>& source) : tokens_(source) {}

  Program program() {
    Program result;
    for (std::size_t i = 0; i < section_names.size(); ++i) {
      if (!accept_section(section_names.at(i))) continue;
      if (i > 0) {
        result.sections.at(i) = statements();
        continue;
      }
      tokens_.expect("{");
      while (!tokens_.accept("}")) result.functions.push_back(function());
    }
    if (tokens_.peek().kind != TokenKind::end) {
      tokens_.fail_expected(fmt::format("a block; they go in the order {}", fmt::join(section_names, ", ")));
    }
    return result;
  }

 private:
  bool accept_section(std::string_view name) {
    const std::size_t space = name.find(' ');
    if (space == std::string_view::npos) return tokens_.accept(name);
    return tokens_.at(name.substr(space + 1), 1) && tokens_.accept(name.substr(0, space)) &&
           tokens_.accept(name.substr(space + 1));
  }

  [[nodiscard]] bool at_type() const {
    constexpr auto uncovered =
        std::to_array<std::string_view>({"complex", "complex_vector", "complex_row_vector", "complex_matrix", "tuple",
                                         "row_stochastic_matrix", "column_stochastic_matrix", "sum_to_zero_matrix"});
    const std::string_view word = tokens_.peek().text;
    if (std::ranges::count(uncovered, word) > 0) tokens_.fail(fmt::format("mote does not cover the type `{}`", word));
    return word == "array" || find_type_word(word) != nullptr;
  }

  const TypeWord& type_word(bool may_be_void) {
    const TypeWord* word = at_type() ? find_type_word(tokens_.peek().text) : nullptr;
    if (word == nullptr || (word->base == Type::Base::none && !may_be_void)) tokens_.fail_expected("a type");
    tokens_.advance();
    return *word;
  }

  // The number of dimensions in `[,]`, if that comes next.
  int unsized_dimensions() {
    if (!tokens_.accept("[")) return 0;
    int count = 1;
    while (tokens_.accept(",")) ++count;
    tokens_.expect("]");
    return count;
  }

  Type unsized_type(bool may_be_void) {
    const int arrays = tokens_.accept("array") ? unsized_dimensions() : 0;
    const TypeWord& word = type_word(may_be_void);
    return {word.base, arrays + unsized_dimensions()};
  }

  Function function() {
    Function result{.result = unsized_type(true)};
    result.name = tokens_.expect_name("a function's name");
    tokens_.expect("(");
    while (!tokens_.accept(")")) {
      if (!result.parameters.empty()) tokens_.expect(",");
      tokens_.accept("data");
      const Type type = unsized_type(false);
      result.parameters.push_back({.name = tokens_.expect_name("an argument's name"), .type = type});
    }
    if (!tokens_.accept(";")) result.body = statement();
    return result;
  }

  void read_constraints(Declaration& declared) {
    for (bool more = tokens_.accept("<"); more;) {
      const std::string_view key = tokens_.peek().text;
      if (declared.word->structured) tokens_.fail(fmt::format("a `{}` takes no bounds", declared.word->name));
      if (key != "lower" && key != "upper" && key != "offset" && key != "multiplier") {
        tokens_.fail_expected("`lower`, `upper`, `offset` or `multiplier`");
      }
      Expression& bound = key == "lower" ? declared.lower : declared.upper;
      Expression& scaling = key == "offset" ? declared.offset : declared.multiplier;
      const bool bounds = key == "lower" || key == "upper";
      if (bounds ? declared.offset.present() || declared.multiplier.present()
                 : declared.lower.present() || declared.upper.present())
        tokens_.fail("bounds do not go with `offset` or `multiplier`");
      Expression& value = bounds ? bound : scaling;
      if (value.present()) tokens_.fail(fmt::format("`{}` is given twice", key));
      tokens_.advance();
      tokens_.expect("=");
      value = read_sum(tokens_);
      more = tokens_.accept(",");
      if (!more) tokens_.expect(">");
    }
  }

  Declaration sized_type() {
    Declaration declared;
    if (tokens_.accept("array")) {
      tokens_.expect("[");
      if (tokens_.at("]")) tokens_.fail_expected("a size");
      declared.sizes = read_list(tokens_, "]");
    }
    declared.word = &type_word(false);
    declared.type = {declared.word->base, static_cast<int>(declared.sizes.size())};
    read_constraints(declared);
    if (declared.word->least_sizes == 0) return declared;
    const Token& first = tokens_.peek();
    tokens_.expect("[");
    const std::vector<Expression> sizes = read_list(tokens_, "]");
    if (std::ssize(sizes) < declared.word->least_sizes || std::ssize(sizes) > declared.word->most_sizes) {
      throw Error(tokens_.span_from(first), fmt::format("a `{}` takes {}", declared.word->name,
                                                        declared.word->least_sizes == 1 ? "one size" : "two sizes"));
    }
    declared.sizes.insert(declared.sizes.end(), sizes.begin(), sizes.end());
    declared.sizes.resize(declared.type.rank(), sizes.back());
    return declared;
  }

  void read_declarations(std::vector<Statement>& into) {
    const Token& first = tokens_.peek();
    const Declaration shared = sized_type();
    for (bool more = true; more; more = tokens_.accept(",")) {
      Declaration declared = shared;
      declared.name = tokens_.expect_name("a variable's name");
      // Before version 2.33, an array's sizes came after its name.
      if (tokens_.accept("[")) {
        const std::vector<Expression> sizes = read_list(tokens_, "]");
        declared.sizes.insert(declared.sizes.begin(), sizes.begin(), sizes.end());
        declared.type.arrays += static_cast<int>(sizes.size());
      }
      if (tokens_.accept("=")) declared.value = read_expression(tokens_);
      into.push_back({.kind = Kind::declaration, .span = tokens_.span_from(first), .declaration = std::move(declared)});
    }
    tokens_.expect(";");
  }

  std::vector<Statement> statements() {
    std::vector<Statement> result;
    tokens_.expect("{");
    while (!tokens_.accept("}")) {
      if (tokens_.peek().kind == TokenKind::end) tokens_.fail_expected("`}`");
      if (at_type()) {
        read_declarations(result);
      } else if (!tokens_.accept(";")) {
        result.push_back(statement());
      }
    }
    return result;
  }

  Statement statement() {
    return tokens_.nested([&] {
      const Token& first = tokens_.peek();
      if (tokens_.at("if") || tokens_.at("while") || tokens_.at("for")) return control();
      if (tokens_.at("profile") && tokens_.at("(", 1)) read_call(tokens_);
      Statement result;
      if (tokens_.at("{")) {
        result.body = statements();
        result.span = tokens_.span_from(first);
        return result;
      }
      if (!tokens_.at(";")) {
        result = simple();
        result.span = tokens_.span_from(first);
      }
      tokens_.expect(";");
      return result;
    });
  }

  Statement control() {
    const Token& first = tokens_.advance();
    Statement result{.kind = first.text == "if" ? Kind::if_else : Kind::while_loop};
    tokens_.expect("(");
    if (first.text == "for") {
      result.kind = Kind::for_loop;
      result.declaration.name = tokens_.expect_name("a loop's variable");
      tokens_.expect("in");
    }
    result.parts.push_back(read_expression(tokens_));
    if (first.text == "for" && tokens_.accept(":")) result.parts.push_back(read_expression(tokens_));
    tokens_.expect(")");
    result.span = tokens_.span_from(first);
    result.body.push_back(statement());
    if (first.text == "if" && tokens_.accept("else")) result.body.push_back(statement());
    return result;
  }

  Statement simple() {
    const std::string word(tokens_.peek().text);
    if (tokens_.accept("break") || tokens_.accept("continue")) return {.kind = Kind::jump, .text = word};
    if (tokens_.accept("return")) {
      return tokens_.at(";") ? Statement{.kind = Kind::leave}
                             : Statement{.kind = Kind::leave, .parts = {read_expression(tokens_)}};
    }
    if (tokens_.accept("print") || tokens_.accept("reject") || tokens_.accept("fatal_error")) {
      tokens_.expect("(");
      return {.kind = Kind::message, .text = word, .parts = read_list(tokens_, ")")};
    }
    if (word == "jacobian" && tokens_.at("+=", 1)) tokens_.advance();
    if ((word == "jacobian" && tokens_.at("+=")) || tokens_.accept("target")) {
      tokens_.expect("+=");
      return {.kind = Kind::increment, .text = word, .parts = {read_expression(tokens_)}};
    }
    return after_expression(read_expression(tokens_));
  }

  Statement after_expression(Expression left) {
    if (left.text == "<" && left.span.text().find("<-") != std::string_view::npos)
      throw Error(left.span, "Stan no longer assigns with `<-`; write `=`");
    Statement result{.kind = Kind::call};
    result.parts.push_back(std::move(left));
    constexpr auto assignments = std::to_array<std::string_view>({"=", "+=", "-=", "*=", "/=", ".*=", "./="});
    if (std::ranges::count(assignments, tokens_.peek().text) > 0) {
      result.kind = Kind::assignment;
      result.text = tokens_.advance().text;
      result.text.pop_back();
      result.parts.push_back(read_expression(tokens_));
    } else if (tokens_.accept("~")) {
      result.kind = Kind::distribution;
      result.parts.push_back(read_call(tokens_));
      if (tokens_.accept("T")) read_truncation(result.parts);
    } else if (result.parts[0].kind != Expression::Kind::call || !tokens_.at(";")) {
      tokens_.fail_expected("`=` or `~`");
    }
    return result;
  }

  void read_truncation(std::vector<Expression>& into) {
    tokens_.expect("[");
    for (const std::string_view after : {",", "]"}) {
      into.push_back(tokens_.at(after) ? Expression() : read_expression(tokens_));
      tokens_.expect(after);
    }
  }

  Tokens tokens_;
};

}  // namespace

Program parse(const std::shared_ptr<const Source>& source) { return Parser(source).program(); }

}  // namespace mote::frontend::stan
