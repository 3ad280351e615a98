#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <mote/error.hpp>

#include "cli/command.hpp"
#include "cli/terminal.hpp"

namespace mote::cli {
namespace {

Outcome failure(std::string message) {
  return {.warnings = {std::move(message)}, .status = Terminal::failure_status()};
}

Outcome outcome_of(std::vector<std::string> arguments) {
  try {
    return dispatch(
        {run_command(), check_command(), graph_command(), query_command(), density_command(), emit_command()},
        std::move(arguments));
  } catch (const Error& error) {
    return failure(error.what());
  } catch (const std::bad_alloc&) {
    return failure("error: out of memory");
  } catch (const std::exception& error) {
    return failure(std::string("error: ") + error.what());
  }
}

Status print(Outcome outcome) {
  if (std::fwrite(outcome.text.data(), 1, outcome.text.size(), stdout) != outcome.text.size() ||
      std::fflush(stdout) != 0) {
    outcome = failure(std::string("error: cannot write to standard output: ") + std::strerror(errno));
  }
  for (const std::string& warning : outcome.warnings) std::fputs((warning + '\n').c_str(), stderr);
  return outcome.status;
}

}  // namespace
}  // namespace mote::cli

int main(int count, char** words) {
  // A file that outgrows `ulimit -f` is then an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  return static_cast<int>(mote::cli::print(mote::cli::outcome_of({words + 1, words + count})));
}
