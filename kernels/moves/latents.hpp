// How a particle that is moved keeps its draws: as a row of doubles, its coordinates.
//
// A draw that every particle makes takes the next free coordinates, so those hold no gaps. A draw that is made on
// some paths only has room for every address of its family, and NaN where it is absent.
#pragma once

#include "kernels/expand/plan.hpp"

namespace mote::kernels {

enum class Coding : std::uint8_t {
  // Nothing that weighs the particle depends on it, so it is not kept, and is drawn when values are reported.
  forecast,
  // A function of its arguments.
  computed,
  // Each element is mapped from the real line to between the law's bounds.
  bounded,
  // The logs of all shares but the last, relative to the last.
  simplex,
  whole,
  // The seed of the stream that it is drawn from: for a law with both atoms and a density, or a vector of counts.
  seed,
};

enum class Segment : std::uint8_t { smooth, rowwise, fixed, optional };

struct Latent {
  Coding coding = Coding::forecast;
  Segment segment = Segment::fixed;
  // The coordinates that one execution takes.
  std::int64_t width = 0;
  // Of an optional draw: where its room starts within that segment.
  std::int64_t offset = 0;
  // Of smooth scalar draws: whether its frame's width is random, and whether it decides such a width.
  bool carried = false;
  bool leads = false;
};

class Latents {
 public:
  explicit Latents(const Plan& plan);

  [[nodiscard]] const Latent& of(int site) const { return sites_[site]; }
  // Whether it is no forecast or generated quantity, and is computed from none.
  [[nodiscard]] bool bears_on_density(const analysis::Event& event) const;

  // The segments lie in this order. The first holds the continuous draws that every particle makes, and the second
  // the whole numbers that every particle draws in loops.
  std::int64_t smooth = 0;
  std::int64_t rowwise = 0;
  std::int64_t fixed = 0;
  std::int64_t optional = 0;
  [[nodiscard]] std::int64_t size() const { return smooth + rowwise + fixed + optional; }
  // How many of the smooth coordinates lead.
  std::int64_t leaders = 0;
  // How many loops are around each rowwise draw.
  int row_depth = 0;

 private:
  void find_leaders(const Plan& plan);
  void count_shared_draws(const Plan& plan);

  std::vector<Latent> sites_;
  std::vector<bool> after_forecast_;
  int first_report_ = INT32_MAX;
};

}  // namespace mote::kernels
