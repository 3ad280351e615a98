// Usage: peer MODEL PARTICLES < DATA.json. Prints one JSON line for the best of three runs.
#include <omp.h>

#include <ctime>
#include <iostream>
#include <nlohmann/json.hpp>

#include "peer.hpp"

namespace {

void flatten(const nlohmann::json& value, peer::Series& into) {
  if (!value.is_array()) return into.push_back(value);
  for (const nlohmann::json& element : value) flatten(element, into);
}

nlohmann::json measure(const std::string& name, long particles) {
  peer::Data data;
  const nlohmann::json input = nlohmann::json::parse(std::cin);
  for (const auto& entry : input.items()) flatten(entry.value(), data[entry.key()]);
  peer::Models models = peer::importance_models();
  models.merge(peer::filter_models());

  double seconds = 1e9, cpu_seconds = 1e9;
  peer::Estimate estimate{};
  for (int repeat = 0; repeat < 3; ++repeat) {
    const double began = omp_get_wtime();
    const std::clock_t ticks = std::clock();
    estimate = models.at(name)(particles, data);
    seconds = std::min(seconds, omp_get_wtime() - began);
    cpu_seconds = std::min(cpu_seconds, static_cast<double>(std::clock() - ticks) / CLOCKS_PER_SEC);
  }
  return {{"particles", particles},
          {"seconds", seconds},
          {"cpu_seconds", cpu_seconds},
          {"log_evidence", estimate.log_evidence},
          {"mean", estimate.mean}};
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw std::invalid_argument("usage: peer MODEL PARTICLES < DATA.json");
  std::cout << measure(arguments[1], std::stol(arguments[2])) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
