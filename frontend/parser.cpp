#include "frontend/parser.hpp"

#include <fmt/format.h>

#include <map>

#include "frontend/declarations.hpp"
#include "frontend/expressions.hpp"
#include "frontend/statements.hpp"

namespace mote::frontend {
namespace {

class FileReader {
 public:
  explicit FileReader(const std::shared_ptr<const Source>& source)
      : cursor_(whole_text(source), Layout::lines), file_{.source = source} {}

  ast::File read() {
    while (!cursor_.at(TokenKind::end)) {
      read_item();
      end_statement(cursor_);
    }
    if (model_) {
      file_.model = std::move(*model_);
      file_.constants = std::move(loose_);
      for (const auto& statement : file_.constants) check_constant(*statement);
    } else {
      take_loose_statements_as_model();
    }
    const Constants constants = fold_constants(file_.constants);
    for (const WrittenDeclaration& written : data_) file_.data.push_back(resolve(written, constants));
    add_implicit_data(file_);
    return std::move(file_);
  }

 private:
  void read_item() {
    const std::string_view keyword = section_keyword(cursor_);
    if (keyword == "data") {
      data_.push_back(read_data_declaration(cursor_));
      declare({data_.back().declaration.name, data_.back().declaration.span});
    } else if (keyword == "def") {
      read_def();
    } else if (keyword.empty()) {
      read_statement(cursor_, Owner::model, loose_);
      has_statements_ = true;
    } else {
      std::optional<ast::Function>& section = keyword == "model" ? model_ : file_.guide;
      if (section) {
        cursor_.fail(fmt::format("a file has one `{}`, and this one has another on line {}", keyword,
                                 section->name.span.line()));
      }
      section = ast::Function{.name = cursor_.expect_name("a block"), .body = read_body(cursor_, Owner::model)};
    }
  }

  void read_def() {
    cursor_.expect("def");
    ast::Function function{.name = cursor_.expect_name("a function's name"), .parameters = read_parameters(cursor_)};
    declare(function.name);
    if (cursor_.at("=")) cursor_.fail("a function on one line is written `def f(x) return e`");
    function.body = read_body(cursor_, Owner::def);
    file_.functions.push_back(std::move(function));
  }

  void refuse_if_declared(std::string_view name, const Span& span) const {
    if (const auto earlier = declared_.find(name); earlier != declared_.end()) {
      throw Error(span, fmt::format("`{}` is already declared, on line {}", name, earlier->second.line()));
    }
  }

  void declare(const ast::Identifier& name) {
    refuse_if_declared(name.text, name.span);
    declared_.emplace(name.text, name.span);
  }

  void check_constant(const ast::Statement& statement) const {
    bool misplaced =
        !std::holds_alternative<ast::Assign>(statement.node) && !std::holds_alternative<ast::Declare>(statement.node);
    const auto* assign = std::get_if<ast::Assign>(&statement.node);
    if (assign != nullptr && !std::holds_alternative<ast::Lambda>(assign->value->node)) {
      const Names names = reads(statement);
      for (const char* effect : {"sample", "observe", "factor", "condition"})
        misplaced = misplaced || names.contains(effect);
    }
    if (misplaced) {
      throw Error(statement.span,
                  "only `data`, `def` and constants may stand outside the `model` block; indent this under `model`");
    }
    for (const Write& write : writes(statement)) refuse_if_declared(write.name, statement.span);
  }

  void take_loose_statements_as_model() {
    if (!has_statements_) throw Error({file_.source, 0, 0}, "this file has no model");
    file_.model = {.name = {"model", loose_.empty() ? Span{file_.source, 0, 0} : loose_.front()->span},
                   .body = std::move(loose_)};
    Names data;
    Names data_reads;
    for (const WrittenDeclaration& written : data_) {
      data.insert(written.declaration.name);
      add_free_names(written, data_reads);
    }
    separate_constants(file_, data, std::move(data_reads));
  }

  Cursor cursor_;
  ast::File file_;
  std::vector<WrittenDeclaration> data_;
  std::optional<ast::Function> model_;
  // The statements outside every block. There may be none though `has_statements_`, since `skip` leaves none.
  ast::Block loose_;
  bool has_statements_ = false;
  std::map<std::string, Span, std::less<>> declared_;
};

}  // namespace

ast::File parse_file(const std::shared_ptr<const Source>& source) { return FileReader(source).read(); }

ast::Expr parse_expression(const std::shared_ptr<const Source>& source) {
  Cursor cursor(whole_text(source), Layout::free);
  ast::Expr expression = read_expression(cursor);
  if (!cursor.at(TokenKind::end)) cursor.fail_expected("the end of the expression");
  return expression;
}

}  // namespace mote::frontend
