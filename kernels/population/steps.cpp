// A CPU runs a group's lanes in its vectors. On a GPU they are the members of a team.
#include "kernels/population/steps.hpp"

#include <array>

#include "kernels/population/each.hpp"

#define MOTE_EACH_ROW MOTE_UNROLLED for (int row = 0; row < rows(); ++row)
#define MOTE_EACH_LANE MOTE_PRAGMA(omp simd) for (int lane = 0; lane < lanes; ++lane)

namespace mote::kernels {
namespace {

// A GPU takes this many rows at a time into its registers, and so reads each from memory once.
constexpr int held_rows = team_size == 1 ? 0 : 16;

// One member's part of some rows of a column. Only `count` places from `start` on hold particles.
template <class Number>
class Tile {
 public:
  MOTE_EVERYWHERE Tile(Number* start, std::int64_t pitch, std::int64_t count) : start_(start), pitch_(pitch) {
    MOTE_UNROLLED
    for (int row = 0; row < held_rows; ++row) held_[row] = row * pitch < count ? start[row * pitch] : -unbounded;
  }

  MOTE_EVERYWHERE Number& operator()(int row, int lane) {
    if constexpr (held_rows > 0) return held_[row];
    return start_[row * pitch_ + lane];
  }

 private:
  Number* start_;
  std::int64_t pitch_;
  std::array<double, held_rows> held_{};
};

// One member's share of a group's rows, from `first_row` on. Lane l of row r is the particle at start + r * pitch + l.
template <int lanes>
class Group {
 public:
  MOTE_EVERYWHERE Group(const Work& work, std::int64_t group, std::int64_t first_row)
      : work_(work),
        group_(group),
        fresh_(work.fresh && first_row == 0),
        strand_((group * team_size + member()) * lanes),
        pitch_(work.groups * work.lanes),
        start_(strand_ + first_row * pitch_),
        rows_(static_cast<int>((work.count + pitch_ - 1) / pitch_)),
        weights_(work.log_weights + start_, pitch_, work.count - start_) {}

  MOTE_EVERYWHERE void fold(Tally& tally) {
    const Lanes largest = largest_log_weights(tally);
    const double before = tally.reference;
    const double top = greatest(largest);
    tally.reference = top > before ? top : before;
    const double factor = rescaling(before, tally.reference);
    const Lanes added = exponentiate(tally, factor);
    choose(tally.reference, factor, largest, added);
    for (std::int64_t column = 0; column < work_.columns; ++column) {
      Moments& moments = work_.moments[group_ * work_.columns + column];
      const Moments gained = moments_of({work_.values + column * work_.stride + start_, pitch_, work_.count - start_});
      if (member() == 0) moments = fresh_ ? gained : merged(scaled(moments, factor), gained);
    }
  }

 private:
  using Lanes = std::array<double, lanes>;

  [[nodiscard]] MOTE_EVERYWHERE int rows() const { return held_rows > 0 ? held_rows : rows_; }

  MOTE_EVERYWHERE static Lanes all(double value) {
    Lanes result;
    MOTE_EACH_LANE result[lane] = value;
    return result;
  }

  MOTE_EVERYWHERE static double sum(Lanes values) {
    for (int half = lanes / 2; half > 0; half /= 2) {
      for (int lane = 0; lane < half; ++lane) values[lane] += values[lane + half];
    }
    return team_sum(values[0]);
  }

  MOTE_EVERYWHERE static double greatest(const Lanes& values, double sign = 1) {
    double top = -unbounded;
    for (const double value : values) top = sign * value > top ? sign * value : top;
    return sign * team_max(top);
  }

