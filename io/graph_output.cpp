// A dependency graph as text, JSON, DOT and Mermaid.
#include <fmt/format.h>

#include <functional>
#include <mote/query.hpp>

#include "io/json_text.hpp"

namespace mote {
namespace {

using io::JsonObject;

// How one format writes a node, and the start and the end of a plate.
struct Layout {
  std::function<std::string(int)> node;
  std::function<std::string(int)> open;
  std::string close;
};

// The nodes in order, each inside its plates. Those of one loop follow each other.
std::string nested(const Graph& graph, const Layout& layout, std::size_t margin) {
  std::string text;
  std::vector<int> open;
  const auto line = [&](const std::string& content) {
    if (!content.empty()) text += std::string(margin + 2 * open.size(), ' ') + content + '\n';
  };
  const auto move_to = [&](int plate) {
    std::vector<int> wanted;
    for (; plate >= 0; plate = graph.plates[plate].parent) wanted.insert(wanted.begin(), plate);
    while (!open.empty() && (open.size() > wanted.size() || open.back() != wanted[open.size() - 1])) {
      open.pop_back();
      line(layout.close);
    }
    for (; open.size() < wanted.size(); open.push_back(wanted[open.size()])) line(layout.open(wanted[open.size()]));
  };
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    move_to(graph.nodes[i].plate);
    line(layout.node(static_cast<int>(i)));
  }
  move_to(-1);
  return text;
}

std::string dot_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    // Graphviz reads HTML entities in plain labels too.
    escaped += c == '&' ? "&amp;" : std::string(1, c == '\n' || c == '\r' ? ' ' : c);
  }
  return escaped;
}

// A quoted label is still read as HTML and Markdown, so those characters go by their codes.
std::string mermaid_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool special = std::string_view("\"#&<>`*\\\n\r$:").find(c) != std::string_view::npos;
    escaped += special ? fmt::format("#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

}  // namespace

std::string to_text(const Graph& graph) {
  std::vector<std::vector<std::string_view>> parents(graph.nodes.size());
  for (const auto& [parent, child] : graph.edges) parents[child].push_back(graph.nodes[parent].variable.address);
  const auto node = [&](int i) {
    const RandomVariable& variable = graph.nodes[i].variable;
    return fmt::format("{} ~ {}{}{}{}", variable.address, variable.distribution, variable.observed ? ", observed" : "",
                       parents[i].empty() ? "" : " <- ", fmt::join(parents[i], ", "));
  };
  return nested(graph, {node, [&](int plate) { return graph.plates[plate].label; }, ""}, 0);
}

std::string to_json(const Graph& graph) {
  std::vector<JsonObject> nodes;
  for (const auto& [variable, plate] : graph.nodes) {
    JsonObject& node = nodes.emplace_back(4);
    node.add("address", variable.address).add("distribution", variable.distribution);
    node.add("observed", variable.observed).add("line", variable.span.line());
    if (plate >= 0) node.add("plate", plate);
  }
  std::vector<JsonObject> plates;
  for (const auto& [label, parent] : graph.plates) {
    JsonObject& plate = plates.emplace_back().add("label", label);
    if (parent >= 0) plate.add("parent", parent);
  }
  std::vector<std::vector<std::string_view>> edges;
  for (const auto& [parent, child] : graph.edges) {
    edges.push_back({graph.nodes[parent].variable.address, graph.nodes[child].variable.address});
  }
  return json(JsonObject(2).add("nodes", nodes).add("edges", edges).add("plates", plates)) + '\n';
}

std::string to_dot(const Graph& graph) {
  const auto node = [&](int i) {
    const RandomVariable& variable = graph.nodes[i].variable;
    return fmt::format(R"(n{} [label="{}\n{}"{}];)", i, dot_text(variable.address), variable.distribution,
                       variable.observed ? ", style=filled" : "");
  };
  const auto open = [&](int plate) {
    return fmt::format(R"(subgraph cluster_{} {{ label="{}";)", plate, dot_text(graph.plates[plate].label));
  };
  std::string text = "digraph model {\n  labelloc=b; labeljust=r;\n" + nested(graph, {node, open, "}"}, 2);
  for (const auto& [parent, child] : graph.edges) text += fmt::format("  n{} -> n{};\n", parent, child);
  return text + "}\n";
}

std::string to_mermaid(const Graph& graph) {
  const auto node = [&](int i) {
    const RandomVariable& variable = graph.nodes[i].variable;
    return fmt::format(R"(n{}(["{}<br>{}"]){})", i, mermaid_text(variable.address), variable.distribution,
                       variable.observed ? ":::observed" : "");
  };
  const auto open = [&](int plate) {
    return fmt::format(R"(subgraph p{} ["{}"])", plate, mermaid_text(graph.plates[plate].label));
  };
  std::string text = "flowchart TD\n" + nested(graph, {node, open, "end"}, 2);
  for (const auto& [parent, child] : graph.edges) text += fmt::format("  n{} --> n{}\n", parent, child);
  return text + "  classDef observed fill:#ccc,color:#000\n";
}

}  // namespace mote
