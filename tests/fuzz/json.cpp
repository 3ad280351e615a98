#include <mote/output.hpp>

#include "fuzz/declarations.hpp"

// An object is a file of data or a trace, and anything else the text of a `--set`.
void mote::fuzz::read(const std::string& input) {
  if (!input.starts_with('{')) return bind_to_each(Data().set("y", input).set("k", input));
  bind_to_each(Data().add_text(input, "data.json"));
  attempt([&] { read_trace(file_with(input)); });
}
