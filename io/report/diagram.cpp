#include "io/report/diagram.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/report/markup.hpp"
#include "io/text.hpp"

namespace mote::io {
namespace {

constexpr double letter_width = 7.3;
constexpr double node_height = 26;
constexpr double gap = 10;
constexpr double label_height = 22;
constexpr double widest_arc = 260;

std::string text_of(const RandomVariable& variable) {
  return fmt::format("{} ~ {}", variable.address, variable.distribution);
}

double width_of(const std::string& text) {
  return letter_width * static_cast<double>(display_width(printable(text))) + 2 * gap;
}

// Outermost first.
std::vector<int> plates_around(const Graph& graph, int plate) {
  std::vector<int> plates;
  for (; plate >= 0; plate = graph.plates[plate].parent) plates.insert(plates.begin(), plate);
  return plates;
}

// An arc to an earlier row, or to its own, is from an earlier iteration.
std::string arc(double edge, double from, double to) {
  const double reach = std::min(30 + std::abs(to - from) / 2, widest_arc);
  return fmt::format(
      R"svg(<path class="edge{0}" d="M{1:.1f} {2}C{3:.1f} {2} {3:.1f} {4} {5:.1f} {4}"/><path class="tip" d="M{1:.1f} {4}l8 -4v8z"/>)svg",
      to > from ? "" : " back", edge, from + 7, edge + reach, to - 5, edge + 7);
}

}  // namespace

std::string diagram(const Graph& graph) {
  double width = 0;
  double inset = gap;
  for (const Graph::Node& node : graph.nodes) {
    width = std::max(width, width_of(text_of(node.variable)));
    inset = std::max(inset, gap * static_cast<double>(plates_around(graph, node.plate).size() + 1));
  }
  for (const Graph::Plate& plate : graph.plates) width = std::max(width, width_of(plate.label));

  std::string body;
  std::vector<double> rows;
  // Each open plate, with the height at which it began.
  std::vector<std::pair<int, double>> open;
  double y = gap;
  const auto move_to = [&](int innermost) {
    const std::vector<int> wanted = plates_around(graph, innermost);
    for (; !open.empty() && (open.size() > wanted.size() || open.back().first != wanted[open.size() - 1]);
         open.pop_back(), y += gap) {
      const auto [plate, top] = open.back();
      const double left = gap * static_cast<double>(open.size());
      body += fmt::format(
          R"(<rect class="plate" x="{}" y="{}" width="{:.1f}" height="{}" rx="4"/><text x="{}" y="{}">{}</text>)", left,
          top, width + 2 * (inset - left), y - top, left + 6, top + 15, escaped(graph.plates[plate].label));
    }
    for (; open.size() < wanted.size(); y += label_height) open.emplace_back(wanted[open.size()], y);
  };
  for (const auto& [variable, plate] : graph.nodes) {
    move_to(plate);
    rows.push_back(y + node_height / 2);
    body += fmt::format(
        R"(<rect class="node{}" x="{}" y="{}" width="{:.1f}" height="{}" rx="8"/><text class="name" x="{}" y="{}">{}</text>)",
        variable.observed ? " observed" : "", inset, y, width, node_height, inset + gap, rows.back() + 4,
        escaped(text_of(variable)));
    y += node_height + gap;
  }
  move_to(-1);
  for (const auto& [parent, child] : graph.edges) body += arc(inset + width, rows[parent], rows[child]);
  return picture(inset + width + widest_arc, y, "dependency graph", body);
}

}  // namespace mote::io