  // Also notes the first fault, and leaves it and the places past the count with no weight.
  MOTE_EVERYWHERE Lanes largest_log_weights(Tally& tally) {
    if (held_rows == 0 && work_.count < rows_ * pitch_) {
      for (int lane = 0; lane < lanes; ++lane) {
        if (start_ + (rows_ - 1) * pitch_ + lane >= work_.count) weights_(rows_ - 1, lane) = -unbounded;
      }
    }
    Lanes largest = all(-unbounded);
    Lanes faulty = all(0);
    MOTE_EACH_ROW {
      MOTE_EACH_LANE {
        const double log_weight = weights_(row, lane);
        largest[lane] = log_weight > largest[lane] ? log_weight : largest[lane];
        faulty[lane] = log_weight < unbounded ? faulty[lane] : 1;
      }
    }
    if (sum(faulty) == 0) return largest;
    MOTE_EACH_ROW {
      for (int lane = 0; lane < lanes; ++lane) {
        const std::int64_t particle = work_.first + start_ + row * pitch_ + lane;
        if (!(weights_(row, lane) < unbounded) && particle < tally.fault) tally.fault = particle;
        weights_(row, lane) = -unbounded;
      }
    }
    tally.fault = across_team(tally.fault, [](std::int64_t a, std::int64_t b) { return a < b ? a : b; });
    return all(-unbounded);
  }

  // Turns the log weights into weights, and returns each strand's sum.
  MOTE_EVERYWHERE Lanes exponentiate(Tally& tally, double factor) {
    const double reference = tally.reference;
    Lanes sums = all(0);
    Lanes squares = all(0);
    MOTE_EACH_ROW {
      MOTE_EACH_LANE {
        const double weight = weight_of(weights_(row, lane) - reference);
        weights_(row, lane) = weight;
        sums[lane] += weight;
        squares[lane] += weight * weight;
      }
    }
    tally.weight = tally.weight * factor + sum(sums);
    tally.squared_weight = tally.squared_weight * factor * factor + sum(squares);
    return sums;
  }

  // A strand takes the particle under one uniform point on its whole weight, and keeps its choice if the point
  // falls on the weight of earlier batches.
  MOTE_EVERYWHERE void choose(double reference, double factor, const Lanes& largest, const Lanes& added) {
    Strand* strands = work_.strands + strand_;
    Lanes remaining;
    for (int lane = 0; lane < lanes; ++lane) {
      Strand strand = fresh_ ? Strand() : strands[lane];
      const double earlier = strand.weight * factor;
      strand.reference = reference;
      strand.weight = earlier + added[lane];
      if (largest[lane] > strand.largest_log_weight) strand.largest_log_weight = largest[lane];
      remaining[lane] = uniform(work_.seed, work_.first + start_ + lane) * strand.weight - earlier;
      strands[lane] = strand;
    }
    std::array<std::int64_t, lanes> chosen;
    MOTE_EACH_LANE chosen[lane] = -1;
    MOTE_EACH_ROW {
      MOTE_EACH_LANE {
        const double weight = weights_(row, lane);
        chosen[lane] =
            (static_cast<int>(remaining[lane] >= 0) & static_cast<int>(weight > 0)) != 0 ? row : chosen[lane];
        remaining[lane] -= weight;
      }
    }
    for (int lane = 0; lane < lanes; ++lane) {
      if (chosen[lane] >= 0) strands[lane].chosen = work_.first + start_ + chosen[lane] * pitch_ + lane;
    }
  }

  // Whether a particle counts for a column. It has no branch, so that the loops around it vectorise.
  MOTE_EVERYWHERE static bool counts(double weight, double value) {
    return (static_cast<int>(weight > 0) & static_cast<int>(!std::isnan(value))) != 0;
  }

