#include "analysis/elements.hpp"

#include <utility>

namespace mote::analysis {
namespace {

// An access that may touch more elements than this is taken to touch all.
constexpr double widest_access = 64;

}  // namespace

Elements::Elements(const Interval& size, const Interval& fill, std::size_t most_apart) : all_(fill) {
  if (size.is_point() && size.low >= 0 && size.low <= static_cast<double>(most_apart)) {
    each_.assign(static_cast<std::size_t>(size.low), fill);
  }
}

Interval Elements::valid(const Interval& index) const {
  return meet(index, {0, static_cast<double>(each_.size()) - 1});
}

Interval Elements::read(const Interval& index) const {
  const Interval inside = valid(index);
  if (!inside.has_numbers() || inside.high - inside.low > widest_access) return all_;
  Interval result = anywhere_;
  for (auto i = static_cast<std::size_t>(inside.low); i <= static_cast<std::size_t>(inside.high); ++i) {
    result = join(result, each_[i]);
  }
  return result;
}

bool Elements::write(const Interval& index, const Interval& value, bool replace) {
  bool grew = false;
  const auto add = [&](Interval& target) {
    const Interval before = std::exchange(target, join(target, value));
    grew = grew || target != before;
  };
  add(all_);
  const Interval inside = valid(index);
  if (!inside.has_numbers()) return grew;
  if (inside.high - inside.low > widest_access) {
    add(anywhere_);
  } else if (replace && inside.is_point()) {
    each_[static_cast<std::size_t>(inside.low)] = value;
  } else {
    for (auto i = static_cast<std::size_t>(inside.low); i <= static_cast<std::size_t>(inside.high); ++i) add(each_[i]);
  }
  return grew;
}

}  // namespace mote::analysis
