// The devices that a test runs on, and a short way to run one formula on them.
// MOTE_TEST_DEVICE=cuda adds the GPU.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/memory.hpp"
#include "kernels/device.hpp"

namespace mote::kernels::testing {

struct Setting {
  std::string name;
  DeviceKind kind = DeviceKind::cpu;
  CpuTarget target;
};

inline void PrintTo(const Setting& setting, std::ostream* stream) { *stream << setting.name; }  // NOLINT

inline bool cuda_wanted() {
  const char* wanted = std::getenv("MOTE_TEST_DEVICE");  // NOLINT(concurrency-mt-unsafe)
  return wanted != nullptr && std::string_view(wanted) == "cuda";
}

inline std::vector<Setting> devices() {
  std::vector<Setting> all{{"host"}};
  if (cuda_wanted()) all.push_back({"cuda", DeviceKind::cuda});
  return all;
}

inline std::vector<Setting> devices_and_widths() {
  std::vector<Setting> all = devices();
  all.push_back({.name = "width1", .target = {.width = 1}});
  all.push_back({.name = "width4", .target = {.width = 4}});
#ifdef __x86_64__
  all.push_back({.name = "sse2", .target = {.processor = "x86-64"}});
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    all.push_back({.name = "avx2", .target = {.processor = "x86-64-v3"}});
  }
#endif
  return all;
}

using Body = std::function<void(ir::Builder&)>;

inline ir::Module module_of(const Body& body, Precision precision = Precision::f64) {
  ir::Module module("test");
  ir::Builder builder(*module.module, "kernel", ir::Control::predicated, precision);
  body(builder);
  builder.finish();
  return module;
}

// A formula has the particle's place and the launch's word 1, a pointer. Its result is stored through word 0.
using Formula = std::function<ir::Value(ir::Builder&, ir::Int, ir::Value)>;

inline ir::Module module_of(const Formula& formula, Precision precision = Precision::f64) {
  return module_of(
      [&](ir::Builder& builder) {
        const ir::Int place = ir::particle(builder);
        const ir::Value result = formula(builder, place, ir::argument(builder, 1, ir::Machine::pointer));
        ir::store(ir::argument(builder, 0, ir::Machine::pointer), place, result);
      },
      precision);
}

class OnDevice : public ::testing::TestWithParam<Setting> {
 protected:
  template <class Out, class In = double>
  std::vector<Out> run(std::int64_t count, const Formula& formula, const std::vector<In>& input = {},
                       Precision precision = Precision::f64) {
    const Array<Out> out(device, count);
    const Array<In> in(device, input);
    Queue(device).launch(device.compile(module_of(formula, precision)), count,
                         std::array{word(out.data()), word(in.data())});
    return out.read();
  }

  Device device{GetParam().kind, 3, GetParam().target};
};

}  // namespace mote::kernels::testing
