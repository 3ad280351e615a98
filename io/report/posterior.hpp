// Decides how each reported value is plotted.
#pragma once

#include <mote/result.hpp>

#include "io/report/chart.hpp"

namespace mote::io {

struct PosteriorCharts {
  // Histograms, of scalars and of the elements of short arrays.
  std::vector<Chart> marginals;
  // Series and long arrays, with the data where it belongs beside them.
  std::vector<Chart> arrays;
  // The reported values that a page has no room for.
  std::size_t left_out = 0;
};

PosteriorCharts chart_posterior(const Result& result);

}  // namespace mote::io
