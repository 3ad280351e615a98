// A box of index tuples, numbered in row-major order: how the addresses of one family get their slots.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/value.hpp"

namespace mote::ir {

class Box {
 public:
  // Grows to the smallest box that also holds this tuple. It starts with none.
  void include(std::span<const std::int64_t> indices);
  void include(const Box& other);

  // Saturates.
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] bool contains(std::span<const std::int64_t> indices) const;
  [[nodiscard]] std::int64_t slot(std::span<const std::int64_t> indices) const;
  [[nodiscard]] std::vector<std::int64_t> indices_at(std::int64_t slot) const;
  // Both ends are inside.
  [[nodiscard]] const std::vector<std::int64_t>& low() const { return low_; }
  [[nodiscard]] const std::vector<std::int64_t>& high() const { return high_; }

  // The same in generated code.
  [[nodiscard]] Bool contains(const std::vector<Int>& indices) const;
  [[nodiscard]] Int slot(const std::vector<Int>& indices) const;
  [[nodiscard]] std::vector<Int> indices_at(Int slot) const;

  bool operator==(const Box&) const = default;

 private:
  [[nodiscard]] std::int64_t extent(std::size_t d) const { return high_[d] - low_[d] + 1; }

  bool empty_ = true;
  std::vector<std::int64_t> low_;
  std::vector<std::int64_t> high_;
};

}  // namespace mote::ir
