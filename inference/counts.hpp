// How many particles and draws a run takes when it is not told, and the limits on what it may be told.
#pragma once

#include <cstdint>
#include <mote/options.hpp>
#include <mote/result.hpp>
#include <string>

namespace mote::inference {

inline constexpr std::int64_t max_particles = 1'000'000'000'000'000;
inline constexpr std::int64_t max_draws = 10'000'000;
// Quantiles come from this many draws even if fewer are kept.
inline constexpr std::int64_t quantile_draws = 4000;

inline constexpr double wanted_mcse_per_sd = 1.0 / 50;
inline constexpr double wanted_evidence_error = 0.05;
// A value that exists more seldom than this does not decide the count, or any geometric tail would reach the cap.
inline constexpr double deciding_presence = 0.05;

void check_counts(const RunOptions& options);
// The draws to take of so many values, of which `options.draws` are kept.
std::int64_t draws_to_take(const RunOptions& options, std::int64_t columns);

// How many times more particles the result needs for the wanted errors.
double shortfall_of(const Result& result);
// The next of 1, 2, 5, 10, 20, ... that leaves a margin, or the first that reaches the cap.
std::int64_t next_count(std::int64_t particles, double shortfall, std::int64_t cap);

void warn(Result& result, std::string message);
void warn_of_cap(Result& result, double shortfall);
void warn_of_fewer_draws(Result& result, const RunOptions& options, std::int64_t columns, std::int64_t draws);

}  // namespace mote::inference
