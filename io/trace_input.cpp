#include <mote/output.hpp>

#include "io/files.hpp"
#include "io/json_input.hpp"
#include "io/shapes.hpp"

namespace mote {

Trace read_trace(const std::filesystem::path& path, std::int64_t first_index) {
  const std::string text = io::read_file(path);
  std::set<io::Request> requests;
  const io::FileContents members = io::read_json(path.string(), text, {});
  for (const auto& member : members.unused) requests.insert({.name = member.name, .first_index = first_index});

  Trace trace;
  io::FileContents contents = io::read_json(path.string(), text, requests);
  for (auto& [request, column] : contents.columns) {
    io::settle_shape(column);
    for (std::size_t i = 0; i < column.array.size(); ++i) {
      if (column.is_missing(i)) continue;
      const std::string address = io::address(request.name, column.position(i), first_index);
      if (!trace.emplace(address, column.array.reals[i]).second) throw column.fault(i, "is given twice");
    }
  }
  return trace;
}

}  // namespace mote
