// A command as plain data: its options, its help and what it does. A new one is a file that makes a
// Command, and a line in main.cpp.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace mote::cli {

enum class Status : std::uint8_t {
  done = 0,
  error = 1,
  findings = 2,
  unreliable = 3,
  interrupted = 130,
  terminated = 143
};

struct Option {
  // Such as "-n,--particles". Without a dash it names an operand, which is required.
  std::string names;
  // What the help calls the value. A flag has none.
  std::string value;
  std::string help;
  // Called for each use, in order, so a later value replaces an earlier one unless this collects them.
  // Throws std::invalid_argument with words that go on from the option's name, such as "must be a number".
  std::function<void(const std::string&)> take;
};

struct Outcome {
  // For standard output.
  std::string text;
  // For standard error, after the text, so that a long table does not scroll them away.
  std::vector<std::string> warnings;
  Status status = Status::done;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Option> options;
  // Owns the settings that the options write to.
  std::function<Outcome()> run;
};

Command run_command();
Command check_command();
Command graph_command();
Command query_command();
Command density_command();
Command emit_command();

// Runs the command that `arguments` name, or gives the help or the version. Throws Error for a usage error.
Outcome dispatch(const std::vector<Command>& commands, std::vector<std::string> arguments);

}  // namespace mote::cli
