#include "ir/lowering/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mote/suggestion.hpp>

#include "frontend/walk.hpp"
#include "ir/lowering/stan_builtins.hpp"

namespace mote::ir {
namespace {

using NameSet = std::set<std::string, std::less<>>;

void add_names(const Formula& formula, NameSet& names) {
  if (formula.kind == Formula::Kind::name) names.insert(formula.name);
  for (const Formula& operand : formula.operands) add_names(operand, names);
}

class NameChecker {
 public:
  NameChecker(const ast::File& file, const Routines& routines) : file_(file), routines_(routines) {
    for (const DataDeclaration& declaration : file.data) {
      if (declaration.implicit) continue;
      data_.insert(declaration.name);
      for (const Formula& size : declaration.sizes) add_names(size, declared_with_);
      if (declaration.bounds) {
        add_names(declaration.bounds->low, declared_with_);
        add_names(declaration.bounds->high, declared_with_);
      }
      if (!declaration.label_count.empty()) globals_.insert(declaration.label_count);
    }
    globals_.insert(data_.begin(), data_.end());
    globals_.insert(declared_with_.begin(), declared_with_.end());
    globals_.insert(routines.constants.scope.variables.begin(), routines.constants.scope.variables.end());
    globals_.insert({"sample", "observe"});
    for (const auto& [name, routine] : routines.functions) globals_.insert(name);
    for (const Builtin& builtin : builtins()) globals_.emplace(builtin.name);
    for (const Distribution* family : distributions()) globals_.emplace(family->name);
  }

  void run() {
    for (const auto& [name, routine] : routines_.functions) uses_[name] = scan(routine, false);
    NameSet used = scan(routines_.constants, true);
    used.merge(scan(routines_.model, true));
    if (routines_.guide) used.merge(scan(*routines_.guide, true));
    for (const auto& [name, routine] : routines_.functions) follow_calls(name);
    // Stan programs often share one file of data, and each declares more of it than it reads.
    if (file_.language == ast::Language::stan) return;

    for (std::vector<std::string> pending(used.begin(), used.end()); !pending.empty();) {
      const auto function = uses_.find(pending.back());
      pending.pop_back();
      if (function == uses_.end()) continue;
      std::ranges::copy_if(function->second, std::back_inserter(pending),
                           [&](const auto& name) { return used.insert(name).second; });
    }
    for (const DataDeclaration& declaration : file_.data) {
      const std::string& name = declaration.name;
      if (declaration.implicit || declaration.every || used.contains(name) || declared_with_.contains(name)) continue;
      throw Error(declaration.span, fmt::format("the model never reads the data `{}`; if it is to be observed, check "
                                                "the spelling of the name on the left of `~`",
                                                name));
    }
  }

 private:
  // The global names that a routine uses.
  NameSet scan(const Routine& routine, bool is_entry) {
    NameSet used;
    frontend::for_each_statement(routine.function.body, [&](const ast::Statement& statement) {
      const bool draws = std::holds_alternative<ast::Draw>(statement.node);
      for (const frontend::Write& write : frontend::writes(statement)) {
        if (!draws && data_.contains(write.name) && is_entry) {
          throw Error(statement.span,
                      fmt::format("`{}` is data, which cannot be assigned; use another name", write.name));
        }
      }
      std::vector<std::string> bound;
      frontend::for_each_child(statement, [&](const ast::Expr& root) { scan(*root, routine.scope, bound, used); });
    });
    return used;
  }

  void scan(const ast::Expression& expression, const frontend::Scope& scope, std::vector<std::string>& bound,
            NameSet& used) {
    if (const auto* name = std::get_if<ast::Name>(&expression.node)) {
      if (scope.variables.contains(name->text) || std::ranges::find(bound, name->text) != bound.end()) return;
      if (file_.language == ast::Language::stan && find_stan_builtin(name->text) != nullptr) return;
      if (!globals_.contains(name->text)) throw unknown(name->text, expression.span, scope, bound);
      used.insert(name->text);
    }
    if (const auto* arguments = frontend::call_of(expression, "observe");
        arguments != nullptr && arguments->size() == 2) {
      frontend::for_each_expression(arguments->front().value, [&](const ast::Expr& part) {
        if (const auto* address = std::get_if<ast::String>(&part->node)) {
          used.insert(address->pieces[0].substr(0, address->pieces[0].find('[')));
        }
      });
    }
    // Asking for the length of data does not read it.
    if (const auto* arguments = frontend::call_of(expression, "len");
        arguments != nullptr && arguments->size() == 1 && data_.contains(arguments->front().value->span.text()))
      return;
    const std::size_t outer = bound.size();
    if (const auto* lambda = std::get_if<ast::Lambda>(&expression.node)) {
      for (const ast::Identifier& parameter : lambda->parameters) bound.push_back(parameter.text);
    }
    frontend::for_each_child(expression, [&](const ast::Expr& child) { scan(*child, scope, bound, used); });
    bound.resize(outer);
  }

  [[nodiscard]] Error unknown(const std::string& name, const Span& span, const frontend::Scope& scope,
                              std::vector<std::string> known) const {
    std::ranges::copy_if(scope.variables, std::back_inserter(known),
                         [](const std::string& one) { return one.find_first_of(" @") == std::string::npos; });
    known.insert(known.end(), globals_.begin(), globals_.end());
    if (routines_.model.scope.variables.contains(name)) {
      return {span, fmt::format("`{}` is a variable of the model, which cannot be seen from here", name)};
    }
    return {span, fmt::format("unknown name `{}`{}", name, suggestion(name, known))};
  }

  void follow_calls(const std::string& name) {
    constexpr std::size_t longest_chain = 200;
    const auto function = routines_.functions.find(name);
    if (function == routines_.functions.end() || finished_.contains(name)) return;
    const Span& span = function->second.function.name.span;
    if (const auto start = std::ranges::find(chain_, name); start != chain_.end()) {
      throw Error(span, fmt::format("recursion is not allowed: {} -> {}; use a loop",
                                    fmt::join(start, chain_.end(), " -> "), name));
    }
    if (chain_.size() >= longest_chain) throw Error(span, fmt::format("calls nest more than {} deep", longest_chain));
    chain_.push_back(name);
    for (const std::string& callee : uses_[name]) follow_calls(callee);
    chain_.pop_back();
    finished_.insert(name);
  }

  const ast::File& file_;
  const Routines& routines_;
  NameSet data_;
  // The names in the declarations' sizes and bounds.
  NameSet declared_with_;
  NameSet globals_;
  std::map<std::string, NameSet, std::less<>> uses_;
  std::vector<std::string> chain_;
  NameSet finished_;
};

}  // namespace

void check_names(const ast::File& file, const Routines& routines) { NameChecker(file, routines).run(); }

}  // namespace mote::ir
