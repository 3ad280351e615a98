// Each loop over a group's lanes becomes vector instructions on a CPU, and vanishes on a GPU, where there is one lane.
#include "kernels/population/steps.hpp"

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include <array>

#include "kernels/population/vectors.hpp"

#ifdef __CUDACC__
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

#include <mote/error.hpp>
#define MOTE_EACH_LANE for (int lane = 0; lane < lanes; ++lane)
#else
#include "kernels/population.hpp"
#define MOTE_EACH_LANE _Pragma("omp simd") for (int lane = 0; lane < lanes; ++lane)
#endif

namespace mote::kernels {
namespace {

// One group's share of a batch. Lane l of row r is the particle at start + r * pitch + l.
template <int lanes>
class Group {
 public:
  MOTE_EVERYWHERE Group(const Work& work, std::int64_t group)
      : work_(work),
        group_(group),
        start_(group * lanes),
        pitch_(work.groups * lanes),
        end_((work.count + pitch_ - 1) / pitch_ * pitch_),
        weights_(work.log_weights + start_) {}

  MOTE_EVERYWHERE void fold() const {
    Tally tally = work_.fresh ? Tally() : work_.tallies[group_];
    const Lanes largest = largest_log_weights(tally);
    const double before = tally.reference;
    for (const double candidate : largest) tally.reference = candidate > tally.reference ? candidate : tally.reference;
    const double factor = rescaling(before, tally.reference);
    const Lanes added = exponentiate(tally, factor);
    work_.tallies[group_] = tally;
    choose(tally.reference, factor, largest, added);
    for (std::int64_t column = 0; column < work_.columns; ++column) {
      Moments& moments = work_.moments[group_ * work_.columns + column];
      const Moments gained = moments_of(work_.values + column * work_.stride + start_);
      moments = work_.fresh ? gained : merged(scaled(moments, factor), gained);
    }
  }

 private:
  using Lanes = std::array<double, lanes>;

  MOTE_EVERYWHERE static Lanes all(double value) {
    Lanes result;
    MOTE_EACH_LANE result[lane] = value;
    return result;
  }

  MOTE_EVERYWHERE static double sum(Lanes values) {
    for (int half = lanes / 2; half > 0; half /= 2) {
      for (int lane = 0; lane < half; ++lane) values[lane] += values[lane + half];
    }
    return values[0];
  }

  // Also notes the first fault, and leaves it and the places past the count with no weight.
  MOTE_EVERYWHERE Lanes largest_log_weights(Tally& tally) const {
    if (work_.count < end_) {
      for (std::int64_t at = end_ - pitch_; at < end_ - pitch_ + lanes; ++at) {
        if (start_ + at >= work_.count) weights_[at] = -unbounded;
      }
    }
    Lanes largest = all(-unbounded);
    Lanes faulty = all(0);
    for (std::int64_t row = 0; row < end_; row += pitch_) {
      MOTE_EACH_LANE {
        const double log_weight = weights_[row + lane];
        largest[lane] = log_weight > largest[lane] ? log_weight : largest[lane];
        faulty[lane] = log_weight < unbounded ? faulty[lane] : 1;
      }
    }
    if (sum(faulty) == 0) return largest;
    for (std::int64_t row = 0; row < end_; row += pitch_) {
      for (std::int64_t at = row; at < row + lanes; ++at) {
        if (!(weights_[at] < unbounded) && work_.first + start_ + at < tally.fault)
          tally.fault = work_.first + start_ + at;
        weights_[at] = -unbounded;
      }
    }
    return all(-unbounded);
  }

  // A GPU is bound by memory, and applies all the steps in one pass. A CPU takes a pass for each, so that no
  // sum has to be saved around the call of exp.
  template <class... Steps>
  MOTE_EVERYWHERE void transform_weights(const Steps&... steps) const {
    if constexpr (lanes > 1 && sizeof...(steps) > 1) {
      (transform_weights(steps), ...);
    } else {
      for (std::int64_t row = 0; row < end_; row += pitch_) {
        MOTE_EACH_LANE {
          double weight = weights_[row + lane];
          ((weight = steps(weight, lane)), ...);
          weights_[row + lane] = weight;
        }
      }
    }
  }

  // Turns the log weights into weights, and returns each strand's sum.
  MOTE_EVERYWHERE Lanes exponentiate(Tally& tally, double factor) const {
    const double reference = tally.reference > -unbounded ? tally.reference : 0;
    const double smallest = ::exp(negligible_log_weight);
    Lanes sums = all(0);
    Lanes squares = all(0);
    transform_weights(
        [&](double log_weight, int /*lane*/) {
          const double relative = log_weight - reference;
          return relative > negligible_log_weight ? relative : negligible_log_weight - 1;
        },
        [](double relative, int /*lane*/) { return ::exp(relative); },
        [&](double weight, int lane) {
          weight = weight > smallest ? weight : 0;
          sums[lane] += weight;
          squares[lane] += weight * weight;
          return weight;
        });
    tally.weight = tally.weight * factor + sum(sums);
    tally.squared_weight = tally.squared_weight * factor * factor + sum(squares);
    return sums;
  }

