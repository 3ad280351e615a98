// Estimates and draws made short enough for a line of a terminal.
#pragma once

#include <string>
#include <vector>

namespace mote::io {

// `value` down to the first digit of its standard `error`. Without an error, to seven digits or as a whole number.
std::string rounded(double value, double error);

// A bar for each of up to 12 bins over the central 98% of the finite draws. Whole numbers get bins of whole widths.
std::string histogram(std::vector<double> draws);

}  // namespace mote::io
