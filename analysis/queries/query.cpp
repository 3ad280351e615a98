#include "analysis/queries/query.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/intervals.hpp"
#include "analysis/naming.hpp"
#include "analysis/provenance.hpp"
#include "analysis/queries/probing.hpp"
#include "analysis/queries/smtlib.hpp"
#include "analysis/queries/structure.hpp"
#include "frontend/parser.hpp"
#include "frontend/walk.hpp"

namespace mote::analysis {
namespace {

Excerpt source_of(const ast::File& file, const ast::Function& function, std::string name) {
  Span span = function.name.span.source ? function.name.span : Span{file.source, UINT32_MAX, 0};
  frontend::for_each_statement(function.body, [&](const ast::Statement& statement) {
    span.begin = std::min(span.begin, statement.span.begin);
    span.end = std::max(span.end, statement.span.end);
  });
  span.begin = std::min(span.begin, span.end);
  return {span, std::move(name)};
}

// An expression for each variable among `names`. The others are functions and distributions.
std::vector<ast::Expr> variables_among(const frontend::Names& names, const ast::File& file, const Span& span) {
  frontend::Names variables;
  for_each_statement(file, [&](const ast::Statement& statement) {
    for (const frontend::Write& write : frontend::writes(statement)) variables.insert(write.name);
  });
  for (const ast::Function& function : file.functions) {
    for (const ast::Identifier& parameter : function.parameters) variables.insert(parameter.text);
  }
  std::vector<ast::Expr> found;
  for (const std::string_view name : names) {
    if (variables.contains(name))
      found.push_back(std::make_shared<ast::Expression>(ast::Expression{span, ast::Name{std::string(name)}}));
  }
  return found;
}

ast::File probed_file(const ast::File& file, const ir::Program& program, const Query& query) {
  if (query.at.empty()) throw Error("this query needs --at, with a line or an address");
  if (query.endpoint == Endpoint::value_range && query.expression.empty()) throw Error("value-range needs --expr");
  ast::Expr expression;
  frontend::Names names;
  if (!query.expression.empty()) {
    expression = frontend::parse_expression(std::make_shared<Source>("--expr", query.expression));
    frontend::add_free_names(expression, names);
    for (const std::string_view effect : {"sample", "observe", "factor", "condition"}) {
      if (names.contains(effect))
        throw Error(expression->span, fmt::format("a query's expression cannot call `{}`", effect));
    }
  }
  return with_probes(file, statements_at(file, program, query.at), [&](const ast::Statement& statement) {
    std::vector<ast::Expr> probes;
    if (expression) probes.push_back(expression);
    if (query.endpoint == Endpoint::data_dependencies || (query.endpoint == Endpoint::provenance && !expression)) {
      probes = variables_among(expression ? names : frontend::reads(statement), file, statement.span);
    }
    // Where the statement stands is told by any probe, and an unknown name is an error only where it is read.
    if (probes.empty())
      probes.push_back(expression
                           ? expression
                           : std::make_shared<ast::Expression>(ast::Expression{statement.span, ast::Literal{true}}));
    return probes;
  });
}

class Probes {
 public:
  explicit Probes(const ir::Program& program) : program_(program), flow_(std::make_shared<Flow>(program)) {
    for (const Event& event : flow_->events) {
      if (event.is(ir::Operation::probe)) events_.push_back(&event);
    }
    // The constants and the functions serve both, and the model is the one that is meant.
    const auto in_guide = [&](const Event* event) { return flow_->in_guide(event->node); };
    if (!std::ranges::all_of(events_, in_guide)) std::erase_if(events_, in_guide);
    for (const Event* event : events_) values_.push_back(event->value);
  }

  [[nodiscard]] std::vector<Excerpt> data_dependencies() const {
    std::vector<Excerpt> found;
    trace_back(*flow_, values_, [&](int node) -> std::vector<int> {
      const Node& made = (*flow_)[node];
      if (made.op == Op::select) return {made[1], made[2]};
      if (made.op != Op::def) return inputs_of(*flow_, node);
      const ir::Definition& definition = program_.definitions[made.id];
      found.push_back({definition.position.span, definition.variable});
      // Assigning an element leaves the others as earlier assignments made them.
      const std::string_view text = definition.position.span.text();
      if (made.kind != Kind::array || !text.starts_with(definition.variable + "[")) return {};
      return older_definitions(node);
    });
    return in_order(std::move(found));
  }

  [[nodiscard]] std::vector<Excerpt> control_dependencies() const {
    std::vector<Excerpt> found;
    for (const Event* event : events_) {
      for (ir::Position at = event->site->position; at.construct != none;
           at = program_.constructs[at.construct].position) {
        using Kind = ir::Construct::Kind;
        const ir::Construct& construct = program_.constructs[at.construct];
        const char* branch = at.otherwise ? "else" : "if";
        found.push_back({construct.condition, construct.kind == Kind::for_loop     ? "for"
                                              : construct.kind == Kind::while_loop ? "while"
                                                                                   : branch});
      }
    }
    return in_order(std::move(found));
  }

