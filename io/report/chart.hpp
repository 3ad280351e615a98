// A plot with two axes, as SVG. Its size on the page is bounded however many values it is given.
#pragma once

#include <cmath>
#include <string>
#include <vector>

namespace mote::io {

// A value with an interval, at a place along the horizontal axis. Any of the three may be NaN.
struct Mark {
  double at = 0;
  double middle = NAN;
  double low = NAN;
  double high = NAN;
};

struct Layer {
  // A band is a line with its interval shaded, and a whisker is a dot with its interval as a stroke.
  enum class Form : unsigned char { band, whiskers, bars };
  Form form = Form::band;
  // The CSS class that colours it.
  std::string style;
  std::string legend;
  // From left to right.
  std::vector<Mark> marks;
};

struct Chart {
  std::string title;
  std::string note;
  double width = 900;
  double height = 250;
  std::vector<Layer> layers;
  // Names for the places 0, 1, ..., in place of their numbers.
  std::vector<std::string> labels;
  // Of each bar. A chart of bars has no vertical axis.
  double bar_width = 0;
  bool whole_places = true;
  bool from_zero = false;
  // What lies to the right of this is shaded as a forecast.
  double forecast_from = NAN;
};

// A <figure> with its caption and legend.
std::string figure(const Chart& chart);

}  // namespace mote::io
