#include "ir/box.hpp"

#include <algorithm>

namespace mote::ir {

void Box::include(std::span<const std::int64_t> indices) {
  if (empty_) {
    empty_ = false;
    low_.assign(indices.begin(), indices.end());
    high_ = low_;
  }
  for (std::size_t d = 0; d < indices.size(); ++d) {
    low_[d] = std::min(low_[d], indices[d]);
    high_[d] = std::max(high_[d], indices[d]);
  }
}

void Box::include(const Box& other) {
  if (other.empty_) return;
  include(other.low_);
  include(other.high_);
}

std::int64_t Box::size() const {
  double size = empty_ ? 0 : 1;
  for (std::size_t d = 0; d < low_.size(); ++d) {
    size *= static_cast<double>(static_cast<std::uint64_t>(high_[d]) - static_cast<std::uint64_t>(low_[d])) + 1;
  }
  return static_cast<std::int64_t>(std::min(size, 0x1p53));
}

bool Box::contains(std::span<const std::int64_t> indices) const {
  bool inside = !empty_;
  for (std::size_t d = 0; d < low_.size(); ++d) inside = inside && low_[d] <= indices[d] && indices[d] <= high_[d];
  return inside;
}

std::int64_t Box::slot(std::span<const std::int64_t> indices) const {
  std::int64_t slot = 0;
  for (std::size_t d = 0; d < low_.size(); ++d) slot = slot * extent(d) + (indices[d] - low_[d]);
  return slot;
}

std::vector<std::int64_t> Box::indices_at(std::int64_t slot) const {
  std::vector<std::int64_t> indices = low_;
  for (std::size_t d = low_.size(); d-- > 0; slot /= extent(d)) indices[d] += slot % extent(d);
  return indices;
}

Bool Box::contains(const std::vector<Int>& indices) const {
  Bool inside = !empty_;
  for (std::size_t d = 0; d < low_.size(); ++d) inside = inside && indices[d] >= low_[d] && indices[d] <= high_[d];
  return inside;
}

Int Box::slot(const std::vector<Int>& indices) const {
  Int slot = 0;
  for (std::size_t d = 0; d < low_.size(); ++d) slot = slot * extent(d) + (indices[d] - low_[d]);
  return slot;
}

std::vector<Int> Box::indices_at(Int slot) const {
  std::vector<Int> indices(low_.size());
  for (std::size_t d = low_.size(); d-- > 0;) {
    const Int outer = quotient(slot, extent(d));
    indices[d] = slot - outer * extent(d) + low_[d];
    slot = outer;
  }
  return indices;
}

}  // namespace mote::ir
