#include "frontend/parser.hpp"
#include "fuzz/target.hpp"

void mote::fuzz::read(const std::string& input) {
  const auto source = std::make_shared<const Source>("model.mote", input);
  attempt([&] { frontend::parse_file(source); });
  attempt([&] { frontend::parse_expression(source); });
}
