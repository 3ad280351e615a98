// The checkpoint of one run: the files that it starts from, and the one that it saves its journal in.
#pragma once

#include <thread>

#include "api/settled.hpp"
#include "inference/cluster/ranks.hpp"

namespace mote::api {

class Checkpoint {
 public:
  // Reads the files that the options name; a rank but the first has files of its own. Without any, it does nothing.
  // A method or a count that the options leave open becomes that of the first rank's file to resume from.
  // A run that saves should stop where it can go on from, so `options.stop` is replaced by one that follows later.
  explicit Checkpoint(RunOptions& options, const inference::Ranks& ranks = {});

  // What an earlier run has settled.
  [[nodiscard]] std::optional<std::uint64_t> seed() const;
  [[nodiscard]] std::optional<DeviceKind> device() const;

  // Throws unless the files are this job's and the path can be written. The dataset has no forecast in it.
  void begin(const Model& model, const Dataset& dataset, const RunOptions& options, const Outputs& outputs,
             int ranks = 1);
  // Throws if rows have been added and the method cannot take them. A run that starts over to reject invalid points has
  // entries of its own.
  [[nodiscard]] inference::Journal journal(DeviceKind device, bool takes_rows, bool rejects);

  // Saves the end of the run. A save that failed does not end a run, but its result says so.
  void finish(Result& result);
  // For a run that has thrown. Saves what a stopped run has done. After any other failure, the file is left such that
  // mended data can resume from it.
  void abandon();
  // Tells how to go on from an abandoned run that was stopped.
  [[nodiscard]] Error with_advice(const Error& error) const;

 private:
  struct Earlier {
    std::string path;
    std::int64_t revision = 0;
    Terms terms;
    inference::Journal::Entries entries;
    std::optional<Settled> settled;
    inference::Journal::Entries spares;
  };

  [[nodiscard]] Earlier read(const std::string& path) const;
  void adopt(Earlier& earlier, const Model& model, const Dataset& dataset);
  void inherit(Settled settled, inference::Journal::Entries spares);
  void put_rows_on_trial();
  void write(Terms& terms, std::optional<Settled>& settled, const inference::Journal::Contents& contents);
  void try_to_write(const inference::Journal::Contents& contents);
  [[nodiscard]] Error refusal(const std::string& path, const Error& cause) const;
  [[nodiscard]] bool is_stopped() const { return setup_.stop != nullptr && *setup_.stop; }
  void log(const std::string& line) const;

  std::string path_;
  std::string resumed_;
  // That of the first rank, if there are or were several.
  std::string shared_path_;
  // Whether the first rank has no file, and this is another.
  bool is_orphan_ = false;
  std::vector<Earlier> earlier_;
  std::optional<Settled> settled_;
  // The entries that rest on settled rows, which the run may replace before it fails.
  inference::Journal::Entries spares_;
  Terms terms_;
  // What the log says of them.
  std::string greeting_;
  inference::Journal::Setup setup_;
  inference::Journal journal_;
  // Some data that has more rows than a file knows of, and that file.
  std::optional<std::pair<std::string, std::string>> longer_;
  // Whether the file is one that this run made, and has no work in it.
  bool is_blank_ = false;
  // Why the latest save failed.
  std::optional<Diagnostic> failure_;
  std::atomic<bool> gives_up_ = false;
  std::jthread watcher_;
};

}  // namespace mote::api
