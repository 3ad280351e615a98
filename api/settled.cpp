#include "api/settled.hpp"

#include <algorithm>

namespace mote::api {

Settled all_of(const Terms& terms) {
  Settled settled{.steps = inference::all_steps};
  for (const auto& [name, checksums] : terms.data) settled.rows.emplace_back(name, std::ssize(checksums));
  return settled;
}

bool withdraw_mended_rows(Terms& saved, const Settled& settled, const Terms& now) {
  const auto leads = [](const auto& was, const auto& is) {
    return was.first == is.first && std::ranges::mismatch(was.second, is.second).in1 == was.second.end();
  };
  if (settled.rows.empty()) {
    if (saved.data == now.data && saved.labels == now.labels) return false;
    saved.data = now.data;
    saved.labels = now.labels;
    return true;
  }
  if (std::ranges::equal(saved.data, now.data, leads)) return false;
  for (auto& [name, checksums] : saved.data) {
    const auto count = std::ranges::find(settled.rows, name, &std::pair<std::string, std::int64_t>::first);
    if (count != settled.rows.end())
      checksums.resize(std::clamp<std::int64_t>(count->second, 0, std::ssize(checksums)));
  }
  return true;
}

inference::Journal::Entries resting_on(const Settled& settled, inference::Journal::Entries entries) {
  std::erase_if(entries, [&](const auto& entry) {
    const std::int64_t steps = inference::steps_of(entry.second);
    return steps == inference::all_steps || steps > settled.steps;
  });
  return entries;
}

}  // namespace mote::api
