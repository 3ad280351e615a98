// Localises a simulated robot as it drives: one step of a mote::Filter for each reading of its sensors.
//
//   example_robot examples/robot/robot.mote
#include <cmath>
#include <iostream>
#include <mote/filter.hpp>
#include <random>

namespace {

constexpr double stride = 0.5;
constexpr double steering = 0.05;
constexpr double sight = 8;

struct Robot {
  double x = 0;
  double y = 0;
  double heading = 0;
};

// Returns how far the last estimate is from the truth.
double drive(const mote::Model& model) {
  const std::vector<std::vector<double>> landmarks{{3, -3}, {12, 4}, {13, 15}, {2, 24}, {-11, 16}, {-9, 1}, {0, 5}};
  mote::Filter filter(model, {{"landmarks", landmarks}}, {.particles = 20'000, .seed = 1});

  std::mt19937_64 random(1);
  const auto noise = [&](double sd) { return std::normal_distribution(0.0, sd)(random); };
  Robot robot;
  double error = 0;
  for (int t = 1; t <= 250; ++t) {
    robot.heading += steering + noise(0.03);
    robot.x += stride * std::cos(robot.heading) + noise(0.05);
    robot.y += stride * std::sin(robot.heading) + noise(0.05);
    std::vector<double> sighted;
    std::vector<double> ranges;
    for (std::size_t k = 0; k < landmarks.size(); ++k) {
      const double range = std::hypot(landmarks[k][0] - robot.x, landmarks[k][1] - robot.y);
      if (range > sight) continue;
      sighted.push_back(static_cast<double>(k));
      ranges.push_back(range + noise(0.3));
    }

    const auto step = filter.step({{"distance", stride}, {"turn", steering}, {"sighted", sighted}, {"ranges", ranges}});
    if (t % 25 != 0) continue;
    const mote::Summary x = filter.summary("x");
    const mote::Summary y = filter.summary("y");
    error = std::hypot(x.mean - robot.x, y.mean - robot.y);
    std::cout << "step " << t << ": " << ranges.size() << " in sight, at (" << x.mean << ", " << y.mean << ") within "
              << std::hypot(x.sd, y.sd) << ", off by " << error << ", ESS " << step.ess << '\n';
  }
  return error;
}

}  // namespace

int main(int count, char** words) {
  try {
    std::cout.precision(2);
    std::cout << std::fixed;
    const double error = drive(mote::Model::from_file(count > 1 ? words[1] : "examples/robot/robot.mote"));
    return error < 2 ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
