// What a run has done so far, as named entries from which it can go on.
//
// A seed decides all that a run does, so an entry is only a way to skip work: a resumed run starts from the top, and
// each costly part first asks for its entry. Losing one costs time, and never changes the result.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mote/result.hpp>

#include "inference/journal/archive.hpp"
#include "kernels/address.hpp"

namespace mote::inference {

// Entries of another revision are left aside. Raise it with any change to what an entry holds, or to what the host's
// code goes on to do with one. A change to the kernels shows in the witness.
inline constexpr std::int64_t journal_revision = 3;

// For an entry that rests on all the data. Any other rests on so many steps of a series, and outlasts added rows.
inline constexpr std::int64_t all_steps = INT64_MAX;

// Ties entries to the kernels that made them.
struct Witness {
  template <class Compiled>
  Witness(Compiled& compiled, std::function<std::uint64_t(std::int64_t steps)> digest)
      : growths([&compiled] { return compiled.growths(); }),
        regrow([&compiled](const kernels::Growths& earlier) { compiled.regrow(earlier); }),
        digest(std::move(digest)) {}

  std::function<kernels::Growths()> growths;
  std::function<void(const kernels::Growths&)> regrow;
  // Of a few particles that the kernels run afresh. It differs if they compute, or lay out, anything otherwise.
  std::function<std::uint64_t(std::int64_t steps)> digest;
};

std::uint64_t digest_of(const State& state, std::uint64_t earlier = 0);

// Copies share the entries. One made without arguments has none and saves nothing.
class Journal {
 public:
  struct Entry {
    std::string_view bytes;
    // Keeps the bytes alive.
    std::shared_ptr<const void> owner;
  };
  using Entries = std::map<std::string, Entry, std::less<>>;
  using Contents = std::vector<std::pair<std::string, State>>;

  struct Setup {
    // Where the entries came from, for messages.
    std::string origin;
    Entries entries;
    // Leads the names of those that this run uses. It leaves the others as they are.
    std::string prefix;
    // Replaces what was written before. Empty if nothing is to be saved.
    std::function<void(const Contents&)> write;
    // As in RunOptions.
    std::optional<double> every;
    const std::atomic<bool>* stop = nullptr;
    std::function<void(const std::string&)> log;
    // The length of a series whose steps do not depend on later rows, forecast included; else 0.
    std::int64_t rows = 0;
  };

  Journal() = default;
  explicit Journal(Setup setup);
  // Entries are kept and recalled only through one that has a witness.
  [[nodiscard]] Journal with(Witness witness) const;

  [[nodiscard]] bool saves() const;
  [[nodiscard]] std::int64_t rows() const;

  // Gives the kernels the room that they had for the entries whose names start so. Do it before sizing any memory.
  void make_room(std::string_view prefix) const;
  // Loads the state, unless there is no such entry or other kernels made it.
  [[nodiscard]] bool recall(const std::string& name, const State& state) const;
  // Copies the state, which is then part of every save.
  void keep(const std::string& name, const State& state, std::int64_t steps = all_steps) const;
  void forget(std::string_view prefix) const;

  // Whether it is time to save. Any thread may ask.
  [[nodiscard]] bool due() const;
  // A point from which the run can go on. If a save is due, the state is part of that one. Throws if the run has been
  // asked to stop.
  void offer(const std::string& name, const State& state, std::int64_t steps = all_steps) const;
  void save() const;
  // Saves, if anything has been kept since the last save.
  void flush() const;

 private:
  struct Shared;
  struct Witnessed;
  [[nodiscard]] State stamped(const State& state, std::int64_t steps) const;
  [[nodiscard]] std::uint64_t digest(std::int64_t steps) const;

  std::shared_ptr<Shared> shared_;
  std::shared_ptr<Witnessed> witnessed_;
};

// What the entry rests on. Unless that is `all_steps`, it still holds once rows have been added to the series.
std::int64_t steps_of(const Journal::Entry& entry);

void transfer(Archive& archive, kernels::Address& address);
void transfer(Archive& archive, Weighing& weighing);

}  // namespace mote::inference
