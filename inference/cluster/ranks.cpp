#include "inference/cluster/ranks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "inference/progress.hpp"

namespace mote::inference {
namespace {

using Tag = Link::Tag;

// The failure of another rank, whose message comes later.
struct Alarmed : std::exception {};

// MPI's own waits spin, and would take a processor from the ranks that still work.
void poll(const std::function<bool()>& done) {
  constexpr std::chrono::microseconds longest{1000};
  for (std::chrono::microseconds pause{10}; !done(); pause = std::min(2 * pause, longest))
    std::this_thread::sleep_for(pause);
}

}  // namespace

void Ranks::together(const std::function<void(const Ranks&)>& work, const std::atomic<bool>* stop) {
  Link link;
  Ranks ranks;
  ranks.link_ = &link;
  ranks.stop_ = stop;
  bool alarmed = false;
  std::vector<Diagnostic> failures;
  try {
    work(ranks);
  } catch (const Alarmed&) {
    alarmed = true;
  } catch (const Error& error) {
    failures = {error.diagnostic()};
  } catch (const std::bad_alloc&) {
    failures = {{.message = "out of memory"}};
  } catch (const std::exception& error) {
    failures = {{.message = error.what()}};
  } catch (...) {
    failures = {{.message = "the program threw an exception of its own"}};
  }
  if (!failures.empty() && !ranks.leads())
    failures[0].notes.push_back(fmt::format("on rank {} of {}", ranks.rank(), ranks.size()));
  ranks.part(alarmed || !failures.empty());

  ranks.stop_ = nullptr;
  ranks.gather(failures, [](std::vector<Diagnostic>& earlier, std::vector<Diagnostic> later) {
    if (earlier.empty()) earlier = std::move(later);
  });
  ranks.broadcast(failures);
  if (!failures.empty()) throw Error(std::move(failures[0]));
}

std::int64_t Ranks::share_start(std::int64_t count, int rank) const {
  return count / size() * rank + std::min<std::int64_t>(count % size(), rank);
}

void Ranks::heed_alarm() const {
  // A rank that has been asked to stop may still be on its way to a checkpoint.
  if (stop_ != nullptr && *stop_) return;
  if (link_ != nullptr && link_->has_alarm()) throw Alarmed();
}

std::vector<int> Ranks::children() const {
  std::vector<int> found;
  for (int step = 1; (rank() & step) == 0 && rank() + step < size(); step *= 2) found.push_back(rank() + step);
  return found;
}

void Ranks::await(const std::function<bool()>& done) const {
  const RunOptions options{.stop = stop_};
  poll([&] {
    if (done()) return true;
    heed_stop(options);
    heed_alarm();
    return false;
  });
}

void Ranks::send(const std::vector<int>& to, const std::string& bytes) const {
  for (const int rank : to) link_->post(rank, Tag::data, bytes);
  await([&] { return link_->flush(); });
}

std::string Ranks::receive(int from) const {
  std::optional<Tag> tag;
  await([&] { return (tag = link_->peek(from)).has_value(); });
  if (tag == Tag::alarm) throw Alarmed();
  if (tag == Tag::farewell) throw Error(fmt::format("rank {} ended its run before rank {}", from, rank()));
  return link_->take(from, Tag::data);
}

// Messages from one rank arrive in order, so after its last word nothing of the run is left on the way.
void Ranks::part(bool failed) const {
  std::vector<int> neighbours = children();
  if (!leads()) neighbours.push_back(parent());
  for (const int neighbour : neighbours) link_->post(neighbour, failed ? Tag::alarm : Tag::farewell, {});
  poll([&] {
    std::erase_if(neighbours, [&](int neighbour) {
      const std::optional<Tag> tag = link_->peek(neighbour);
      if (tag) std::ignore = link_->take(neighbour, *tag);
      return tag && tag != Tag::data;
    });
    return link_->flush() && neighbours.empty();
  });
}

}  // namespace mote::inference
