#include "io/grids.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "io/numbers.hpp"

namespace mote::io {
namespace {

struct Element {
  const Summary* summary;
  std::string array;
  std::vector<std::string> position;
};

// `effect[2,St Mary]` is the array `effect` at 2 and "St Mary". Only `odd_labels` may hold a comma or a bracket.
Element split(const Summary& summary, const std::vector<std::string_view>& odd_labels) {
  Element element{&summary};
  std::string_view rest = summary.name;
  for (bool inside = false; !rest.empty();) {
    std::size_t length = rest.find_first_of(inside ? ",]" : "[");
    if (inside) {
      const auto label = std::ranges::find_if(odd_labels, [&](std::string_view text) {
        return rest.starts_with(text) && rest.find_first_of(",]", text.size()) == text.size();
      });
      if (label != odd_labels.end()) length = label->size();
      element.position.emplace_back(rest.substr(0, length));
    } else {
      element.array += rest.substr(0, length);
    }
    if (length == std::string_view::npos) break;
    inside = rest[length] != ']';
    rest.remove_prefix(length + 1);
  }
  return element;
}

std::string axis_name(const Result& result, const std::string& array, std::size_t axis, std::size_t rank) {
  const auto names = result.dimensions.find(array);
  return names != result.dimensions.end() && names->second.size() == rank ? names->second[axis] : "";
}

// Positions that are all integers are sorted, and labels stay in order of appearance.
Axis axis_of(std::string name, const std::vector<std::string>& positions) {
  Axis axis{std::move(name)};
  for (const std::string& position : positions) {
    const std::optional<std::int64_t> index = parse_integer(position, {});
    if (!index || std::to_string(*index) != position) return {.name = axis.name, .labels = positions};
    axis.indices.push_back(*index);
  }
  std::ranges::sort(axis.indices);
  return axis;
}

// One axis whose labels are whole positions, for elements that would fill little of a grid.
Grid<const Summary*> as_list(const std::vector<Element>& elements) {
  Grid<const Summary*> grid{elements[0].array, {Axis{}}};
  for (const Element& element : elements) {
    grid.axes[0].labels.push_back(fmt::format("{}", fmt::join(element.position, ",")));
    grid.cells.push_back(element.summary);
  }
  return grid;
}

Grid<const Summary*> as_grid(const Result& result, const std::vector<Element>& elements) {
  constexpr std::size_t sparsest = 16;
  Grid<const Summary*> grid{elements[0].array};
  const std::size_t rank = elements[0].position.size();
  std::vector<std::size_t> cells(elements.size());
  std::size_t size = 1;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    std::unordered_map<std::string, std::size_t> places;
    std::vector<std::string> positions;
    for (const Element& element : elements) {
      if (places.emplace(element.position[axis], places.size()).second) positions.push_back(element.position[axis]);
    }
    const Axis& made = grid.axes.emplace_back(axis_of(axis_name(result, grid.name, axis, rank), positions));
    for (std::size_t i = 0; i < made.indices.size(); ++i) places[std::to_string(made.indices[i])] = i;
    for (std::size_t i = 0; i < cells.size(); ++i)
      cells[i] = cells[i] * made.size() + places[elements[i].position[axis]];
    size *= made.size();
    if (size > sparsest * elements.size()) return as_list(elements);
  }
  grid.cells.resize(size);
  for (std::size_t i = 0; i < cells.size(); ++i) grid.cells[cells[i]] = elements[i].summary;
  return grid;
}

}  // namespace

std::vector<Grid<const Summary*>> reported_grids(const Result& result) {
  std::vector<std::string_view> odd_labels;
  for (const auto& [count, labels] : result.labels) {
    std::ranges::copy_if(labels, std::back_inserter(odd_labels),
                         [](const std::string& label) { return label.find_first_of(",]") != std::string::npos; });
  }
  std::ranges::sort(odd_labels, std::greater(), [](std::string_view label) { return label.size(); });

  std::map<std::pair<std::string, std::size_t>, std::size_t> places;
  std::vector<std::vector<Element>> arrays;
  for (const Summary& variable : result.variables) {
    Element element = split(variable, odd_labels);
    const auto [place, is_new] = places.try_emplace({element.array, element.position.size()}, arrays.size());
    if (is_new) arrays.emplace_back();
    arrays[place->second].push_back(std::move(element));
  }
  std::vector<Grid<const Summary*>> grids(arrays.size());
  std::ranges::transform(arrays, grids.begin(), [&](const auto& elements) { return as_grid(result, elements); });
  return grids;
}

Grid<double> observed_grid(const Result& result, const DataArray& array) {
  Grid<double> grid{array.name};
  std::size_t size = 1;
  for (const std::int64_t length : array.shape) {
    Axis axis{axis_name(result, array.name, grid.axes.size(), array.shape.size())};
    if (const auto labels = result.labels.find(axis.name); labels != result.labels.end()) axis.labels = labels->second;
    if (std::ssize(axis.labels) != length) {
      axis = {axis.name, std::vector<std::int64_t>(length)};
      std::iota(axis.indices.begin(), axis.indices.end(), array.first_index);
    }
    grid.axes.push_back(std::move(axis));
    size *= length;
  }
  grid.cells.assign(size, NAN);
  std::size_t row = 0;
  for (std::int64_t i = 0; i < static_cast<std::int64_t>(array.size()); ++i) {
    std::size_t cell = i;
    if (!array.row_starts.empty()) {
      while (i >= array.row_starts[row + 1]) ++row;
      cell = row * array.shape[1] + (i - array.row_starts[row]);
    }
    if (array.missing.empty() || array.missing[i] == 0) grid.cells[cell] = array.at(i);
  }
  return grid;
}

}  // namespace mote::io
