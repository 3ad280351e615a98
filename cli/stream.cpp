#include "cli/stream.hpp"

#include <fmt/format.h>

#include <iostream>

namespace mote::cli {

Outcome follow_stream(Filter& filter, bool tells_seed) {
  if (tells_seed) std::cerr << "seed " << filter.seed() << '\n';
  bool failed = false;
  bool doubted = false;
  std::int64_t number = 0;
  for (std::string line; std::cout && std::getline(std::cin, line);) {
    try {
      const bool was_reliable = filter.last_step().reliable;
      const auto step = filter.step_from_text(line, fmt::format("<stdin>:{}", ++number));
      if (!step) continue;
      std::cout << to_json(*step, filter.log_evidence_se(), filter.summaries()) << std::flush;
      doubted = doubted || !step->reliable;
      for (const Diagnostic& warning : was_reliable ? filter.warnings() : std::vector<Diagnostic>())
        std::cerr << warning.render() << '\n';
    } catch (const Error& error) {
      failed = true;
      std::cout << to_json(error) << std::flush;
      std::cerr << error.what() << '\n';
    }
  }
  if (!std::cout) throw Error("cannot write to standard output");
  if (failed) return {.status = Status::error};
  return {.status = doubted ? Status::unreliable : Status::done};
}

}  // namespace mote::cli
