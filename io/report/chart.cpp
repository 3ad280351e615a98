#include "io/report/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "io/report/markup.hpp"
#include "io/text.hpp"

namespace mote::io {
namespace {

constexpr std::size_t most_marks = 1000;
constexpr double margin = 12;
constexpr double axis_width = 64;
constexpr double axis_height = 24;
constexpr double letter_width = 6.5;
// Larger values are left out, so that no span overflows.
constexpr double largest = 1e300;

bool is_drawn(double value) { return std::abs(value) < largest; }

// Maps values to pixels.
struct Scale {
  double start = 0;
  double end = 0;
  double low = INFINITY;
  double high = -INFINITY;

  void include(double value) {
    if (!is_drawn(value)) return;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  void widen(double share) {
    if (low > high) low = high = 0;
    const bool flat = high - low <= 1e-12 * std::abs(high) + 1 / largest;
    const double room = flat ? std::max(std::abs(high) / 10, 0.5) : share * (high - low);
    low -= room;
    high += room;
  }
  double operator()(double value) const { return std::lerp(start, end, (value - low) / (high - low)); }

  // Multiples of 1, 2 or 5 times a power of ten, at least so many pixels apart.
  [[nodiscard]] std::vector<double> ticks(double pixels, bool whole) const {
    const double least = std::max((high - low) * pixels / std::abs(end - start), whole ? 1.0 : 0.0);
    const double unit = std::pow(10.0, std::floor(std::log10(least)));
    double step = 10 * unit;
    for (const double factor : {5, 2, 1}) step = factor * unit >= least ? factor * unit : step;
    std::vector<double> values;
    for (auto i = std::llround(std::ceil(low / step)); static_cast<double>(i) * step <= high; ++i)
      values.push_back(static_cast<double>(i) * step);
    return values;
  }
};

// Neighbours merge into one mark whose interval covers theirs, so that no spike is lost.
std::vector<Mark> thinned(std::span<const Mark> marks) {
  const std::size_t run = (marks.size() + most_marks - 1) / most_marks;
  if (run <= 1) return {marks.begin(), marks.end()};
  std::vector<Mark> merged;
  for (std::size_t first = 0; first < marks.size(); first += run) {
    const auto part = marks.subspan(first, std::min(run, marks.size() - first));
    Mark& one = merged.emplace_back(part[part.size() / 2]);
    for (const Mark& mark : part) {
      one.low = std::fmin(one.low, std::fmin(mark.low, mark.middle));
      one.high = std::fmax(one.high, std::fmax(mark.high, mark.middle));
    }
  }
  return merged;
}

std::string tick_text(double value) { return fmt::format("{:.12g}", value); }

class Plot {
 public:
  explicit Plot(const Chart& chart)
      : chart_(chart), x_{axis_width, chart.width - margin}, y_{chart.height - axis_height, margin / 2} {
    for (const Layer& layer : chart.layers) {
      for (const Mark& mark : layer.marks) {
        for (const double side : {-0.5, 0.5}) x_.include(mark.at + side * (has_bars() ? chart.bar_width : 1));
        for (const double value : {mark.middle, mark.low, mark.high}) y_.include(value);
      }
    }
    x_.widen(0);
    y_.widen(0.04);
    if (chart.from_zero) y_.low = 0;
    for (const double value : y_ticks())
      x_.start = std::max(x_.start, letter_width * static_cast<double>(tick_text(value).size()) + margin);
    if (has_bars()) x_.start = margin;
  }

  [[nodiscard]] std::string svg() const {
    std::string body = axes();
    for (const Layer& layer : chart_.layers) {
      const std::vector<Mark> marks = thinned(layer.marks);
      const auto draw = layer.form == Layer::Form::band ? &Plot::band : &Plot::whiskers;
      body += fmt::format(R"(<g class="{}">{}</g>)", layer.style,
                          layer.form == Layer::Form::bars ? bars(marks) : (this->*draw)(marks));
    }
    return picture(chart_.width, chart_.height, chart_.title, body);
  }

 private:
  [[nodiscard]] bool has_bars() const { return chart_.bar_width > 0; }
  [[nodiscard]] std::vector<double> y_ticks() const { return has_bars() ? std::vector<double>() : y_.ticks(28, false); }
  [[nodiscard]] std::string point(double at, double value) const {
    return fmt::format("{:.1f} {:.1f} ", x_(at), y_(value));
  }

