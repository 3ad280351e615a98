#include "io/report/posterior.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "io/figures.hpp"
#include "io/grids.hpp"

namespace mote::io {
namespace {

using Form = Layer::Form;
using Reported = Grid<const Summary*>;

constexpr std::size_t most_marginals = 240;
constexpr std::size_t most_arrays = 60;
constexpr std::size_t longest_short_array = 12;
// An array of series, such as x[t,k], gets a chart for each k if there are no more than this.
constexpr std::size_t most_components = 8;
constexpr double bins = 40;
constexpr double normal_q95 = 1.6448536269514722;

bool is_whole(double value) { return value == std::floor(value) && std::abs(value) < 0x1p52; }

Chart marginal(const Summary& summary) {
  Chart chart{
      .title = summary.name,
      .note = fmt::format("mean {}, sd {}", rounded(summary.mean, summary.mcse), rounded(summary.sd, summary.mcse)),
      .width = 285,
      .height = 130,
      .bar_width = 1,
      .from_zero = true};
  if (summary.present < 1) chart.note += fmt::format(", present {:.3g}", summary.present);
  std::vector<double> draws = summary.draws;
  std::erase_if(draws, [](double draw) { return !(std::abs(draw) < 1e300); });
  if (draws.empty()) return chart;
  std::ranges::sort(draws);

  chart.whole_places = std::ranges::all_of(draws, is_whole);
  const std::size_t tail = chart.whole_places && draws.back() - draws.front() < bins ? 0 : draws.size() / 200;
  const double low = draws[tail];
  const double span = draws[draws.size() - 1 - tail] - low;
  const double width = chart.whole_places ? std::ceil((span + 1) / bins) : span / bins;
  if (width > 0) chart.bar_width = width;
  const auto bin_of = [&](double draw) {
    return static_cast<std::size_t>(std::min((draw - low) / chart.bar_width, bins - 1));
  };
  const double first = low + (chart.whole_places ? width - 1 : width) / 2;
  std::vector<Mark> bars;
  for (std::size_t i = 0; i <= bin_of(low + span); ++i) bars.push_back({first + static_cast<double>(i) * width, 0});
  for (std::size_t i = tail; i < draws.size() - tail; ++i) ++bars[std::min(bin_of(draws[i]), bars.size() - 1)].middle;
  chart.layers.push_back({Form::bars, "posterior", "", std::move(bars)});
  return chart;
}

// The indices or labels of a cell, as a name has them.
std::vector<std::string> position_of(const std::vector<Axis>& axes, std::size_t cell) {
  std::vector<std::string> position(axes.size());
  for (std::size_t d = axes.size(); d-- > 0; cell /= axes[d].size()) {
    const std::size_t i = cell % axes[d].size();
    position[d] = axes[d].labels.empty() ? std::to_string(axes[d].indices[i]) : axes[d].labels[i];
  }
  return position;
}

// Some cells of an array, each at its place along a chart.
template <class Cell>
struct Strip {
  std::string name;
  std::vector<std::pair<double, const Cell*>> cells;
  std::vector<std::string> labels;
  // Whether the places are the indices of the first axis.
  bool indexed = false;
};

// One strip along the first axis for each position of the others, or else a single one of all the cells in order.
template <class Cell>
std::vector<Strip<Cell>> strips_of(const Grid<Cell>& grid) {
  if (grid.axes.empty() || grid.cells.empty()) return {};
  const Axis& first = grid.axes[0];
  const std::size_t width = grid.cells.size() / first.size();
  if (width > most_components) {
    Strip<Cell> all{grid.name + ", row by row"};
    for (const Cell& cell : grid.cells) all.cells.emplace_back(all.cells.size(), &cell);
    return {all};
  }
  std::vector<Strip<Cell>> strips;
  for (std::size_t k = 0; k < width; ++k) {
    std::vector<std::string> position = position_of(grid.axes, k);
    position[0] = ":";
    strips.push_back({position.size() == 1 ? grid.name : fmt::format("{}[{}]", grid.name, fmt::join(position, ",")),
                      {},
                      first.labels,
                      first.labels.empty()});
    for (std::size_t i = 0; i < first.size(); ++i)
      strips.back().cells.emplace_back(
          first.labels.empty() ? static_cast<double>(first.indices[i]) : static_cast<double>(i),
          &grid.cells[i * width + k]);
  }
  return strips;
}

Mark interval(double at, const Summary& summary) { return {at, summary.q50, summary.q05, summary.q95}; }

std::pair<double, double> extent(const std::vector<Mark>& marks) {
  std::pair<double, double> ends{NAN, NAN};
  for (const Mark& mark : marks) {
    ends = {std::fmin(ends.first, std::fmin(mark.low, mark.middle)),
            std::fmax(ends.second, std::fmax(mark.high, mark.middle))};
  }
  return ends;
}

// A state is shown over data that could be noisy readings of it: much the same range, and moving with it.
bool tracks(const std::vector<Mark>& state, const std::vector<Mark>& data) {
  const auto [low, high] = extent(state);
  const auto [least, most] = extent(data);
  constexpr double least_overlap = 0.25;
  if (!(std::min(high, most) - std::max(low, least) >= least_overlap * (std::max(high, most) - std::min(low, least))))
    return false;
  double count = 0;
  double sum_x = 0;
  double sum_y = 0;
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (const Mark& mark : state) {
    const auto datum = std::ranges::lower_bound(data, mark.at, {}, &Mark::at);
    if (datum == data.end() || datum->at != mark.at) continue;
    const double x = mark.middle - low;
    const double y = datum->middle - low;
    ++count;
    sum_x += x;
    sum_y += y;
    xx += x * x;
    xy += x * y;
    yy += y * y;
  }
  constexpr double least_correlation = 0.4;
  return count * xy - sum_x * sum_y >
         least_correlation * std::sqrt((count * xx - sum_x * sum_x) * (count * yy - sum_y * sum_y));
}

class Charter {
 public:
  explicit Charter(const Result& result) : result_(result) {
    for (const Summary& summary : result.filtered) filtered_.emplace(summary.name, &summary);
    for (const Summary& summary : result.variables) variables_.emplace(summary.name, &summary);
  }

