// What a person at a terminal has of a run while it goes on: a line of progress, notes, and Ctrl-C.
#pragma once

#include <chrono>
#include <csignal>
#include <mote/options.hpp>

#include "cli/command.hpp"

namespace mote::cli {

// While it lives, a first Ctrl-C stops the run with an Error, and a second ends the process. SIGTERM stops a run that
// writes files, so that it can save its checkpoint and remove its drafts. If standard error is a terminal, it shows the
// run's progress there, and clears the line again.
class Terminal {
 public:
  Terminal(RunOptions& options, bool writes_files);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  // For a command that has failed: the status that tells of a signal, if one stopped it.
  [[nodiscard]] static Status failure_status();

 private:
  void show(const Progress& progress);

  struct sigaction earlier_interrupt_{};
  struct sigaction earlier_termination_{};
  std::chrono::steady_clock::time_point next_;
  bool shown_ = false;
};

}  // namespace mote::cli
