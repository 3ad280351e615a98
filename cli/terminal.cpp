#include "cli/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

namespace mote::cli {
namespace {

using Clock = std::chrono::steady_clock;

// A quick run shows nothing.
constexpr std::chrono::milliseconds first_delay{500};
constexpr std::chrono::milliseconds interval{100};
constexpr const char* clear_line = "\r\033[K";

// A signal handler can reach nothing but a global.
std::atomic<bool> stop_asked = false;         // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
std::atomic<Status> failure = Status::error;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

void ask_to_stop(int signal) {
  failure = signal == SIGTERM ? Status::terminated : Status::interrupted;
  stop_asked = true;
}

// A shell starts a background job with some signals ignored, and they stay so.
void stop_on(int signal, const struct sigaction& earlier, unsigned flags) {
  struct sigaction action{};
  action.sa_handler = ask_to_stop;
  action.sa_flags = static_cast<int>(flags | SA_RESTART);
  if (earlier.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
}

}  // namespace

Terminal::Terminal(RunOptions& options, bool writes_files) : next_(Clock::now() + first_delay) {
  options.stop = &stop_asked;
  if (isatty(STDERR_FILENO) != 0) options.progress = [this](const Progress& progress) { show(progress); };
  options.log = [this](const std::string& line) {
    std::fputs(fmt::format("{}note: {}\n", shown_ ? clear_line : "", line).c_str(), stderr);
  };
  sigaction(SIGINT, nullptr, &earlier_interrupt_);
  sigaction(SIGTERM, nullptr, &earlier_termination_);
  stop_on(SIGINT, earlier_interrupt_, SA_RESETHAND);
  // `timeout` and schedulers may send SIGTERM twice, to the process and to its group.
  if (writes_files) stop_on(SIGTERM, earlier_termination_, 0);
}

Terminal::~Terminal() {
  sigaction(SIGINT, &earlier_interrupt_, nullptr);
  sigaction(SIGTERM, &earlier_termination_, nullptr);
  if (shown_) std::fputs(clear_line, stderr);
}

Status Terminal::failure_status() { return failure; }

void Terminal::show(const Progress& progress) {
  if (Clock::now() < next_) return;
  next_ = Clock::now() + interval;
  shown_ = true;
  std::fputs(fmt::format("{}{}: {:.0f}%", clear_line, progress.stage, 100 * progress.fraction).c_str(), stderr);
}

}  // namespace mote::cli
