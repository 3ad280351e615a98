// Where a step leaves the values that it reports. A step has a row for each value that one iteration can record,
// so their number does not grow with the length of the series. The model's results have rows apart from those.
#pragma once

#include "kernels/steps/windows.hpp"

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
    // An array with a window has rows for the elements that leave it in a step, and for the slots from `skipped` on.
    bool leaves = false;
    std::int64_t skipped = 0;
    std::int64_t first = 0;
    std::int64_t count = 0;
  };

  Rows(const Plan& plan, const Chain& chain);

  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  [[nodiscard]] const std::vector<Window>& windows() const { return windows_; }
  [[nodiscard]] const Block& leaving(const Window& window) const;
  [[nodiscard]] const Block& block_of(int site) const { return blocks_[block_of_.at(site)]; }
  [[nodiscard]] std::int64_t count(bool results) const { return results ? results_ : records_; }

 private:
  void add(const Plan& plan, Block block);

  std::vector<Window> windows_;
  std::vector<Block> blocks_;
  std::map<int, std::size_t> block_of_;
  std::int64_t results_ = 0;
  std::int64_t records_ = 0;
};

}  // namespace mote::kernels
