#include <netcdf.h>

#include <array>
#include <cmath>
#include <mote/output.hpp>

#include "loading.hpp"

namespace mote::test {
namespace {

using testing::ElementsAre;

struct Variable {
  std::vector<std::string> dimensions;
  std::vector<double> values;
};

Variable read_variable(int file, const char* group_name, const char* name) {
  int group = 0;
  int id = 0;
  int rank = 0;
  std::array<int, NC_MAX_VAR_DIMS> dimensions{};
  EXPECT_EQ(nc_inq_ncid(file, group_name, &group), NC_NOERR);
  EXPECT_EQ(nc_inq_varid(group, name, &id), NC_NOERR);
  EXPECT_EQ(nc_inq_var(group, id, nullptr, nullptr, &rank, dimensions.data(), nullptr), NC_NOERR);
  Variable variable{.values = {0}};
  for (int axis = 0; axis < rank; ++axis) {
    std::array<char, NC_MAX_NAME + 1> dimension{};
    std::size_t length = 0;
    nc_inq_dim(group, dimensions[axis], dimension.data(), &length);
    variable.dimensions.emplace_back(dimension.data());
    variable.values.resize(variable.values.size() * length);
  }
  EXPECT_EQ(nc_get_var_double(group, id, variable.values.data()), NC_NOERR);
  return variable;
}

TEST(NetCdf, HoldsDrawsByChainDrawAndNamedDimension) {
  Result result{.observed_data = load("data y: int[N] = [4, NA]").arrays, .dimensions = {{"z", {"G"}}, {"y", {"N"}}}};
  result.variables = {{.name = "z[a]", .draws = {1, 2}},
                      {.name = "z[b]", .draws = {3, 0.1}},
                      {.name = "f/x[7]", .draws = {5, 6}},
                      {.name = "draw", .draws = {7, 8}}};
  const Folder folder;
  write_draws(result, folder / "draws.nc");
  EXPECT_EQ(folder.count(), 1);

  int file = 0;
  ASSERT_EQ(nc_open((folder / "draws.nc").c_str(), NC_NOWRITE, &file), NC_NOERR);
  EXPECT_THAT(read_variable(file, "posterior", "z").dimensions, ElementsAre("chain", "draw", "G"));
  EXPECT_THAT(read_variable(file, "posterior", "z").values, ElementsAre(1, 3, 2, 0.1));
  EXPECT_THAT(read_variable(file, "posterior", "f_x_dim_0").values, ElementsAre(7));
  EXPECT_THAT(read_variable(file, "posterior", "draw_").values, ElementsAre(7, 8));
  EXPECT_THAT(read_variable(file, "observed_data", "y").values, ElementsAre(4, testing::IsNan()));
  nc_close(file);
}

}  // namespace
}  // namespace mote::test
