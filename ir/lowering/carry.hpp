// Values that a loop carries from one iteration to the next. Their types are known only once the body has
// been lowered, so the lowering runs again, from the layouts that it has learnt, until none grows.
#pragma once

#include "ir/lowering/context.hpp"

namespace mote::ir {

// All the terms that a variable holds at the top of a loop, without any IR value.
struct Layout {
  enum class Kind : std::uint8_t { unset, scalar, array, tuple, alternatives };
  struct Dimension {
    // Absent if the size changes, or is a symbol.
    std::optional<std::int64_t> size;
    std::optional<std::int64_t> capacity;
    std::string labels;
    // Whether the size differs from the one that the array has before the loop.
    bool varies = false;
    bool operator==(const Dimension&) const = default;
  };

  Kind kind = Kind::unset;
  Type type = Type::boolean;
  std::vector<Dimension> dimensions;
  // The parts of a tuple or an alternative, or the alternatives.
  std::vector<Layout> parts;
  // Of an alternative: a term of the same form, with unset parts.
  Term form;
};

// Widens the layout to hold `term` too, and returns whether it grew. `before` is what the loop starts with.
bool absorb(Context& context, Layout& layout, const Term& term, const Term& before, const Span& span,
            const std::string& variable);

// The cells and buffers that hold one layout.
class Slot {
 public:
  // If `adopt` is set, `before` is an array that fills a buffer of the layout's, which nothing else reads.
  Slot(Context& context, const Layout& layout, const Term& before, bool adopt, const Span& span);

  [[nodiscard]] Term load() const;
  // The term must fit the layout, and read no buffer that `overwritten` lists for it.
  void store(const Term& term) const;
  void overwritten(const Term& term, std::set<int>& buffers) const;

 private:
  Context* context_;
  Layout layout_;
  Span span_;
  // A scalar, an array's handle, or the number of an alternative.
  Cell cell_;
  int buffer_ = -1;
  Shape shape_;
  std::vector<Cell> sizes_;
  std::vector<Slot> parts_;
};

}  // namespace mote::ir