  [[nodiscard]] std::vector<std::string> provenance() const {
    const Names names(*flow_);
    std::set<std::string> addresses;
    for (const int event : Provenance(flow_).events(values_)) addresses.insert(names.address(flow_->events[event]));
    return {addresses.begin(), addresses.end()};
  }

  [[nodiscard]] ValueRange value_range(const Query& query) const {
    constexpr std::int64_t unrolling = 5'000'000;
    IntervalOptions options{.arithmetic = Arithmetic::exact, .unrolling = unrolling};
    for (const auto& [address, range] : query.ranges) {
      if (!(range.first <= range.second))
        throw Error(fmt::format("the mask of `{}` has its low above its high", address));
      for (const AddressMatch& match : sites_at(program_, address)) {
        options.masks.push_back({match.site, match.indices, {range.first, range.second}});
      }
    }
    const Intervals intervals(flow_, options);
    Interval all;
    for (const Event* event : events_) all = join(all, intervals.visits(*event).value);
    if (!all.has_numbers()) return {ir::not_a_number, ir::not_a_number, all.maybe_nan};
    return {all.low + 0.0, all.high + 0.0, all.maybe_nan};
  }

  [[nodiscard]] std::string path_condition(const Query& query) const {
    std::map<int, std::string> symbols;
    for (const auto& [address, symbol] : query.symbols) {
      for (const AddressMatch& match : sites_at(program_, address)) symbols[match.site] = symbol;
    }
    std::vector<std::vector<int>> paths;
    for (const Event* event : events_) {
      std::vector<int> path = flow_->conjuncts(event->predicate);
      // A `while` also has a flag for the lanes that have left it.
      std::erase_if(path, [&](int part) { return (*flow_)[part].op == Op::phi || flow_->constant(part) == 1; });
      std::ranges::reverse(path);
      paths.push_back(std::move(path));
    }
    return smtlib_of(*flow_, paths, symbols);
  }

 private:
  // The assignments of the same variable that made the array in which this one changes an element.
  [[nodiscard]] std::vector<int> older_definitions(int node) const {
    const Flow& flow = *flow_;
    const auto is_older = [&](int other) {
      return other != node && flow[other].op == Op::def &&
             program_.definitions[flow[other].id].variable == program_.definitions[flow[node].id].variable;
    };
    std::vector<int> versions = neighbourhood({flow[node][0]}, SIZE_MAX, [&](int version) {
      std::vector<int> older = flow[version].op == Op::def ? std::vector<int>() : inputs_of(flow, version);
      std::erase_if(older, [&](int input) { return flow[input].kind != Kind::array; });
      return older;
    });
    std::erase_if(versions, std::not_fn(is_older));
    // The first write goes to a copy, of what the assignment before it left.
    for (int other = node; versions.empty() && other >= 0; --other) {
      if (is_older(other)) versions.push_back(other);
    }
    return versions;
  }

  static std::vector<Excerpt> in_order(std::vector<Excerpt> excerpts) {
    const auto key = [](const Excerpt& excerpt) {
      return std::tuple(excerpt.span.begin, excerpt.span.end, excerpt.name);
    };
    std::ranges::sort(excerpts, {}, key);
    excerpts.erase(std::ranges::unique(excerpts, {}, key).begin(), excerpts.end());
    return excerpts;
  }

  const ir::Program& program_;
  std::shared_ptr<const Flow> flow_;
  std::vector<const Event*> events_;
  std::vector<int> values_;
};

}  // namespace

QueryResult answer(const ast::File& file, const ir::LowerOptions& options, const Query& query) {
  const ir::Program program = ir::lower(file, options);
  switch (query.endpoint) {
    case Endpoint::model: return std::optional(source_of(file, file.model, "model"));
    case Endpoint::guide: return file.guide ? std::optional(source_of(file, *file.guide, "guide")) : std::nullopt;
    case Endpoint::random_variables: return random_variables(file, program);
    case Endpoint::call_graph: return call_graph(program);
    default: break;
  }
  const ast::File probed = probed_file(file, program, query);
  const ir::Program asked = ir::lower(probed, options);
  const Probes probes(asked);
  switch (query.endpoint) {
    case Endpoint::data_dependencies: return probes.data_dependencies();
    case Endpoint::control_dependencies: return probes.control_dependencies();
    case Endpoint::provenance: return probes.provenance();
    case Endpoint::value_range: return probes.value_range(query);
    default: return probes.path_condition(query);
  }
}

}  // namespace mote::analysis