  // Two passes: one for the mean, and one for the moments about it.
  MOTE_EVERYWHERE Moments moments_of(Tile<const double> values) {
    Lanes w = all(0);
    Lanes wx = all(0);
    Lanes low = all(unbounded);
    Lanes high = all(-unbounded);
    MOTE_EACH_ROW {
      MOTE_EACH_LANE {
        const double weight = weights_(row, lane);
        const double x = values(row, lane);
        const bool present = counts(weight, x);
        w[lane] += present ? weight : 0;
        wx[lane] += present ? weight * x : 0;
        const double lower = x < low[lane] ? x : low[lane];
        const double higher = x > high[lane] ? x : high[lane];
        low[lane] = present ? lower : low[lane];
        high[lane] = present ? higher : high[lane];
      }
    }
    Moments moments;
    moments.w = sum(w);
    if (moments.w == 0) return moments;
    moments.low = greatest(low, -1);
    moments.high = greatest(high);
    const double mean = sum(wx) / moments.w;
    const double centre = mean >= moments.low && mean <= moments.high ? mean : moments.low;
    const double unit = unit_of(moments.low, moments.high);
    Lanes wd = all(0);
    Lanes wdd = all(0);
    Lanes ww = all(0);
    Lanes wwd = all(0);
    Lanes wwdd = all(0);
    MOTE_EACH_ROW {
      MOTE_EACH_LANE {
        const double x = values(row, lane);
        const bool present = counts(weights_(row, lane), x);
        const double weight = present ? weights_(row, lane) : 0;
        const double d = present ? x * unit - centre * unit : 0;
        const double weighted = weight * d;
        wd[lane] += weighted;
        wdd[lane] += weighted * d;
        ww[lane] += weight * weight;
        wwd[lane] += weight * weighted;
        wwdd[lane] += weighted * weighted;
      }
    }
    return {centre, moments.low, moments.high, moments.w, sum(wd), sum(wdd), sum(ww), sum(wwd), sum(wwdd)};
  }

  const Work& work_;  // NOLINT(cppcoreguidelines-avoid-const-or-ref-data-members)
  std::int64_t group_;
  bool fresh_;
  std::int64_t strand_;
  std::int64_t pitch_;
  std::int64_t start_;
  int rows_;
  Tile<double> weights_;
};

template <int group_lanes>
MOTE_EVERYWHERE void fold(const Work& work, std::int64_t group) {
  Tally tally = work.fresh ? Tally() : work.tallies[group];
  std::int64_t row = 0;
  do {
    Group<group_lanes / team_size>(work, group, row).fold(tally);
    row += held_rows;
  } while (held_rows > 0 && row * work.groups * group_lanes < work.count);
  wait_for_team();
  if (member() == 0) work.tallies[group] = tally;
}

}  // namespace

MOTE_EVERYWHERE void perform(const ThinStrands& work, std::int64_t item) {
  Strand kept = work.strands[item];
  for (std::int64_t i = item + work.span; i < work.groups * work.lanes; i += work.span) {
    const Strand other = work.strands[i];
    const double reference = kept.reference > other.reference ? kept.reference : other.reference;
    const double added = other.weight * rescaling(other.reference, reference);
    kept.weight = kept.weight * rescaling(kept.reference, reference) + added;
    kept.reference = reference;
    if (other.largest_log_weight > kept.largest_log_weight) kept.largest_log_weight = other.largest_log_weight;
    // The complement keeps these counters apart from those of the fold.
    if (uniform(work.seed, ~static_cast<std::uint64_t>(other.chosen)) * kept.weight < added) kept.chosen = other.chosen;
  }
  work.strands[item] = kept;
}

MOTE_EVERYWHERE void perform(const Fold& work, std::int64_t item) {
  if constexpr (team_size == 1) {
    if (work.lanes == cpu_group_lanes) return fold<cpu_group_lanes>(work, item);
  }
  fold<warp_size>(work, item);
}

MOTE_EVERYWHERE void perform(const MergeFaults& work, std::int64_t item) {
  const std::int64_t other = work.tallies[item + work.span].fault;
  if (other < work.tallies[item].fault) work.tallies[item].fault = other;
}

MOTE_EVERYWHERE void perform(const MergeSums& work, std::int64_t item) {
  merge(work.tallies[item], work.moments + item * work.columns, work.tallies[item + work.span],
        work.moments + (item + work.span) * work.columns, work.columns);
}

MOTE_TASK(Fold);
MOTE_TASK(MergeFaults);
MOTE_TASK(MergeSums);
MOTE_TASK(ThinStrands);

}  // namespace mote::kernels
