#include "analysis/queries/probing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <mote/suggestion.hpp>

#include "analysis/naming.hpp"
#include "frontend/walk.hpp"

namespace mote::analysis {
namespace {

// "x" for "x[t]" and for "x[{}]".
std::string stem(const std::string& address) { return address.substr(0, address.find('[')); }

ast::Block probed(const ast::Block& block, const std::set<const ast::Statement*>& statements,
                  const std::function<std::vector<ast::Expr>(const ast::Statement&)>& probes) {
  ast::Block result;
  for (const auto& statement : block) {
    for (const ast::Expr& value :
         statements.contains(statement.get()) ? probes(*statement) : std::vector<ast::Expr>()) {
      result.push_back(std::make_shared<ast::Statement>(ast::Statement{statement->span, ast::Probe{value}}));
    }
    ast::Statement copy = *statement;
    std::visit(
        [&](auto& node) {
          if constexpr (requires { node.body; }) node.body = probed(node.body, statements, probes);
          if constexpr (requires { node.otherwise; }) {
            node.then = probed(node.then, statements, probes);
            node.otherwise = probed(node.otherwise, statements, probes);
          }
        },
        copy.node);
    result.push_back(std::make_shared<ast::Statement>(std::move(copy)));
  }
  return result;
}

const ast::Statement* statement_on(const ast::File& file, int line) {
  const ast::Statement* found = nullptr;
  for_each_statement(file, [&](const ast::Statement& statement) {
    const bool covers = statement.span.line() <= line && line <= file.source->line_at(statement.span.end - 1);
    if (covers && (found == nullptr || statement.span.begin < found->span.begin)) found = &statement;
  });
  if (found == nullptr) throw Error(fmt::format("{} has no statement on line {}", file.source->name(), line));
  return found;
}

}  // namespace

void for_each_statement(const ast::File& file, const std::function<void(const ast::Statement&)>& visit) {
  frontend::for_each_statement(file.constants, visit);
  for (const ast::Function& function : file.functions) frontend::for_each_statement(function.body, visit);
  frontend::for_each_statement(file.model.body, visit);
  if (file.guide) frontend::for_each_statement(file.guide->body, visit);
}

std::vector<AddressMatch> sites_at(const ir::Program& program, const std::string& address) {
  const Flow flow(program);
  const Names names(flow);
  std::vector<AddressMatch> exact;
  std::vector<AddressMatch> loose;
  std::vector<std::string> known;
  for (const Event& event : flow.events) {
    if (!event.has_law()) continue;
    known.push_back(names.address(event));
    const auto indices = event.site->address->match(address, program.dataset.get());
    const auto may_equal = [&](int index, std::int64_t value) {
      return flow.constant(index).value_or(value) == static_cast<double>(value);
    };
    if (indices && std::ranges::equal(event.indices, *indices, may_equal)) exact.push_back({event.id, indices});
    if (address == known.back() || address == stem(known.back()) || address == stem(known.back()) + "[*]") {
      loose.push_back({event.id, std::nullopt});
    }
  }
  if (exact.empty() && loose.empty()) {
    throw Error(fmt::format("the model has no address `{}`{}", address, suggestion(address, known)));
  }
  return exact.empty() ? loose : exact;
}

std::set<const ast::Statement*> statements_at(const ast::File& file, const ir::Program& program,
                                              const std::string& at) {
  int line = 0;
  if (const auto [end, fault] = std::from_chars(at.data(), at.data() + at.size(), line);
      fault == std::errc() && end == at.data() + at.size()) {
    return {statement_on(file, line)};
  }
  std::vector<AddressMatch> matches = sites_at(program, at);
  const auto in_guide = [&](const AddressMatch& match) { return program.sites[match.site].position.in_guide; };
  if (!std::ranges::all_of(matches, in_guide)) std::erase_if(matches, in_guide);
  std::set<std::pair<std::uint32_t, std::uint32_t>> places;
  for (const AddressMatch& match : matches) {
    places.emplace(program.sites[match.site].statement.begin, program.sites[match.site].statement.end);
  }
  std::set<const ast::Statement*> statements;
  for_each_statement(file, [&](const ast::Statement& statement) {
    if (places.contains({statement.span.begin, statement.span.end})) statements.insert(&statement);
  });
  return statements;
}

ast::File with_probes(ast::File file, const std::set<const ast::Statement*>& statements,
                      const std::function<std::vector<ast::Expr>(const ast::Statement&)>& probes) {
  file.constants = probed(file.constants, statements, probes);
  for (ast::Function& function : file.functions) function.body = probed(function.body, statements, probes);
  file.model.body = probed(file.model.body, statements, probes);
  if (file.guide) file.guide->body = probed(file.guide->body, statements, probes);
  return file;
}

}  // namespace mote::analysis
