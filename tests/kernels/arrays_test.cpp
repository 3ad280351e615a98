// Arrays in registers, on the stack and in the workspace, and views of device memory.
#include <gmock/gmock.h>

#include <mote/error.hpp>

#include "devices.hpp"

namespace mote::kernels::testing {
namespace {

using ir::Bool;
using ir::Buffer;
using ir::Builder;
using ir::Int;
using ir::Machine;
using ir::Real;
using ir::Value;
using ir::Var;

class Arrays : public OnDevice {};
INSTANTIATE_TEST_SUITE_P(Devices, Arrays, ::testing::ValuesIn(devices_and_widths()),
                         ::testing::PrintToStringParamName());

TEST_P(Arrays, KeepEachParticlesElementsApart) {
  for (const std::int64_t size : {4, 16, 4096}) {
    const auto histogram = [&](Builder& builder, Int place, Value) {
      const Buffer counts(builder, Machine::i64, size, true);
      const Buffer odd(builder, Machine::i1, size, true);
      builder.for_range(0, place & 31, [&](Int i) {
        const Int bin = (i * place) & (size - 1);
        counts.set(bin, Int(counts.get(bin)) + i);
        builder.when((i & 1) == 1, [&] { odd.set(bin, !Bool(odd.get(bin))); });
      });
      const Var<Int> total(builder, 0);
      builder.for_elements(size, [&](Int i) { total.set(*total * 3 + Int(counts.get(i)) + to_int(Bool(odd.get(i)))); });
      return *total;
    };
    const auto totals = run<std::uint64_t>(300, histogram);
    for (std::int64_t place = 0; place < 300; ++place) {
      std::vector<std::uint64_t> counts(size);
      std::vector<std::uint64_t> odd(size);
      for (std::int64_t i = 0; i < place % 32; ++i) {
        counts[i * place % size] += i;
        odd[i * place % size] ^= i % 2;
      }
      std::uint64_t total = 0;
      for (std::int64_t i = 0; i < size; ++i) total = total * 3 + counts[i] + odd[i];
      ASSERT_EQ(totals[place], total) << "size " << size << ", particle " << place;
    }
  }
}

TEST_P(Arrays, WithConstantIndicesCarryValuesRoundALoop) {
  const auto fibonacci = [](Builder& builder, Int place, Value) {
    const Buffer pair(builder, Machine::i64, 2, true);
    pair.set(1, builder.integer(1));
    builder.for_range(0, place, [&](Int) {
      const Int sum = Int(pair.get(0)) + Int(pair.get(1));
      pair.set(0, pair.get(1));
      pair.set(1, sum);
    });
    return pair.get(0);
  };
  EXPECT_THAT(run<std::int64_t>(8, fibonacci), ::testing::ElementsAre(0, 1, 1, 2, 3, 5, 8, 13));
}

TEST_P(Arrays, ThatAllParticlesShareAreReadAtAnyIndex) {
  for (const std::int64_t size : {20, 5000}) {
    const auto square = [&](Builder& builder, Int place, Value) {
      const Buffer squares(builder, Machine::f64, size);
      builder.for_range(0, size, [&](Int i) { squares.set(i, to_real(i * i)); });
      return squares.get(place);
    };
    const auto values = run<double>(20, square);
    for (int i = 0; i < 20; ++i) EXPECT_EQ(values[i], i * i);
  }
}

TEST_P(Arrays, AndViewsKeepEveryIndexInRange) {
  const auto wild = [](Builder& builder, Int place, Value in) {
    const Int index = (place - 2) * (std::int64_t{1} << 40);
    const Buffer own(builder, Machine::f64, 1, true);
    own.set(index, ir::get(ir::new_view(in, Machine::f64, 2), Machine::f64, index));
    return Real(own.get(-index)) + 0 * Real(ir::get(ir::new_view(in, Machine::f64, 0), Machine::f64, index));
  };
  EXPECT_THAT(run<double>(5, wild, {7, 7, 1, 1}), ::testing::Each(7));
}

TEST_P(Arrays, AndViewsMadeInABranchAreReadAfterIt) {
  const auto later = [](Builder& builder, Int place, Value) {
    const ir::Cell handle(builder, Machine::pointer);
    builder.when(place > 97,
                 [&] { handle.store(ir::new_view(ir::argument(builder, 1, Machine::pointer), Machine::f64, 2)); });
    return select(place > 97, Real(ir::get(handle.load(), Machine::f64, place - 98)), Real(-1));
  };
  const auto values = run<double>(100, later, {3, 4});
  for (int i = 0; i < 100; ++i) EXPECT_EQ(values[i], i > 97 ? i - 95 : -1);
}

TEST_P(Arrays, PastTheLimitAreRefused) {
  const auto huge = [](Builder& builder, Int place, Value) {
    return Buffer(builder, Machine::f64, std::int64_t{1} << 61, true).get(place);
  };
  EXPECT_THAT([&] { run<double>(1, huge); }, ::testing::ThrowsMessage<Error>(::testing::HasSubstr("64 MiB")));
}

}  // namespace
}  // namespace mote::kernels::testing
