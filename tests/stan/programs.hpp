// Ways to put a Stan program through the public API.
#pragma once

#include <gtest/gtest.h>

#include <mote/model.hpp>
#include <string>

namespace mote::testing {

inline Model stan(std::string text) { return Model::from_string(std::move(text), "model.stan"); }

inline Data json(std::string text) { return Data().add_text(std::move(text), "data.json"); }

inline Result run_stan(std::string text, const Data& data = {}, std::int64_t particles = 20'000) {
  return run(stan(std::move(text)), data, {.method = Method::importance, .particles = particles, .seed = 1});
}

inline void expect_mean(const Result& result, const std::string& name, double exact) {
  EXPECT_NEAR(result.summary(name).mean, exact, 4 * result.summary(name).mcse + 1e-12) << name;
}

// The message with which the program is refused or stopped.
inline std::string error_of(std::string text, const Data& data = {}) {
  try {
    run_stan(std::move(text), data, 100);
  } catch (const Error& error) {
    return error.diagnostic().render();
  }
  return "no error";
}

}  // namespace mote::testing
