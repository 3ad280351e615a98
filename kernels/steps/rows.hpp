// Where a step leaves the values that it reports. A step has a row for each value that one iteration can record,
// so their number does not grow with the length of the series. The model's results have rows apart from those.
#pragma once

#include "kernels/steps/chain.hpp"

namespace mote::kernels {

class Rows {
 public:
  // The rows of the sites of one family that record the same names in a step.
  struct Block {
    int site = -1;
    int family = -1;
    bool result = false;
    // For each index of the name, whether it can change within a step. `box` holds those that can.
    std::vector<bool> changes;
    ir::Box box;
    // Missing data outside the series has rows only for the elements that are missing.
    bool listed = false;
    std::int64_t first = 0;
    std::int64_t count = 0;
  };

  Rows(const Plan& plan, const Chain& chain);

  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  [[nodiscard]] const Block& block_of(int site) const { return blocks_[block_of_.at(site)]; }
  [[nodiscard]] std::int64_t count(bool results) const { return results ? results_ : records_; }

 private:
  std::vector<Block> blocks_;
  std::map<int, std::size_t> block_of_;
  std::int64_t results_ = 0;
  std::int64_t records_ = 0;
};

}  // namespace mote::kernels
