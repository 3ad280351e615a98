// What the tests of series share. MOTE_TEST_DEVICE=cuda runs them on the GPU.
#pragma once

#include <gmock/gmock.h>

#include "../kernels/devices.hpp"
#include "kalman.hpp"

namespace mote::testing {

inline DeviceKind tested_device() { return kernels::testing::cuda_wanted() ? DeviceKind::cuda : DeviceKind::cpu; }

inline RunOptions with(std::int64_t particles, Method method = Method::filter, std::uint64_t seed = 1) {
  return {.method = method, .particles = particles, .seed = seed, .device = tested_device()};
}

inline Result run_text(const std::string& text, const Data& data, const RunOptions& options) {
  return run(Model::from_string(text), data, options);
}

inline std::string indexed(const std::string& name, std::size_t index) {
  return name + '[' + std::to_string(index) + ']';
}

inline void expect_mean(const Summary& summary, double exact) {
  EXPECT_NEAR(summary.mean, exact, 4.5 * summary.mcse) << summary.name;
}

inline void expect_evidence(const Result& result, double exact) {
  EXPECT_NEAR(result.log_evidence, exact, 4 * result.log_evidence_se + 1e-9);
}

inline std::string warnings_of(const Result& result) {
  std::string text;
  for (const Diagnostic& warning : result.warnings) text += warning.render();
  return text;
}

inline auto fails_with(const std::string& words) {
  return ::testing::ThrowsMessage<Error>(::testing::HasSubstr(words));
}

}  // namespace mote::testing
