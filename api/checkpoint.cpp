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

Checkpoint::Checkpoint(RunOptions& options, int rank)
    : path_(path_for(options.checkpoint, rank)),
      resumed_(path_for(options.resume, rank)),
      setup_{.every = options.checkpoint_every, .stop = options.stop, .log = rank == 0 ? options.log : nullptr} {
  if (setup_.every && path_.empty()) throw Error("--checkpoint-every needs --checkpoint");
  if (setup_.every && !(*setup_.every >= 0))
    throw Error(fmt::format("the seconds between checkpoints must be at least 0, but are {}", *setup_.every));
  if (are_one(path_, resumed_)) {
    resumed_ = path_;
  } else if (!resumed_.empty() && (rank == 0 || holds_something(resumed_))) {
    read(resumed_);
  }
  if (holds_something(path_)) read(path_);
  if (!earlier_.empty() && earlier_[0].path == resumed_) fill_open_choices(options, earlier_[0].terms);
  if (path_.empty() || options.stop == nullptr) return;
  watcher_ = std::jthread(follow, options.stop, &gives_up_);
  options.stop = &gives_up_;
}

void Checkpoint::read(const std::string& path) {
  try {
    const io::CheckpointSections file = io::read_checkpoint(path);
    if (file.sections.empty() || file.sections[0].first != job_section) throw inference::Malformed();
    Earlier& earlier = earlier_.emplace_back(Earlier{path});
    Archive(file.sections[0].second)(earlier.revision, earlier.terms);
    for (const auto& [name, bytes] : std::span(file.sections).subspan(1)) earlier.entries[name] = {bytes, file.owner};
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
  write({});
  is_blank_ = true;
}

void Checkpoint::adopt(Earlier& earlier, const Model& model, const Dataset& dataset) {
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
  std::string news = longer.empty() ? "" : ", and rows have been added";
  if (earlier.revision != inference::journal_revision) {
    news += "; another release of mote saved it, so its work is done again";
    entries.clear();
  } else if (!longer.empty() && steady_rows(model.parsed().file, dataset, longer) == 0) {
    news += "; the model may depend on later rows or on their number, so the old rows are done again";
    entries.clear();
  } else if (!longer.empty()) {
    std::erase_if(entries, [](const auto& entry) { return !outlasts_rows(entry.second); });
  }
  entries.merge(setup_.entries);
  setup_.entries = std::move(entries);
  greeting_ = fmt::format("resuming from `{}`, with seed {}{}", earlier.path, terms_.seed, news);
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

void Checkpoint::write(const Journal::Contents& contents) {
  io::CheckpointWriter file(path_);
  Archive archive([&](std::string_view bytes) { file.write(bytes); });
  std::int64_t revision = inference::journal_revision;
  archive(revision, terms_);
  file.end_section(job_section);
  for (const auto& [name, state] : contents) {
    state(archive);
    file.end_section(name);
  }
  file.commit();
  is_blank_ = false;
}

// The disk may have room again by the next time, and the run may well finish without a checkpoint.
void Checkpoint::try_to_write(const Journal::Contents& contents) {
  try {
    write(contents);
    failure_.reset();
  } catch (const Error& error) {
    if (!failure_) log(error.diagnostic().message + "; the checkpoint stays as it was");
    failure_ = error.diagnostic();
  }
}

void Checkpoint::finish(Result& result) {
  if (failure_) {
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

Error Checkpoint::abandon(const Error& error) {
  if (path_.empty()) return error;
  if (setup_.stop == nullptr || !*setup_.stop) {
    // It would only keep the mended job from starting.
    if (std::error_code unknown; is_blank_) fs::remove(io::resolved(path_), unknown);
    return error;
  }
  journal_.flush();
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
  if (path == path_) refused.notes.emplace_back("to start afresh, delete that file or name another");
  return Error(std::move(refused));
}

void Checkpoint::log(const std::string& line) const {
  if (setup_.log) setup_.log(line);
}

}  // namespace mote::api
