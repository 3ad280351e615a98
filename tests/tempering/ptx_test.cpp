// The kernels that move particles compile for a GPU, whether or not there is one.
#include <gmock/gmock.h>

#include "api/compile.hpp"
#include "kernels/gradient/reverse.hpp"
#include "kernels/moves/hamiltonian.hpp"
#include "kernels/moves/rows.hpp"
#include "kernels/moves/walk.hpp"

namespace mote::kernels {
namespace {

TEST(Moves, CompileToPtx) {
  for (const auto& [model_file, data_file] : {std::pair<std::string, std::string>{"coal.mote", "coal.json"},
                                              {"wards.mote", "wards.csv"},
                                              {"sir.mote", "flu.json"}}) {
    const Model model = Model::from_file("examples/" + model_file);
    const Plan plan(
        api::lower(model, api::lower_options(api::bind_data(model, Data::from_file("examples/" + data_file)), {})));
    const Latents latents(plan);
    EXPECT_THAT(ptx_text(expand_walk(plan, latents, Build::hot).module), testing::HasSubstr(".entry"));
    EXPECT_THAT(ptx_text(expand_hamiltonian(plan, latents, first_tape_room).module), testing::HasSubstr(".entry"));
  }
}

TEST(Moves, OfRowsCompileToPtx) {
  const Model model = Model::from_string("z: int[40] ~ Poisson(3)\nfor i in range(40) do factor(-z[i] * i)\n");
  const Plan plan(api::lower(model, api::lower_options(api::bind_data(model, {}), {})));
  EXPECT_THAT(ptx_text(expand_rows(plan, Latents(plan)).module), testing::HasSubstr(".entry"));
}

}  // namespace
}  // namespace mote::kernels
