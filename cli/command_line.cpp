// The one file that includes CLI11, which is slow to compile.
#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <mote/error.hpp>
#include <mote/suggestion.hpp>

#include "cli/command.hpp"

namespace mote::cli {
namespace {

[[noreturn]] void refuse(const CLI::App& app, std::string message) {
  const std::string command = app.get_parent() != nullptr ? "mote " + app.get_name() : "mote";
  throw Error(Diagnostic{.message = std::move(message), .notes = {fmt::format("see `{} --help`", command)}});
}

// Shows an option's value alone, without CLI11's marks for how often it may come.
class HelpLayout : public CLI::Formatter {
 public:
  HelpLayout() { column_width(28); }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_size() == 0 || option->get_positional() ? "" : " " + option->get_type_name();
  }
  std::string make_option_usage(const CLI::Option* option) const override { return option->get_name(true); }
};

std::string examples_text(const std::vector<std::string>& examples) {
  return fmt::format("Examples:\n  {}", fmt::join(examples, "\n  "));
}

void declare(CLI::App& root, const Command& command) {
  CLI::App& app = *root.add_subcommand(command.name, command.summary)->group("Commands");
  app.footer(examples_text(command.examples));
  for (const Option& option : command.options) {
    CLI::Option& added = *(option.value.empty() ? app.add_flag(option.names)->disable_flag_override()
                                                : app.add_option(option.names)->type_name(option.value));
    added.description(option.help);
    if (!added.get_positional()) added.take_all();
  }
}

void refuse_leftovers(const CLI::App& app) {
  std::vector<std::string> leftovers = app.remaining();
  std::erase(leftovers, "--");
  if (leftovers.empty()) return;
  const std::string& word = leftovers.front();
  std::vector<std::string> known;
  if (word.starts_with('-')) {
    for (const CLI::Option* option : app.get_options()) {
      for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    }
    const std::string name = word.substr(0, word.find('='));
    refuse(app, fmt::format("`{}` has no option `{}`{}", app.get_name(), name, suggestion(name, known)));
  }
  if (app.get_parent() != nullptr) {
    const bool is_data = word.ends_with(".json") || word.ends_with(".csv");
    refuse(app,
           fmt::format("unexpected argument `{}`{}", word, is_data ? "; each data file needs its own `--data`" : ""));
  }
  for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
  refuse(app, fmt::format("there is no command `{}`{}", word,
                          word.ends_with(".mote") ? fmt::format("; did you mean `mote run {}`?", word)
                                                  : suggestion(word, known)));
}

void take_options(const CLI::App& app, const Command& command) {
  for (const Option& option : command.options) {
    const std::string name = option.names.substr(option.names.rfind(',') + 1);
    const CLI::Option& parsed = *app.get_option(name);
    if (parsed.get_positional() && parsed.empty()) refuse(app, fmt::format("`{}` needs its {}", command.name, name));
    for (const std::string& value : parsed.results()) {
      try {
        option.take(value);
      } catch (const std::invalid_argument& fault) {
        refuse(app, fmt::format("{} {}", name, fault.what()));
      }
    }
  }
}

}  // namespace

Outcome dispatch(const std::vector<Command>& commands, std::vector<std::string> arguments) {
  CLI::App root("mote compiles a probabilistic program, checks it and samples its posterior.", "mote");
  root.formatter(std::make_shared<HelpLayout>());
  root.get_formatter()->label("SUBCOMMAND", "COMMAND");
  root.get_formatter()->label("Positionals", "Arguments");
  root.allow_extras()->require_subcommand(0, 1);
  root.set_help_flag("-h,--help", "Print this help");
  root.set_version_flag("--version", "mote " MOTE_VERSION, "Print the version");
  std::vector<std::string> examples;
  for (const Command& command : commands) {
    declare(root, command);
    examples.push_back(command.examples.front());
  }
  root.footer(examples_text(examples) +
              "\n\nExit status: 0 done, 1 an error, 2 findings, 3 a result that its own diagnostics do not trust.");

  std::ranges::reverse(arguments);
  try {
    root.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    return {root.help()};
  } catch (const CLI::CallForVersion& version) {
    return {fmt::format("{}\n", version.what())};
  } catch (const CLI::ParseError& fault) {
    std::string message = fault.what();
    if (message.ends_with(" missing")) message = message.substr(0, message.find(':')) + " needs a value";
    refuse(root.get_subcommands().empty() ? root : *root.get_subcommands().front(), message);
  }

  refuse_leftovers(root);
  if (root.get_subcommands().empty()) return {.warnings = {root.help()}, .status = Status::error};
  const CLI::App& app = *root.get_subcommands().front();
  const Command& command = *std::ranges::find(commands, app.get_name(), &Command::name);
  refuse_leftovers(app);
  take_options(app, command);
  return command.run();
}

}  // namespace mote::cli