  // A strand takes the particle under one uniform point on its whole weight, and keeps its choice if the point
  // falls on the weight of earlier batches.
  MOTE_EVERYWHERE void choose(double reference, double factor, const Lanes& largest, const Lanes& added) const {
    Strand* strands = work_.strands + start_;
    Lanes remaining;
    for (int lane = 0; lane < lanes; ++lane) {
      Strand strand = work_.fresh ? Strand() : strands[lane];
      const double earlier = strand.weight * factor;
      strand.reference = reference;
      strand.weight = earlier + added[lane];
      if (largest[lane] > strand.largest_log_weight) strand.largest_log_weight = largest[lane];
      remaining[lane] = uniform(work_.seed, work_.first + start_ + lane) * strand.weight - earlier;
      strands[lane] = strand;
    }
    std::array<std::int64_t, lanes> chosen;
    MOTE_EACH_LANE chosen[lane] = -1;
    for (std::int64_t row = 0; row < end_; row += pitch_) {
      MOTE_EACH_LANE {
        const double weight = weights_[row + lane];
        chosen[lane] =
            (static_cast<int>(remaining[lane] >= 0) & static_cast<int>(weight > 0)) != 0 ? row : chosen[lane];
        remaining[lane] -= weight;
      }
    }
    for (int lane = 0; lane < lanes; ++lane) {
      if (chosen[lane] >= 0) strands[lane].chosen = work_.first + start_ + chosen[lane] + lane;
    }
  }

  // Whether a particle counts for a column. It has no branch, so that the loops around it vectorise.
  MOTE_EVERYWHERE static bool counts(double weight, double value) {
    return (static_cast<int>(weight > 0) & static_cast<int>(!std::isnan(value))) != 0;
  }

  // Two passes: one for the mean, and one for the moments about it.
  MOTE_EVERYWHERE Moments moments_of(const double* values) const {
    Lanes w = all(0);
    Lanes wx = all(0);
    Lanes low = all(unbounded);
    Lanes high = all(-unbounded);
    for (std::int64_t row = 0; row < end_; row += pitch_) {
      MOTE_EACH_LANE {
        const double weight = weights_[row + lane];
        const double x = values[row + lane];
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
    for (int lane = 0; lane < lanes; ++lane) {
      moments.low = low[lane] < moments.low ? low[lane] : moments.low;
      moments.high = high[lane] > moments.high ? high[lane] : moments.high;
    }
    const double mean = sum(wx) / moments.w;
    const double centre = mean >= moments.low && mean <= moments.high ? mean : moments.low;
    const double unit = unit_of(moments.low, moments.high);
    Lanes wd = all(0);
    Lanes wdd = all(0);
    Lanes ww = all(0);
    Lanes wwd = all(0);
    Lanes wwdd = all(0);
    for (std::int64_t row = 0; row < end_; row += pitch_) {
      MOTE_EACH_LANE {
        const double x = values[row + lane];
        const bool present = counts(weights_[row + lane], x);
        const double weight = present ? weights_[row + lane] : 0;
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
  std::int64_t start_;
  std::int64_t pitch_;
  std::int64_t end_;
  double* weights_;
};

MOTE_EVERYWHERE void thin_strands(const Work& work, std::int64_t item) {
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

#ifndef __CUDACC__
MOTE_WIDEST_VECTORS void fold_in_vectors(const Work& work, std::int64_t group) {
  Group<cpu_group_lanes>(work, group).fold();
}
#endif

struct Item {
  Work work;

  MOTE_EVERYWHERE void operator()(std::int64_t item) const {
    if (work.step == Step::merge_faults) {
      const std::int64_t other = work.tallies[item + work.span].fault;
      if (other < work.tallies[item].fault) work.tallies[item].fault = other;
    } else if (work.step == Step::merge_sums) {
      merge(work.tallies[item], work.moments + item * work.columns, work.tallies[item + work.span],
            work.moments + (item + work.span) * work.columns, work.columns);
    } else if (work.step == Step::thin_strands) {
      thin_strands(work, item);
#ifndef __CUDACC__
    } else if (work.lanes > 1) {
      fold_in_vectors(work, item);
#endif
    } else {
      Group<1>(work, item).fold();
    }
  }
};

template <class Policy>
void run(const Policy& policy, const Work& work) {
  thrust::for_each_n(policy, thrust::counting_iterator<std::int64_t>(0), work.items, Item{work});
}

}  // namespace

#ifdef __CUDACC__
void run_on_gpu(const Work& work, void* stream) {
  try {
    run(thrust::cuda::par_nosync.on(static_cast<cudaStream_t>(stream)), work);
  } catch (const thrust::system_error& error) {
    throw Error(std::string("CUDA cannot sum the particles: ") + error.what());
  }
}
#else
void run_on_cpu(const Work& work) { run(thrust::host, work); }
#endif

}  // namespace mote::kernels
