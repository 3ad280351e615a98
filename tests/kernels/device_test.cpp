// Launches, memory and threads.
#include <gmock/gmock.h>

#include <atomic>
#include <mote/error.hpp>
#include <numeric>

#include "devices.hpp"

namespace mote::kernels::testing {
namespace {

using ir::Builder;
using ir::Int;
using ir::Machine;
using ir::Real;
using ir::Value;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

class Launches : public OnDevice {};
INSTANTIATE_TEST_SUITE_P(Devices, Launches, ::testing::ValuesIn(devices_and_widths()),
                         ::testing::PrintToStringParamName());

Value multiply_add(Builder& /*builder*/, Int place, Value in) {
  const Real x(ir::load(in, Machine::f64, place));
  return x * x + 0.1;
}

TEST_P(Launches, ReadEveryKindOfWordAndStopAtThePadding) {
  const Kernel kernel = device.compile(module_of([](Builder& builder) {
    const Int place = ir::particle(builder);
    const Real value =
        Real(ir::argument(builder, 2, Machine::f64)) * to_real(place + Int(ir::argument(builder, 1, Machine::i64)));
    ir::store(ir::argument(builder, 0, Machine::pointer), place, value);
  }));
  for (const Spread spread : {Spread::caller, Spread::all_threads}) {
    Queue queue(device, spread);
    for (const std::int64_t count : {0, 1, 63, 65, 2'000'001}) {
      const Array<double> out(device, Device::padded(count) + 64);
      queue.launch(kernel, count, std::array{word(out.data()), word(-7), word(0.5)});
      queue.wait();
      const std::vector<double> values = out.read();
      for (std::int64_t i = 0; i < count; ++i) ASSERT_EQ(values[i], 0.5 * static_cast<double>(i - 7)) << i;
      EXPECT_THAT(out.read(Device::padded(count), 64), Each(0));
    }
  }
}

TEST_P(Launches, RoundEachOperation) {
  std::vector<double> input(100);
  std::iota(input.begin(), input.end(), 1.0 / 3);
  const auto values = run<double>(100, multiply_add, input);
  for (int i = 0; i < 100; ++i) {
    const volatile double square = input[i] * input[i];
    EXPECT_EQ(values[i], square + 0.1);
  }
}

TEST_P(Launches, StoreOnlyInLanesThatAreOn) {
  const Array<std::int64_t> scattered(device, 256);
  const Array<std::uint8_t> flags(device, 128);
  const Kernel kernel = device.compile(module_of([](Builder& builder) {
    const Int place = ir::particle(builder);
    builder.when((place & 3) == 1, [&] {
      ir::store(ir::argument(builder, 0, Machine::pointer), place * 2, place);
      ir::store(ir::argument(builder, 1, Machine::pointer), place, place > 64);
    });
  }));
  Queue queue(device);
  queue.launch(kernel, 128, std::array{word(scattered.data()), word(flags.data())});
  const auto numbers = scattered.read();
  const auto bytes = flags.read();
  for (int i = 0; i < 256; ++i) EXPECT_EQ(numbers[i], i % 8 == 2 ? i / 2 : 0);
  for (int i = 0; i < 128; ++i) EXPECT_EQ(bytes[i], i % 4 == 1 && i > 64);
}

TEST_P(Launches, SaturateWhenTheyConvertToIntegers) {
  constexpr auto most = std::numeric_limits<std::int64_t>::max();
  constexpr auto least = std::numeric_limits<std::int64_t>::min();
  const std::vector<double> input{0.9,    -0.9,    -1.5,  0x1p32,       -0x1p32 - 0x1p9, 0x1p62,
                                  0x1p63, -0x1p63, -1e30, ir::infinity, -ir::infinity,   ir::not_a_number};
  for (const Machine type : {Machine::f64, Machine::f32}) {
    const auto convert = [&](Builder&, Int place, Value in) {
      return to_int(to_real(Real(ir::load(in, Machine::f64, place)), type));
    };
    EXPECT_THAT(run<std::int64_t>(12, convert, input),
                ElementsAre(0, 0, -1, 1LL << 32, -(1LL << 32) - 512, 1LL << 62, most, least, least, most, least, 0));
  }
}

TEST_P(Launches, RoundIntegersToTheNearestDouble) {
  std::vector<std::int64_t> input{0, -1, std::numeric_limits<std::int64_t>::min(),
                                  std::numeric_limits<std::int64_t>::max()};
  for (std::uint64_t i = 1; i < 200; ++i)
    input.push_back(static_cast<std::int64_t>(i * 0x9e3779b97f4a7c15) >> (i % 40));
  const auto values = run<double>(
      std::ssize(input), [](Builder&, Int place, Value in) { return to_real(Int(ir::load(in, Machine::i64, place))); },
      input);
  for (std::size_t i = 0; i < input.size(); ++i) EXPECT_EQ(values[i], static_cast<double>(input[i]));
}

TEST_P(Launches, DivideIntegersOfAnySizeExactly) {
  std::vector<std::int64_t> input;
  for (const int bits : {5, 30, 52, 53, 62}) {
    for (std::int64_t i = 0; i < 64; ++i)
      input.push_back((i % 2 == 0 ? 1 : -1) * ((std::int64_t{1} << bits) - 1 - i / 2));
  }
  const auto divide = [](Builder&, Int place, Value in) {
    const Int x(ir::load(in, Machine::i64, place));
    const Int divisor = ((place & 15) - 8) | 1;
    return quotient(x, divisor) + (x - quotient(x, 7) * 7);
  };
  const auto values = run<std::int64_t>(std::ssize(input), divide, input);
  for (int i = 0; i < std::ssize(input); ++i) EXPECT_EQ(values[i], input[i] / ((i % 16 - 8) | 1) + input[i] % 7) << i;
}

TEST_P(Launches, ComputeInSinglePrecision) {
  const auto halvings = [](Builder& builder, Int place, Value) {
    const ir::Var<Real> x(to_real(place));
    builder.repeat_while([&] { return *x > 1; }, [&] { x.set(*x / 3 + 0.25); });
    return *x;
  };
  const auto values = run<float>(100, halvings, {}, Precision::f32);
  for (int i = 0; i < 100; ++i) {
    auto x = static_cast<float>(i);
    while (x > 1) x = x / 3 + 0.25F;
    EXPECT_EQ(values[i], x);
  }
}

TEST(Callbacks, RunOnceForEachParticleThatReachesThem) {
  using Heard = std::vector<double>;
  Heard heard;
  const auto listen = +[](void* context, const double* values, std::int64_t count) {
    static_cast<Heard*>(context)->insert(static_cast<Heard*>(context)->end(), values, values + count);
  };
  Device device;
  const Kernel kernel = device.compile(module_of([](Builder& builder) {
    const Int place = ir::particle(builder);
    builder.when(place > 2, [&] {
      builder.call(ir::Operation::callback, Machine::none,
                   {builder.id(2), ir::argument(builder, 0, Machine::pointer),
                    ir::argument(builder, 1, Machine::pointer), to_real(place), builder.real(0.5)});
    });
  }));
  Queue(device).launch(kernel, 5, std::array{std::bit_cast<Word>(listen), word(&heard)});
  EXPECT_THAT(heard, ElementsAre(3, 0.5, 4, 0.5));
}

TEST(Threads, EachRunOnceAndPassOnTheirException) {
  Device device(DeviceKind::cpu, 5);
  for (const int workers : {9, 2, 5}) {
    std::array<std::atomic<int>, 5> calls{};
    device.share(workers, [&](int worker) { ++calls.at(worker); });
    for (int i = 0; i < 5; ++i) EXPECT_EQ(calls[i], i < workers);
  }
  const auto fail = [](int worker) {
    if (worker == 3) throw Error("from a thread");
  };
  EXPECT_THAT([&] { device.share(5, fail); }, ThrowsMessage<Error>(HasSubstr("from a thread")));
  EXPECT_THAT([] { Device(DeviceKind::cpu, -1); }, ThrowsMessage<Error>(HasSubstr("number of threads")));
}

TEST(Memory, RefusesACopyPastItsEnd) {
  Device device;
  const Array<double> array(device, 64);
  EXPECT_THROW((void)array.read(60, 5), std::out_of_range);
}

TEST(Cuda, OpensOrIsAnErrorButNeverFallsBack) {
  if (cuda_available()) {
    Device device(DeviceKind::cuda);
    EXPECT_NE(Queue(device).stream(), nullptr);
  } else {
    EXPECT_THAT([] { Device{DeviceKind::cuda}; }, ThrowsMessage<Error>(HasSubstr("cannot use the cuda device")));
  }
}

TEST(Text, PtxHasAnEntryAndRoundsEachOperation) {
  const std::string ptx = ptx_text(module_of(multiply_add));
  EXPECT_THAT(ptx, HasSubstr(".entry kernel("));
  EXPECT_THAT(ptx, HasSubstr("mul.rn.f64"));
  EXPECT_THAT(ptx, HasSubstr("st.global.f64"));
  EXPECT_THAT(ptx, Not(HasSubstr("fma")));
}

#ifdef __x86_64__
TEST(Text, AssemblyUsesTheWidestVectorsAndNoGather) {
  EXPECT_THAT(assembly_text(module_of(multiply_add), {.processor = "x86-64-v3"}), HasSubstr("%ymm"));
  const std::string text = assembly_text(module_of(multiply_add), {.processor = "x86-64-v4"});
  EXPECT_THAT(text, HasSubstr("%zmm"));
  EXPECT_THAT(text, Not(HasSubstr("gather")));
  EXPECT_THAT(text, Not(HasSubstr("scatter")));
}
#endif

}  // namespace
}  // namespace mote::kernels::testing
