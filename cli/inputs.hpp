// What every command takes: a model, its data and given values.
#pragma once

#include <map>
#include <mote/model.hpp>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace mote::cli {

struct Inputs {
  std::string model_file;
  std::vector<std::string> data_files;
  std::map<std::string, std::string> overrides;
  Trace given;

  // MODEL, --data, --set and --given, and then a command's own options.
  std::vector<Option> options_and(const std::vector<Option>& own);

  [[nodiscard]] Model model() const { return Model::from_file(model_file); }
  [[nodiscard]] Data data() const;
};

}  // namespace mote::cli
