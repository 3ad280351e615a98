// Questions about a model's structure: its dependency graph, and what holds just before one statement.
//
// As for a check, empty data that the declarations' defaults do not fill stands for all data.
#pragma once

#include <cstdint>
#include <map>
#include <mote/model.hpp>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace mote {

struct RandomVariable {
  // The variable that it assigns or the data that it observes, if there is one.
  std::string name;
  // An index that varies is shown by the variable that holds it, as in "x[t]", or else as "*".
  std::string address;
  bool observed = false;
  bool in_guide = false;
  std::string distribution;
  // The name of each parameter, and its text where the distribution is written out in the statement.
  std::vector<std::pair<std::string, std::string>> parameters;
  Span span;
};

struct Graph {
  // A loop, drawn as a box around the variables that it repeats.
  struct Plate {
    std::string label;
    // The plate around it, or -1.
    int parent = -1;
  };
  struct Node {
    RandomVariable variable;
    int plate = -1;
  };
  std::vector<Node> nodes;
  std::vector<Plate> plates;
  // From a parent to its child, as indices into `nodes`.
  std::vector<std::pair<int, int>> edges;
};

// A variable's parents are the draws that can change its address, its parameters, its observed value, or
// whether it is reached.
Graph graph(const Model& model, const Data& data = {}, const Trace& given = {});

std::string to_text(const Graph& graph);
std::string to_json(const Graph& graph);
std::string to_dot(const Graph& graph);
std::string to_mermaid(const Graph& graph);

// The alternative of QueryResult that each gives is beside it.
enum class Endpoint : std::uint8_t {
  model,                 // optional<Excerpt>
  guide,                 // optional<Excerpt>
  random_variables,      // vector<RandomVariable>
  call_graph,            // vector<Call>
  data_dependencies,     // vector<Excerpt>: the assignments that reach what is read
  control_dependencies,  // vector<Excerpt>: the conditions around the statement, outermost first
  provenance,            // vector<string>: sorted addresses
  value_range,           // ValueRange
  path_condition,        // string: a term in SMT-LIB
};

struct ValueRange {
  // Both are NaN if the value is never a number, as when the statement is never reached.
  double low = 0;
  double high = 0;
  bool maybe_nan = false;
};

struct Query {
  Endpoint endpoint = Endpoint::model;
  // A statement, by its line or by an address that it draws or observes.
  std::string at;
  // Evaluated just before the statement. If it is empty, the query is about all that the statement reads.
  std::string expression;
  // By address: the range that a draw is taken to lie in, and the symbol that stands for it in a path condition.
  std::map<std::string, std::pair<double, double>> ranges;
  std::map<std::string, std::string> symbols;
  Trace given;
};

struct Excerpt {
  Span span;
  // The variable assigned, the kind of construct ("if", "else", "for", "while"), or the function's name.
  std::string name;
};

struct Call {
  std::string caller;
  std::string callee;
  auto operator<=>(const Call&) const = default;
};

using QueryResult = std::variant<std::optional<Excerpt>, std::vector<RandomVariable>, std::vector<Call>,
                                 std::vector<Excerpt>, std::vector<std::string>, ValueRange, std::string>;

QueryResult query(const Model& model, const Data& data, const Query& query);

std::string to_text(const QueryResult& result);
std::string to_json(const QueryResult& result);

}  // namespace mote
