#include "frontend/stan/translate.hpp"
#include "fuzz/target.hpp"

void mote::fuzz::read(const std::string& input) {
  attempt([&] { frontend::stan::translate(std::make_shared<const Source>("model.stan", input)); });
}
