// Random nests of branches, loops, arrays and math give the same bits everywhere. The reference is compiled with
// ordinary branches at width 1, so it shares neither predicates nor vectors with the code under test.
#include <random>

#include "devices.hpp"
#include "ir/math.hpp"

namespace mote::kernels::testing {
namespace {

using ir::Bool;
using ir::Builder;
using ir::Int;
using ir::Machine;
using ir::Real;
using ir::Var;

class Writer {
 public:
  Writer(Builder& builder, unsigned seed)
      : builder_(builder),
        random_(seed),
        view_(ir::new_view(ir::argument(builder, 1, Machine::pointer), Machine::f64, 8)),
        array_(builder, builder.real_type(), pick(2) == 0 ? 8 : 300, true),
        flag_((ir::particle(builder) & 2) == 0),
        integers_{Var(ir::particle(builder)), Var<Int>(builder, 3)},
        reals_{Var(to_real(ir::particle(builder)) * 0.1 - 3), Var<Real>(builder, 0.5)} {}

  Int program() {
    block(3);
    Int digest = to_int(*flag_) + *integers_[0] * 3 + *integers_[1] * 5;
    for (const Real x : {*reals_[0], *reals_[1], Real(array_.get(*integers_[0] & 7))}) {
      digest = digest * 31 + select(is_nan(x), 0, bits_of(to_double(x)));
    }
    return digest;
  }

 private:
  int pick(int choices) { return static_cast<int>(random_() % choices); }

  Int integer(int depth) {
    if (depth == 0) return !counters_.empty() && pick(2) == 0 ? counters_.back() : *integers_[pick(2)];
    const Int a = integer(depth - 1);
    switch (pick(5)) {
      case 0: return a * (pick(9) - 4) + 1;
      case 1: return a + integer(depth - 1);
      case 2: return quotient(a, integer(depth - 1));
      case 3: return a ^ to_int(real(depth - 1));
      default: return a + to_int(test(depth - 1));
    }
  }

  Real real(int depth) {
    if (depth == 0)
      return pick(2) == 0 ? *reals_[pick(2)] : to_working(Real(ir::get(view_, Machine::f64, integer(0) & 7)));
    const Real a = real(depth - 1);
    switch (pick(7)) {
      case 0: return a * real(depth - 1);
      case 1: return a / real(depth - 1);
      case 2: return a + Real(array_.get(integer(depth - 1) & 7));
      case 3: return log(abs(a));
      case 4: return exp(-abs(a));
      case 5: return floor(a) + to_real(integer(depth - 1));
      default: return select(test(depth - 1), a, -a);
    }
  }

  Bool test(int depth) {
    switch (pick(4)) {
      case 0: return (integer(depth) & 3) != 0;
      case 1: return real(depth) < 0.7;
      case 2: return *flag_ ^ (integer(depth) > 20);
      default: return *flag_;
    }
  }

  void block(int depth) {
    for (int i = 0; i < 3; ++i) statement(depth);
  }

  void statement(int depth) {
    const auto body = [&] { block(depth - 1); };
    const auto counted = [&](Int i) {
      counters_.push_back(i);
      body();
      counters_.pop_back();
    };
    switch (pick(depth > 0 ? 9 : 4)) {
      case 0: return integers_[pick(2)].set(integer(2));
      case 1: return reals_[pick(2)].set(real(2));
      case 2: return flag_.set(test(1));
      case 3: return array_.set(integer(1) & 7, real(1));
      case 4: return builder_.when(test(1), body, body);
      case 5: return builder_.masked(test(1), body);
      case 6: return builder_.for_range(1, 4, counted);
      case 7: return builder_.for_range(0, integer(1) & 3, counted);
      default: {
        const Var<Int> left(builder_, 3);
        builder_.repeat_while([&] { return *left > 0 && test(1); },
                              [&] {
                                left.set(*left - 1);
                                body();
                              });
      }
    }
  }

  Builder& builder_;
  std::mt19937 random_;
  ir::Value view_;
  ir::Buffer array_;
  Var<Bool> flag_;
  std::array<Var<Int>, 2> integers_;
  std::array<Var<Real>, 2> reals_;
  std::vector<Int> counters_;
};

std::vector<std::int64_t> digests(Device& device, unsigned seed, ir::Control control) {
  constexpr std::int64_t count = 100;
  ir::Module module("random");
  Builder builder(*module.module, "kernel", control, seed % 3 == 0 ? Precision::f32 : Precision::f64);
  ir::store(ir::argument(builder, 0, Machine::pointer), ir::particle(builder), Writer(builder, seed).program());
  builder.finish();
  const Array<std::int64_t> out(device, count);
  const Array<double> data(device, std::vector{0.3, -2.0, 0.0, 5.5, 1e-3, 40.0, -0.7, 1.0});
  Queue(device).launch(device.compile(std::move(module)), count, std::array{word(out.data()), word(data.data())});
  return out.read();
}

class RandomPrograms : public OnDevice {};
INSTANTIATE_TEST_SUITE_P(Devices, RandomPrograms, ::testing::ValuesIn(devices_and_widths()),
                         ::testing::PrintToStringParamName());

TEST_P(RandomPrograms, AgreeWithBranchingScalarCode) {
  Device scalar(DeviceKind::cpu, 1, {.width = 1});
  for (unsigned seed = 0; seed < 10; ++seed) {
    ASSERT_EQ(digests(device, seed, ir::Control::predicated), digests(scalar, seed, ir::Control::branching))
        << "seed " << seed;
  }
}

}  // namespace
}  // namespace mote::kernels::testing
