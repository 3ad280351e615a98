#include "api/checkpoint.hpp"

#include <fmt/format.h>

#include <condition_variable>
#include <mutex>

#include "api/compile.hpp"
#include "api/series_loop.hpp"
#include "io/checkpoint_file.hpp"

namespace mote::api {
namespace {

namespace fs = std::filesystem;
using inference::Archive;
using inference::Journal;

constexpr std::string_view job_section = "job";
constexpr std::string_view settled_section = "settled";
constexpr std::string_view spare_prefix = "spare: ";

// Schedulers wait 10 to 30 seconds between SIGTERM and SIGKILL.
constexpr std::chrono::seconds patience{5};
constexpr std::chrono::milliseconds glance{50};

// Sets `late` a while after `asked`. A signal handler can wake no thread, so this one looks.
void follow(const std::stop_token& done, const std::atomic<bool>* asked, std::atomic<bool>* late) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any alarm;
  const auto sleep = [&](auto time) { alarm.wait_for(lock, done, time, [] { return false; }); };
  while (!*asked && !done.stop_requested()) sleep(glance);
  sleep(patience);
  *late = true;
}

std::string path_for(const std::string& path, int rank) {
  return path.empty() || rank == 0 ? path : fmt::format("{}.rank{}", path, rank);
}

// An empty file, as `mktemp` leaves, holds nothing that could be lost.
bool holds_something(const std::string& path) {
  std::error_code unknown;
  return fs::is_regular_file(path, unknown) && !fs::is_empty(path, unknown);
}

bool are_one(const std::string& a, const std::string& b) {
  return !a.empty() && !b.empty() && io::resolved(a) == io::resolved(b);
}

// The length of the series, if the steps of the model are known not to depend on later rows; else 0.
std::int64_t steady_rows(const ast::File& file, const Dataset& dataset, std::span<const std::string> longer) {
  const std::optional<SeriesLoop> series = series_loop(file);
  if (!series || !never_looks_ahead(file, *series)) return 0;
  std::int64_t rows = 0;
  for (const DataArray& array : dataset.arrays) {
    if (has_length(*std::ranges::find(file.data, array.name, &DataDeclaration::name), series->length)) {
      rows = array.shape[0];
    } else if (std::ranges::find(longer, array.name) != longer.end()) {
      return 0;
    }
  }
  return rows;
}

}  // namespace

Checkpoint::Checkpoint(RunOptions& options, const inference::Ranks& ranks)
    : path_(path_for(options.checkpoint, ranks.rank())),
      resumed_(path_for(options.resume, ranks.rank())),
      setup_{.every = options.checkpoint_every, .stop = options.stop, .log = ranks.leads() ? options.log : nullptr} {
  if (setup_.every && path_.empty()) throw Error("--checkpoint-every needs --checkpoint");
  if (setup_.every && !(*setup_.every >= 0))
    throw Error(fmt::format("the seconds between checkpoints must be at least 0, but are {}", *setup_.every));
  if (ranks.size() > 1 || holds_something(path_for(options.checkpoint, 1))) shared_path_ = options.checkpoint;
  if (are_one(path_, resumed_)) {
    resumed_ = path_;
  } else if (!resumed_.empty() && (ranks.leads() || holds_something(resumed_))) {
    earlier_.push_back(read(resumed_));
  }
  if (holds_something(path_)) earlier_.push_back(read(path_));

  bool first_has_file = !earlier_.empty();
  Terms choices;
  if (first_has_file && earlier_[0].path == resumed_) choices.options = earlier_[0].terms.options;
  ranks.broadcast(first_has_file);
  ranks.broadcast(choices);
  fill_open_choices(options, choices);
  is_orphan_ = !first_has_file && !ranks.leads();
  // A job that fails before its first rank has saved any work takes away that rank's file, and with it the seed.
  if (is_orphan_)
    std::erase_if(earlier_, [](const Earlier& earlier) { return earlier.settled && earlier.settled->rows.empty(); });
  if (path_.empty() || options.stop == nullptr) return;
  watcher_ = std::jthread(follow, options.stop, &gives_up_);
  options.stop = &gives_up_;
}

