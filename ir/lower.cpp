#include "ir/lower.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/flatten.hpp"
#include "ir/lowering/interpreter.hpp"
#include "ir/region.hpp"

namespace mote::ir {
namespace {

constexpr int most_passes = 64;

void require_given_used(const Program& program, const LowerOptions& options, const std::set<std::string>& used) {
  for (const auto& [address, value] : options.given) {
    if (options.keep_draws || used.contains(address)) continue;
    for (const Site& site : program.sites) {
      if (site.operation == Operation::observe && !site.given && site.address &&
          site.address->match(address, program.dataset.get())) {
        throw Error(site.position.span,
                    fmt::format("`{}` is given, but is observed here with a value of its own", address));
      }
    }
    throw unknown_address(program, address);
  }
}

}  // namespace

Program lower_to_cfg(const ast::File& file, const LowerOptions& options) {
  const Routines routines(file);
  LoopLayouts layouts;
  for (int pass = 0; pass < most_passes; ++pass) {
    Program program{.precision = options.precision,
                    .language = file.language,
                    .declarations = file.data,
                    .dataset = options.dataset,
                    .warnings = file.warnings};
    layouts.grown.reset();
    std::set<std::string> given_used;
    const auto emit = [&](const Routine& entry, bool in_guide) {
      Context context(program, options, in_guide);
      Interpreter(context, routines, layouts).run(entry, in_guide ? "guide" : "model");
      if (!in_guide) given_used = context.given_used;
      return &context.builder.close();
    };
    program.model = emit(routines.model, false);
    if (routines.guide) program.guide = emit(*routines.guide, true);
    if (!layouts.grown) {
      require_given_used(program, options, given_used);
      program.has_evidence =
          file.has_evidence && !options.rejects && std::ranges::none_of(program.sites, [](const Site& site) {
            return site.operation == Operation::draw && site.law.family->improper;
          });
      return program;
    }
  }
  const auto [span, variable] = layouts.grown.value_or(std::pair<Span, std::string>());
  throw Error(span,
              fmt::format("`{}` grows with every iteration of this loop, as a function that calls its former self does",
                          variable));
}

Program lower(const ast::File& file, const LowerOptions& options) {
  Program program = lower_to_cfg(file, options);
  for (llvm::Function** function : {&program.model, &program.guide}) {
    if (*function == nullptr) continue;
    promote_cells(**function);
    *function = &flatten(**function, options.precision);
    verify_flattened(**function);
  }
  return program;
}

}  // namespace mote::ir