  PosteriorCharts run() {
    for (const DataArray& array : result_.observed_data) add_data(array);
    for (const Reported& grid : reported_grids(result_)) {
      if (!shown_.contains(grid.name) && !grid.name.starts_with(log_likelihood_prefix)) add_reported(grid);
    }
    for (Chart& chart : data_) {
      if (charts_.arrays.size() < 2 * most_arrays) charts_.arrays.push_back(std::move(chart));
    }
    return std::move(charts_);
  }

 private:
  // The reported elements of the array `name` that lie along a strip of the data.
  std::vector<Mark> reported_along(const Grid<double>& data, const Strip<double>& strip, const std::string& name) {
    std::vector<Mark> marks;
    for (const auto& [at, cell] : strip.cells) {
      const auto found = variables_.find(
          fmt::format("{}[{}]", name, fmt::join(position_of(data.axes, cell - data.cells.data()), ",")));
      if (found != variables_.end()) marks.push_back(interval(at, *found->second));
    }
    if (!marks.empty()) shown_.insert(name);
    return marks;
  }

  void add_data(const DataArray& array) {
    const Grid<double> grid = observed_grid(result_, array);
    for (const Strip<double>& strip : strips_of(grid)) {
      Chart chart{.title = strip.name, .labels = strip.labels};
      std::vector<Mark> observed;
      for (const auto& [at, value] : strip.cells) {
        if (!std::isnan(*value)) observed.push_back({at, *value});
      }
      chart.layers = {{Form::whiskers, "predicted", "replicated",
                       reported_along(grid, strip, std::string(predicted_prefix) + grid.name)},
                      {Form::whiskers, "posterior", result_.forecast > 0 ? "missing or forecast" : "missing",
                       reported_along(grid, strip, grid.name)},
                      {Form::whiskers, "data", "observed " + strip.name, std::move(observed)}};
      const auto future = static_cast<std::size_t>(result_.forecast);
      const auto& cells = strip.cells;
      if (future > 0 && strip.indexed && future <= cells.size() &&
          std::all_of(cells.end() - result_.forecast, cells.end(),
                      [](const auto& cell) { return std::isnan(*cell.second); })) {
        forecast_from_ = chart.forecast_from = cells[cells.size() - future].first - 0.5;
      }
      data_.push_back(std::move(chart));
    }
  }

  void add_reported(const Reported& grid) {
    const auto is_filtered = [&](const Summary* cell) { return cell != nullptr && filtered_.contains(cell->name); };
    const bool series = !grid.axes.empty() && grid.axes[0].size() > 2 && std::ranges::any_of(grid.cells, is_filtered);
    if (series || grid.cells.size() > longest_short_array) {
      for (const auto& strip : strips_of(grid)) add_strip(strip, series);
      return;
    }
    for (const Summary* cell : grid.cells) {
      if (cell == nullptr) continue;
      if (charts_.marginals.size() < most_marginals) {
        charts_.marginals.push_back(marginal(*cell));
      } else {
        ++charts_.left_out;
      }
    }
  }

  void add_strip(const Strip<const Summary*>& strip, bool series) {
    Layer filtered{Form::band, "filtered", "filtered"};
    Layer posterior{series && strip.indexed ? Form::band : Form::whiskers, "posterior",
                    series ? "smoothed" : "posterior"};
    for (const auto& [at, place] : strip.cells) {
      const Summary* cell = *place;
      if (cell == nullptr) continue;
      posterior.marks.push_back(interval(at, *cell));
      if (const auto found = filtered_.find(cell->name); found != filtered_.end()) {
        const Summary& then = *found->second;
        filtered.marks.push_back({at, then.mean, then.mean - normal_q95 * then.sd, then.mean + normal_q95 * then.sd});
      }
    }
    if (charts_.arrays.size() >= most_arrays) {
      charts_.left_out += posterior.marks.size();
      return;
    }
    Chart chart{.title = strip.name, .layers = {std::move(filtered), posterior}, .labels = strip.labels};
    if (series && strip.indexed) {
      chart.forecast_from = forecast_from_;
      const auto data = std::ranges::find_if(
          data_, [&](const Chart& one) { return tracks(posterior.marks, one.layers.back().marks); });
      if (data != data_.end()) chart.layers.push_back(data->layers.back());
    }
    charts_.arrays.push_back(std::move(chart));
  }

  const Result& result_;
  std::unordered_map<std::string, const Summary*> filtered_;
  std::unordered_map<std::string, const Summary*> variables_;
  // The arrays that the charts of data already show.
  std::set<std::string> shown_;
  std::vector<Chart> data_;
  double forecast_from_ = NAN;
  PosteriorCharts charts_;
};

}  // namespace

PosteriorCharts chart_posterior(const Result& result) { return Charter(result).run(); }

}  // namespace mote::io
