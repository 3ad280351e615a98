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
std::atomic<bool> stop_asked = false;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

void ask_to_stop(int /*signal*/) { stop_asked = true; }

}  // namespace

Terminal::Terminal(RunOptions& options) : next_(Clock::now() + first_delay) {
  options.stop = &stop_asked;
  if (isatty(STDERR_FILENO) != 0) options.progress = [this](const Progress& progress) { show(progress); };
  struct sigaction action{};
  action.sa_handler = ask_to_stop;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, nullptr, &earlier_);
  // A shell starts a background job with the signal ignored.
  if (earlier_.sa_handler != SIG_IGN) sigaction(SIGINT, &action, nullptr);
}

Terminal::~Terminal() {
  sigaction(SIGINT, &earlier_, nullptr);
  if (shown_) std::fputs(clear_line, stderr);
}

bool Terminal::interrupted() { return stop_asked; }

void Terminal::show(const Progress& progress) {
  if (Clock::now() < next_) return;
  next_ = Clock::now() + interval;
  shown_ = true;
  std::fputs(fmt::format("{}{}: {:.0f}%", clear_line, progress.stage, 100 * progress.fraction).c_str(), stderr);
}

}  // namespace mote::cli