  [[nodiscard]] std::string axes() const {
    std::string body;
    if (chart_.forecast_from < x_.high) {
      const double left = x_(std::max(chart_.forecast_from, x_.low));
      body += fmt::format(
          R"(<path class="future" d="M{0:.1f} {1}H{2}V{3}H{0:.1f}Z"/><text x="{4}" y="{5}" text-anchor="end">forecast</text>)",
          left, y_.end, x_.end, y_.start, x_.end - 4, y_.end + margin);
    }
    for (const double value : y_ticks()) {
      body +=
          fmt::format(R"(<path class="rule" d="M{} {:.1f}H{}"/><text x="{}" y="{:.1f}" text-anchor="end">{}</text>)",
                      x_.start, y_(value), x_.end, x_.start - 6, y_(value) + 4, tick_text(value));
    }
    std::size_t letters = 0;
    for (const double value : x_.ticks(30, chart_.whole_places)) letters = std::max(letters, tick_text(value).size());
    for (const std::string& label : chart_.labels) letters = std::max(letters, display_width(label));
    const double room = std::min(letter_width * static_cast<double>(letters + 3), (x_.end - x_.start) / 2);
    for (const double value : x_.ticks(room, chart_.whole_places)) {
      const bool named = value >= 0 && value < static_cast<double>(chart_.labels.size());
      body += fmt::format(
          R"(<path class="axis" d="M{0:.1f} {1}v4"/><text x="{0:.1f}" y="{2}" text-anchor="middle">{3}</text>)",
          x_(value), y_.start, y_.start + 17,
          named ? escaped(chart_.labels[static_cast<std::size_t>(value)]) : tick_text(value));
    }
    return body + fmt::format(R"(<path class="axis" d="M{} {}H{}"/>)", x_.start, y_.start, x_.end);
  }

  [[nodiscard]] std::string band(const std::vector<Mark>& marks) const {
    std::vector<std::string> outline;
    std::vector<std::string> back;
    std::string line;
    for (const Mark& mark : marks) {
      if (is_drawn(mark.middle)) line += point(mark.at, mark.middle);
      if (!is_drawn(mark.low) || !is_drawn(mark.high)) continue;
      outline.push_back(point(mark.at, mark.high));
      back.push_back(point(mark.at, mark.low));
    }
    outline.insert(outline.end(), back.rbegin(), back.rend());
    return fmt::format(R"(<polygon points="{}"/><polyline points="{}"/>)", fmt::join(outline, ""), line);
  }

  [[nodiscard]] std::string whiskers(const std::vector<Mark>& marks) const {
    std::string strokes;
    std::string dots;
    for (const Mark& mark : marks) {
      if (is_drawn(mark.low) && is_drawn(mark.high))
        strokes += 'M' + point(mark.at, mark.low) + point(mark.at, mark.high);
      if (is_drawn(mark.middle)) dots += 'M' + point(mark.at, mark.middle) + "h0";
    }
    return fmt::format(R"(<path class="whisker" d="{}"/><path class="dot" stroke-width="{}" d="{}"/>)", strokes,
                       marks.size() > 200 ? 2.5 : 5, dots);
  }

  [[nodiscard]] std::string bars(const std::vector<Mark>& marks) const {
    std::string path;
    for (const Mark& mark : marks) {
      const double left = mark.at - 0.46 * chart_.bar_width;
      const double right = mark.at + 0.46 * chart_.bar_width;
      if (mark.middle > 0)
        path += 'M' + point(left, 0) + point(left, mark.middle) + point(right, mark.middle) + point(right, 0) + 'Z';
    }
    return fmt::format(R"(<path class="bar" d="{}"/>)", path);
  }

  const Chart& chart_;
  Scale x_;
  Scale y_;
};

}  // namespace

std::string figure(const Chart& chart) {
  std::string legend;
  for (const Layer& layer : chart.layers) {
    if (!layer.legend.empty() && !layer.marks.empty())
      legend += fmt::format(R"( <span class="key {}">{}</span>)", layer.style, escaped(layer.legend));
  }
  return fmt::format("<figure><figcaption><b>{}</b> <small>{}{}</small></figcaption>{}</figure>\n",
                     escaped(chart.title), escaped(chart.note), legend, Plot(chart).svg());
}

}  // namespace mote::io
