#include <fmt/format.h>

#include <algorithm>
#include <mote/result.hpp>

#include "diagnostics/wording.hpp"

namespace mote {

const Summary& Result::summary(std::string_view name) const {
  const auto found = std::ranges::find(variables, name, &Summary::name);
  if (found != variables.end()) return *found;

  std::vector<std::string> names;
  for (const Summary& variable : variables) {
    if (variable.name.starts_with(name) && variable.name[name.size()] == '[') {
      throw Error(fmt::format("`{}` is reported by element, such as `{}`", name, variable.name));
    }
    names.push_back(variable.name);
  }
  throw Error(fmt::format("the result has no variable `{}`{}", name, suggestion(name, names)));
}

}  // namespace mote
