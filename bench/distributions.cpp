// Every sampler and log density on one thread, beside Boost and the standard library. Each value has parameters of
// its own. The counters are nanoseconds for a value, and `ratio` is the faster peer's time over mote's.
#include <benchmark/benchmark.h>

#include <chrono>

#include "distributions/contest.hpp"
#include "ir/distribution.hpp"
#include "kernels/device.hpp"

namespace mote::bench {
namespace {

using ir::Int;
using ir::Machine;
using ir::Real;
using Reader = std::function<Real()>;

// A particle seeds its stream once, and then makes several draws.
std::int64_t sites_of(bool draws) { return draws ? 4 : 1; }

// For a small whole number this is quicker than a conversion, which a model would not need.
Int whole(Real x) { return bits_of(x + 0x1.8p52) - std::bit_cast<std::int64_t>(0x1.8p52); }

ir::Vector read_vector(ir::Builder& builder, int size, const Reader& read) {
  const ir::Buffer buffer(builder, builder.real_type(), size);
  for (int i = 0; i < size; ++i) buffer.set(i, to_working(read()));
  return buffer.vector();
}

// The laws that are built from others are built on Normal.
ir::Law read_law(ir::Builder& builder, std::string_view name, const Reader& read) {
  using Kind = ir::Parameter::Kind;
  ir::Law law{ir::find_distribution(name)};
  const auto argument = [&](Kind kind) -> ir::Argument {
    switch (kind) {
      case Kind::integer: return whole(read());
      case Kind::vector: return read_vector(builder, length, read);
      case Kind::factor:
      case Kind::covariance: return ir::Vector{read_vector(builder, length * length, read).handle, 0, length};
      case Kind::law: return std::vector{read_law(builder, "Normal", read)};
      case Kind::components:
        return std::vector<ir::Law>{{ir::find_distribution("Normal"),
                                     {read_vector(builder, length, read), read_vector(builder, length, read)}}};
      default: return to_working(read());
    }
  };
  for (const ir::Parameter& parameter : law.family->parameters) law.arguments.push_back(argument(parameter.kind));
  return law;
}

// A kernel over the columns of word 0, which hold the parameters and then the outcome, and last the log density.
kernels::Kernel compile(kernels::Device& device, const Contest& contest, bool draws, Precision precision) {
  ir::Module module("bench");
  ir::Builder builder(*module.module, "kernel", ir::Control::predicated, precision);
  const ir::Value columns = argument(builder, 0, Machine::pointer);
  ir::Random random(Int(argument(builder, 1, Machine::i64)), particle(builder), 0);
  const std::int64_t sites = sites_of(draws);
  builder.for_range(0, sites, [&](Int site) {
    std::int64_t column = 0;
    const auto next = [&] { return particle(builder) + (site * (values / sites) + values * column++); };
    const Reader read = [&] { return Real(load(columns, Machine::f64, next())); };
    const ir::Law law = read_law(builder, contest.family(), read);
    const bool vector = domain_of(law) >= ir::Domain::real_vector;
    if (draws) {
      const ir::Point x = draw(law, random);
      for (int i = 0; i < (vector ? length : 1); ++i) {
        store(columns, next(), vector ? to_double(ir::Vector(x)[i]) : x.wide());
      }
      return;
    }
    const auto scalar = [&] {
      return domain_of(law) == ir::Domain::integer ? ir::Outcome(whole(read())) : to_working(read());
    };
    const Real score = log_density(law, vector ? read_vector(builder, length, read) : scalar());
    store(columns, score_column * values + particle(builder) + site * (values / sites), to_double(score));
  });
  builder.finish();
  return device.compile(std::move(module));
}

// The least time is the one that other work on the machine disturbed least.
void note_time(double& least, const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  benchmark::ClobberMemory();
  const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
  least = std::min(least, taken.count() / values);
}

// Peers must give the same scores, and draws of the same law: their mean log densities must agree.
bool agree(std::span<const double> ours, std::span<const double> theirs, bool draws) {
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    sum += ours[i] - theirs[i];
    squares += (ours[i] - theirs[i]) * (ours[i] - theirs[i]);
  }
  return draws ? std::abs(sum) <= 5 * std::sqrt(squares) : squares < 1e-12 * values;
}

void race(benchmark::State& state, const Contest& contest, bool draws) {
  kernels::Device device(DeviceKind::cpu, 1);
  kernels::Queue queue(device);
  Engine engine;
  kernels::Array<double> memory(device, contest.parameters(engine));
  double* columns = memory.data();
  std::uint64_t seed = 0;
  const auto launch = [&](const kernels::Kernel& kernel, bool sampling) {
    queue.launch(kernel, values / sites_of(sampling), std::array{kernels::word(columns), ++seed});
  };
  const kernels::Kernel sampler = compile(device, contest, true, Precision::f64);
  const kernels::Kernel scorer = compile(device, contest, false, Precision::f64);
  const kernels::Kernel narrow = compile(device, contest, draws, Precision::f32);
  const auto scores = [&] { return memory.read(score_column * values, values); };
  launch(sampler, true);
  launch(scorer, false);
  const std::vector<double> ours = scores();

  std::map<std::string, std::function<void()>> runners;
  for (const auto& [name, peer] : draws ? contest.samplers : contest.densities) {
    runners[name] = [&, run = peer] { run(columns, engine); };
    runners[name]();
    if (draws) launch(scorer, false);
    if (!agree(ours, scores(), draws)) return state.SkipWithError(("the answers differ from " + name + "'s").c_str());
  }
  runners["mote"] = [&] { launch(draws ? sampler : scorer, draws); };
  runners["mote_f32"] = [&] { launch(narrow, draws); };
  std::map<std::string, double> times;
  for ([[maybe_unused]] auto iteration : state) {
    for (const auto& [name, run] : runners) note_time(times.try_emplace(name, ir::infinity).first->second, run);
  }
  double fastest_peer = ir::infinity;
  for (const auto& [name, time] : times) {
    state.counters[name] = time;
    if (!name.starts_with("mote")) fastest_peer = std::min(fastest_peer, time);
  }
  state.counters["ratio"] = fastest_peer / times["mote"];
}

[[maybe_unused]] const bool registered = [] {
  for (const bool draws : {true, false}) {
    for (const Contest& contest : contests()) {
      benchmark::RegisterBenchmark(((draws ? "draw/" : "density/") + contest.name).c_str(), race, contest, draws)
          ->Iterations(200)
          ->Unit(benchmark::kMicrosecond);
    }
  }
  return true;
}();

}  // namespace
}  // namespace mote::bench
