#include "program.hpp"

#include <array>

#include "../kernels/devices.hpp"

namespace mote::ir::testing {
namespace {

Real as_double(Value value) {
  if (value.type() == Machine::i1) return to_real(to_int(Bool(value)), Machine::f64);
  return value.type() <= Machine::i64 ? to_real(Int(value), Machine::f64) : to_double(Real(value));
}

}  // namespace

Program::Program(const Recipe& recipe, Setting setting)
    : device_(kernels::testing::cuda_wanted() && setting.width == 0 ? DeviceKind::cuda : DeviceKind::cpu, 1,
              {.width = setting.width}) {
  Module module("test");
  Builder builder(*module.module, "kernel", setting.control, setting.precision);
  const Int start = particle(builder) * Int(argument(builder, 2, Machine::i64));
  const Value input = argument(builder, 1, Machine::pointer);
  const Outputs outputs = recipe(builder, [&] { return Real(load(input, Machine::f64, start + inputs_++)); });
  for (const Value& output : outputs) {
    store(argument(builder, 0, Machine::pointer), particle(builder) * outputs.size() + outputs_++, as_double(output));
  }
  builder.finish();
  kernel_ = device_.compile(std::move(module));
}

Table Program::run(const std::vector<double>& input, std::size_t particles) {
  if (particles == 0) particles = input.size() / inputs_;
  const std::size_t padded = kernels::Device::padded(static_cast<std::int64_t>(particles));
  std::vector<double> rows;
  rows.reserve(padded * inputs_ + input.size());
  while (rows.size() < padded * inputs_) rows.insert(rows.end(), input.begin(), input.end());
  const kernels::Array<double> in(device_, rows);
  const kernels::Array<double> out(device_, static_cast<std::int64_t>(padded * outputs_));
  kernels::Queue(device_).launch(
      kernel_, static_cast<std::int64_t>(particles),
      std::array{kernels::word(out.data()), kernels::word(in.data()), kernels::word(inputs_)});
  return {outputs_, out.read(0, static_cast<std::int64_t>(particles * outputs_))};
}

}  // namespace mote::ir::testing
