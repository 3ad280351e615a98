#include "fuzz/declarations.hpp"

void mote::fuzz::read(const std::string& input) { bind_to_each(Data().add_text(input, "data.csv")); }
