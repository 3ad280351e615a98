// What a person at a terminal has of a run while it goes on: a line of progress, and Ctrl-C.
#pragma once

#include <chrono>
#include <csignal>
#include <mote/options.hpp>

namespace mote::cli {

// While it lives, a first Ctrl-C stops the run with an Error, and a second ends the process. If standard error is a
// terminal, it shows the run's progress there, and clears the line again.
class Terminal {
 public:
  explicit Terminal(RunOptions& options);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  [[nodiscard]] static bool interrupted();

 private:
  void show(const Progress& progress);

  struct sigaction earlier_{};
  std::chrono::steady_clock::time_point next_;
  bool shown_ = false;
};

}  // namespace mote::cli