Checkpoint::Earlier Checkpoint::read(const std::string& path) const {
  try {
    const io::CheckpointSections file = io::read_checkpoint(path);
    if (file.sections.empty() || file.sections[0].first != job_section) throw inference::Malformed();
    Earlier earlier{path};
    Archive(file.sections[0].second)(earlier.revision, earlier.terms);
    for (const auto& [name, bytes] : std::span(file.sections).subspan(1)) {
      if (name.starts_with(spare_prefix)) {
        earlier.spares[std::string(name.substr(spare_prefix.size()))] = {bytes, file.owner};
      } else if (name != settled_section) {
        earlier.entries[name] = {bytes, file.owner};
      } else if (earlier.revision == inference::journal_revision) {
        Archive{bytes}(earlier.settled.emplace());
      }
    }
    return earlier;
  } catch (const inference::Malformed&) {
    throw refusal(path, Error("its description of the job is damaged"));
  } catch (const Error& cause) {
    throw refusal(path, cause);
  }
}

std::optional<std::uint64_t> Checkpoint::seed() const {
  return earlier_.empty() ? std::nullopt : std::optional(earlier_[0].terms.seed);
}

std::optional<DeviceKind> Checkpoint::device() const {
  return terms_.device == DeviceKind::automatic ? std::nullopt : std::optional(terms_.device);
}

void Checkpoint::begin(const Model& model, const Dataset& dataset, const RunOptions& options, const Outputs& outputs,
                       int ranks) {
  if (path_.empty() && earlier_.empty()) return;
  terms_ = terms_of(model, dataset, options, outputs, ranks);
  if (const std::int64_t rows = steady_rows(model.parsed().file, dataset, {}); rows > 0)
    setup_.rows = rows + options.forecast;
  for (Earlier& earlier : earlier_) adopt(earlier, model, dataset);
  if (path_.empty()) return;
  io::AtomicFile(path_).remove_older_drafts();
  setup_.write = [this](const Journal::Contents& contents) { try_to_write(contents); };
  if (!earlier_.empty()) return;
  // However soon the run is killed, the next one finds its seed.
  write(terms_, settled_, {});
  is_blank_ = true;
}

void Checkpoint::adopt(Earlier& earlier, const Model& model, const Dataset& dataset) {
  const bool mended = earlier.settled && withdraw_mended_rows(earlier.terms, *earlier.settled, terms_);
  std::vector<std::string> longer;
  try {
    longer = require_same(earlier.terms, terms_, model, dataset);
  } catch (const Error& cause) {
    throw refusal(earlier.path, cause);
  }
  if (terms_.device == DeviceKind::automatic) terms_.device = earlier.terms.device;
  if (!longer.empty()) longer_.emplace(longer[0], earlier.path);
  setup_.origin = earlier.path;

  Journal::Entries entries = std::move(earlier.entries);
  Journal::Entries spares = std::move(earlier.spares);
  if (earlier.settled) spares.merge(resting_on(*earlier.settled, entries));
  std::string news = longer.empty() ? "" : ", and rows have been added";
  if (mended) {
    news = "; data that no run had finished has changed, so the work on it is done again";
    entries = spares;
  }
  if (earlier.revision != inference::journal_revision) {
    news += "; another release of mote saved it, so its work is done again";
    entries.clear();
  } else if (!longer.empty() && steady_rows(model.parsed().file, dataset, longer) == 0) {
    news += "; the model may depend on later rows or on their number, so the old rows are done again";
    entries.clear();
    spares.clear();
  } else if (!longer.empty()) {
    entries = resting_on({.steps = inference::all_steps}, std::move(entries));
  }
  if (earlier.settled) inherit(*earlier.settled, std::move(spares));
  entries.merge(setup_.entries);
  setup_.entries = std::move(entries);
  greeting_ = fmt::format("resuming from `{}`, with seed {}{}", earlier.path, terms_.seed, news);
}

// Of two files, the one whose finished run went further counts.
void Checkpoint::inherit(Settled settled, Journal::Entries spares) {
  settled.steps = -1;
  for (const auto& [name, entry] : spares) settled.steps = std::max(settled.steps, inference::steps_of(entry));
  if (settled_ && settled_->rows > settled.rows) return;
  settled_ = std::move(settled);
  spares_ = std::move(spares);
}

Journal Checkpoint::journal(DeviceKind device, bool takes_rows, bool rejects) {
  if (path_.empty() && earlier_.empty()) return {};
  if (longer_ && !takes_rows) {
    throw refusal(longer_->second,
                  Error(fmt::format("rows have been added to `{}`, and only `filter` and `smc2` go on with new rows",
                                    longer_->first)));
  }
  if (!takes_rows) setup_.rows = 0;
  terms_.device = device;
  if (rejects) setup_.prefix = "rejecting: ";
  if (!earlier_.empty() && !rejects) log(greeting_);
  Journal::Setup setup = setup_;
  setup.entries = std::exchange(setup_.entries, {});
  journal_ = Journal(std::move(setup));
  // The job that comes next may name this file alone.
  if (!earlier_.empty() && earlier_.back().path != path_) journal_.save();
  return journal_;
}

