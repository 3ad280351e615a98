#include "inference/journal/journal.hpp"

#include <fmt/format.h>

#include <chrono>

#include "inference/progress.hpp"

namespace mote::inference {
namespace {

// The pauses between saves double from the first to the usual, so that a short job loses little too.
constexpr double first_pause = 1;
constexpr double usual_pause = 60;
constexpr double pause_per_second_of_saving = 50;

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

// What leads each entry.
struct Stamp {
  std::int64_t steps = all_steps;
  kernels::Growths growths;
  std::uint64_t digest = 0;

  void transfer(Archive& archive) { archive(steps, growths, digest); }
};

}  // namespace

struct Journal::Shared : Setup {
  explicit Shared(Setup setup) : Setup(std::move(setup)), next(now() + every.value_or(pause)) {}

  void save(Contents contents) {
    const double start = now();
    const std::string live = contents.empty() ? "" : contents[0].first;
    for (const auto& [name, entry] : entries) {
      if (name == live) continue;
      contents.emplace_back(name, [bytes = entry.bytes](Archive& archive) { archive.put(bytes); });
    }
    write(contents);
    changed = false;
    const double end = now();
    pause = std::min(2 * pause, usual_pause);
    next = end + every.value_or(std::max(pause, pause_per_second_of_saving * (end - start)));
  }

  template <class Use>
  auto reading(const Entries::value_type& entry, const Use& use) const {
    try {
      Archive archive(entry.second.bytes);
      Stamp stamp;
      archive(stamp);
      return use(stamp, archive);
    } catch (const Malformed&) {
      throw Error(fmt::format("cannot resume from `{}`: its entry {:?} is damaged", origin, entry.first));
    }
  }

  [[nodiscard]] std::string named(std::string_view name) const { return prefix + std::string(name); }
  [[nodiscard]] bool is_stopped() const { return stop != nullptr && stop->load(); }

  double pause = first_pause;
  double next;
  bool changed = false;
  bool told = false;
};

struct Journal::Witnessed : Witness {
  explicit Witnessed(Witness witness) : Witness(std::move(witness)) {}
  std::optional<Stamp> latest;
};

Journal::Journal(Setup setup) : shared_(std::make_shared<Shared>(std::move(setup))) {}

Journal Journal::with(Witness witness) const {
  Journal journal = *this;
  journal.witnessed_ = std::make_shared<Witnessed>(std::move(witness));
  return journal;
}

bool Journal::saves() const { return shared_ && shared_->write; }

std::int64_t Journal::rows() const { return shared_ ? shared_->rows : 0; }

std::uint64_t Journal::digest(std::int64_t steps) const {
  std::optional<Stamp>& latest = witnessed_->latest;
  if (!latest || latest->steps != steps || latest->growths != witnessed_->growths())
    latest = Stamp{steps, witnessed_->growths(), witnessed_->digest(steps)};
  return latest->digest;
}

State Journal::stamped(const State& state, std::int64_t steps) const {
  return [&state, stamp = Stamp{steps, witnessed_->growths(), digest(steps)}](Archive& archive) mutable {
    archive(stamp);
    state(archive);
  };
}

void Journal::make_room(std::string_view prefix) const {
  if (!shared_) return;
  for (const auto& entry : shared_->entries) {
    if (entry.first.starts_with(shared_->named(prefix)))
      shared_->reading(entry, [&](const Stamp& stamp, Archive&) { witnessed_->regrow(stamp.growths); });
  }
}

bool Journal::recall(const std::string& name, const State& state) const {
  if (!shared_ || !shared_->entries.contains(shared_->named(name))) return false;
  const bool recalled = shared_->reading(*shared_->entries.find(shared_->named(name)), [&](const Stamp& stamp,
                                                                                           Archive& archive) {
    if (stamp.growths != witnessed_->growths()) return false;
    if (stamp.digest != digest(stamp.steps)) {
      if (shared_->log && !std::exchange(shared_->told, true)) {
        shared_->log(fmt::format(
            "the particles in `{}` are not those that the model now gives, so their work is done again from the seed",
            shared_->origin));
      }
      return false;
    }
    state(archive);
    archive.require(archive.exhausted());
    return true;
  });
  if (!recalled) shared_->entries.erase(shared_->named(name));
  return recalled;
}

void Journal::keep(const std::string& name, const State& state, std::int64_t steps) const {
  if (!saves()) return;
  const auto bytes = std::make_shared<std::string>();
  Archive archive([&](std::string_view piece) { bytes->append(piece); });
  shared_->entries.erase(shared_->named(name));
  stamped(state, steps)(archive);
  shared_->entries[shared_->named(name)] = {*bytes, bytes};
  shared_->changed = true;
}

void Journal::forget(std::string_view prefix) const {
  if (shared_)
    std::erase_if(shared_->entries, [&](const auto& entry) { return entry.first.starts_with(shared_->named(prefix)); });
}

bool Journal::due() const { return saves() && (shared_->is_stopped() || now() >= shared_->next); }

void Journal::offer(const std::string& name, const State& state, std::int64_t steps) const {
  if (!due()) return;
  shared_->save({{shared_->named(name), stamped(state, steps)}});
  heed_stop({.stop = shared_->stop});
}

void Journal::save() const {
  if (saves()) shared_->save({});
}

void Journal::flush() const {
  if (shared_ && shared_->changed) save();
}

std::uint64_t digest_of(const State& state, std::uint64_t earlier) {
  std::string bytes;
  Archive archive([&](std::string_view piece) { bytes.append(piece); });
  archive(earlier);
  state(archive);
  return std::hash<std::string>()(bytes);
}

std::int64_t steps_of(const Journal::Entry& entry) {
  std::int64_t steps = all_steps;
  if (Archive archive(entry.bytes); entry.bytes.size() >= sizeof(steps)) archive(steps);
  return steps;
}

// Here and elsewhere, binding all the fields makes the compiler point out one that is added and not saved.
void transfer(Archive& archive, kernels::Address& address) {
  auto& [records, family, indices] = address;
  archive(records, family, indices);
}

void transfer(Archive& archive, Weighing& weighing) {
  auto& [step, ess] = weighing;
  archive(step, ess);
}

}  // namespace mote::inference