void Checkpoint::write(Terms& terms, std::optional<Settled>& settled, const Journal::Contents& contents) {
  io::CheckpointWriter file(path_);
  Archive archive([&](std::string_view bytes) { file.write(bytes); });
  std::int64_t revision = inference::journal_revision;
  archive(revision, terms);
  file.end_section(job_section);
  for (const auto& [name, state] : contents) {
    state(archive);
    file.end_section(name);
  }
  if (settled) {
    archive(*settled);
    file.end_section(settled_section);
  }
  file.commit();
  is_blank_ = false;
}

// The disk may have room again by the next time, and the run may well finish without a checkpoint.
void Checkpoint::try_to_write(const Journal::Contents& contents) {
  try {
    write(terms_, settled_, contents);
    failure_.reset();
  } catch (const Error& error) {
    if (!failure_) log(error.diagnostic().message + "; the checkpoint stays as it was");
    failure_ = error.diagnostic();
  }
}

void Checkpoint::finish(Result& result) {
  const std::optional<Settled> before = std::exchange(settled_, all_of(terms_));
  spares_.clear();
  if (failure_ || !before || before->rows != settled_->rows) {
    journal_.save();
  } else {
    journal_.flush();
  }
  is_blank_ = false;
  if (!failure_) return;
  result.warnings.push_back({.severity = Severity::warning,
                             .message = failure_->message,
                             .notes = {"the checkpoint stays as it was, and lacks the end of the run"}});
}

void Checkpoint::abandon() {
  if (is_stopped()) {
    journal_.flush();
  } else if (std::error_code unknown; is_blank_) {
    // It would only keep the mended job from starting.
    fs::remove(io::resolved(path_), unknown);
  } else if (journal_.saves() && holds_something(path_)) {
    try {
      put_rows_on_trial();
    } catch (const Error& error) {
      log(error.diagnostic().message + "; the checkpoint stays as it was");
    }
  }
}

// It starts from the file, since the journal has no copy of the state that the latest save was offered. That work
// still counts if the data was not the cause.
void Checkpoint::put_rows_on_trial() {
  Earlier saved = read(path_);
  if (saved.revision != inference::journal_revision) return;
  Journal::Entries spares = std::move(saved.spares);
  const std::size_t had = spares.size();
  if (saved.terms.data == terms_.data) {
    for (const auto& [name, entry] : spares_) {
      const auto kept = saved.entries.find(name);
      if (kept == saved.entries.end() || kept->second.bytes != entry.bytes) spares.emplace(name, entry);
    }
  }
  if (saved.settled && spares.size() == had) return;
  if (!saved.settled) saved.settled = saved.terms.data == terms_.data ? settled_.value_or(Settled()) : Settled();
  for (const auto& [name, entry] : spares) saved.entries[std::string(spare_prefix) + name] = entry;
  Journal::Contents contents;
  for (const auto& [name, entry] : saved.entries)
    contents.emplace_back(name, [bytes = entry.bytes](Archive& archive) { archive.put(bytes); });
  write(saved.terms, saved.settled, contents);
}

Error Checkpoint::with_advice(const Error& error) const {
  if (path_.empty() || !is_stopped()) return error;
  Diagnostic stopped = error.diagnostic();
  if (failure_) stopped.notes.push_back(failure_->message + "; the checkpoint stays as it was");
  if (holds_something(path_))
    stopped.notes.push_back(fmt::format("to go on, run the same command with --resume {}", path_));
  return Error(std::move(stopped));
}

Error Checkpoint::refusal(const std::string& path, const Error& cause) const {
  Diagnostic refused = cause.diagnostic();
  refused.message =
      fmt::format("cannot {} `{}`: {}", path == resumed_ ? "resume from" : "replace", path, refused.message);
  if (path != path_) return Error(std::move(refused));
  if (is_orphan_) refused.notes.push_back(fmt::format("`{}`, which rank 0 saved with it, is missing", shared_path_));
  refused.notes.push_back(
      shared_path_.empty()
          ? "to start afresh, delete that file or name another"
          : fmt::format("to start afresh, delete `{0}` and `{0}.rank*`, or name another file", shared_path_));
  return Error(std::move(refused));
}

void Checkpoint::log(const std::string& line) const {
  if (setup_.log) setup_.log(line);
}

}  // namespace mote::api
