#include "io/netcdf_output.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <netcdf.h>
#include <netcdf_mem.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <numeric>
#include <set>
#include <utility>

#include "io/grids.hpp"
#include "io/names.hpp"
#include "io/text.hpp"

namespace mote::io {
namespace {

// Never closed, because HDF5 registers handlers that run at exit.
void* library() {
  void* handle = dlopen(MOTE_NETCDF_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  if (handle != nullptr) return handle;
  throw Error(fmt::format("a .nc file needs libnetcdf, which did not load ({}); install it, or write .csv or .json",
                          dlerror()));
}

struct NetCdf {
  template <typename Function>
  Function* find(const char* name) const {
    void* address = dlsym(handle, name);
    if (address == nullptr) throw Error(fmt::format("{} lacks {}", MOTE_NETCDF_LIBRARY, name));
    return reinterpret_cast<Function*>(address);
  }

  void* handle = library();
  decltype(&nc_create_mem) create_mem = find<decltype(nc_create_mem)>("nc_create_mem");
  decltype(&nc_close_memio) close_memio = find<decltype(nc_close_memio)>("nc_close_memio");
  decltype(&nc_close) close = find<decltype(nc_close)>("nc_close");
  decltype(&nc_strerror) strerror = find<decltype(nc_strerror)>("nc_strerror");
  decltype(&nc_def_grp) def_grp = find<decltype(nc_def_grp)>("nc_def_grp");
  decltype(&nc_def_dim) def_dim = find<decltype(nc_def_dim)>("nc_def_dim");
  decltype(&nc_def_var) def_var = find<decltype(nc_def_var)>("nc_def_var");
  decltype(&nc_put_att_text) put_att_text = find<decltype(nc_put_att_text)>("nc_put_att_text");
  decltype(&nc_put_var) put_var = find<decltype(nc_put_var)>("nc_put_var");
};

// An image grows in steps of 64 kB, and HDF5's superblock says where the file ends in it. The places are those for
// addresses of 8 bytes, by the superblock's version ("HDF5 File Format Specification", II.A).
std::string_view without_padding(std::string_view image) {
  constexpr std::size_t version_place = 8;
  constexpr std::array<std::size_t, 4> end_places{40, 44, 28, 28};
  const auto version = static_cast<unsigned char>(image[version_place]);
  std::uint64_t end = image.size();
  if (version < end_places.size()) std::memcpy(&end, image.data() + end_places[version], sizeof(end));
  return image.substr(0, end);
}

// It is built in memory, because HDF5 cannot close a file that it has failed to write, and then crashes at exit.
class NetCdfFile {
 public:
  explicit NetCdfFile(AtomicFile& file) : file_(file) { check(calls.create_mem("draws.nc", NC_NETCDF4, 0, &id)); }
  ~NetCdfFile() {
    if (id >= 0) calls.close(id);
  }
  NetCdfFile(const NetCdfFile&) = delete;
  NetCdfFile& operator=(const NetCdfFile&) = delete;

  void close() {
    NC_memio image{};
    check(calls.close_memio(std::exchange(id, -1), &image));
    const std::unique_ptr<void, void (*)(void*)> owner(image.memory, &std::free);
    file_.write(without_padding({static_cast<const char*>(image.memory), image.size}));
  }
  void check(int status) const {
    if (status != NC_NOERR) throw file_.failure(calls.strerror(status));
  }

  NetCdf calls;
  int id = -1;

 private:
  AtomicFile& file_;
};

class Group {
 public:
  Group(const NetCdfFile& file, const char* name, const Result& result) : file_(file) {
    file_.check(file_.calls.def_grp(file.id, name, &id_));
    attribute("inference_library", "mote");
    attribute("inference_library_version", MOTE_VERSION);
    attribute("method", name_of(result.method));
    attribute("seed", std::to_string(result.seed));
    attribute("model_hash", result.model_hash);
    attribute("log_evidence", fmt::format("{}", result.log_evidence));
    attribute("log_evidence_se", fmt::format("{}", result.log_evidence_se));
    attribute("reliable", result.reliable ? "true" : "false");
  }

  // A name that NetCDF accepts and that nothing else in the group has.
  std::string claim(std::string_view wanted) {
    constexpr std::size_t longest = 200;
    std::string name = normalised(printable(wanted.substr(0, longest))).value_or("");
    std::ranges::replace(name, '/', '_');
    const auto first = static_cast<unsigned char>(name[0]);
    if (first < 0x80 && std::isalnum(first) == 0) name = '_' + name;
    while (!names_.insert(name).second) name += '_';
    return name;
  }

  // Arrays share a dimension where its name and positions agree.
  int dimension(const Axis& axis, const std::string& fallback_name) {
    const auto shared = std::ranges::find(shared_, axis, &std::pair<Axis, int>::first);
    if (shared != shared_.end()) return shared->second;

    const std::string name = claim(axis.name.empty() || names_.contains(axis.name) ? fallback_name : axis.name);
    int id = 0;
    file_.check(file_.calls.def_dim(id_, name.c_str(), axis.size(), &id));
    if (axis.labels.empty()) {
      variable(name, NC_INT64, {id}, axis.indices.data());
    } else {
      std::vector<const char*> labels(axis.labels.size());
      std::ranges::transform(axis.labels, labels.begin(), [](const std::string& label) { return label.c_str(); });
      variable(name, NC_STRING, {id}, labels.data());
    }
    if (!axis.name.empty()) shared_.emplace_back(axis, id);
    return id;
  }

  void array(const std::string& name, std::vector<int> dimensions, const std::vector<Axis>& axes,
             const std::vector<double>& values) {
    for (std::size_t i = 0; i < axes.size(); ++i)
      dimensions.push_back(dimension(axes[i], fmt::format("{}_dim_{}", name, i)));
    variable(name, NC_DOUBLE, dimensions, values.data());
  }

 private:
  void attribute(const char* name, std::string_view text) {
    file_.check(file_.calls.put_att_text(id_, NC_GLOBAL, name, text.size(), text.data()));
  }

  void variable(const std::string& name, nc_type type, const std::vector<int>& dimensions, const void* values) {
    int id = 0;
    file_.check(
        file_.calls.def_var(id_, name.c_str(), type, static_cast<int>(dimensions.size()), dimensions.data(), &id));
    if (values != nullptr) file_.check(file_.calls.put_var(id_, id, values));
  }

  const NetCdfFile& file_;
  int id_ = 0;
  std::set<std::string> names_;
  std::vector<std::pair<Axis, int>> shared_;
};

using Grids = std::vector<Grid<const Summary*>>;

// Takes out the arrays whose names have the prefix, and drops it.
Grids extract(Grids& grids, std::string_view prefix) {
  const auto taken =
      std::ranges::stable_partition(grids, [&](const auto& grid) { return !grid.name.starts_with(prefix); });
  Grids found(std::make_move_iterator(taken.begin()), std::make_move_iterator(taken.end()));
  grids.erase(taken.begin(), taken.end());
  for (auto& grid : found) grid.name.erase(0, prefix.size());
  return found;
}

// ArviZ counts every cell of a log likelihood as an observation, so an array with gaps becomes a list.
void close_gaps(Grid<const Summary*>& grid) {
  if (std::erase(grid.cells, nullptr) == 0) return;
  grid.axes = {Axis{}};
  for (const Summary* cell : grid.cells) grid.axes[0].labels.push_back(cell->name.substr(log_likelihood_prefix.size()));
}

void write_group(const NetCdfFile& file, const char* name, Grids grids, const Result& result, std::size_t draws) {
  Group group(file, name, result);
  Axis draw_axis{"draw", std::vector<std::int64_t>(draws)};
  std::iota(draw_axis.indices.begin(), draw_axis.indices.end(), 0);
  const std::vector<int> leading{group.dimension({"chain", {0}}, ""), group.dimension(draw_axis, "")};

  // Variables get their names before any dimension can take one.
  for (auto& grid : grids) grid.name = group.claim(grid.name);
  for (const auto& grid : grids) {
    const std::size_t width = grid.cells.size();
    std::vector<double> values(draws * width, NAN);
    for (std::size_t cell = 0; cell < width; ++cell) {
      if (grid.cells[cell] == nullptr) continue;
      for (std::size_t draw = 0; draw < draws; ++draw) values[draw * width + cell] = grid.cells[cell]->draws[draw];
    }
    group.array(grid.name, leading, grid.axes, values);
  }
}

void write_observed(const NetCdfFile& file, const Result& result) {
  Group group(file, "observed_data", result);
  for (const DataArray& array : result.observed_data) {
    const Grid<double> grid = observed_grid(result, array);
    group.array(group.claim(grid.name), {}, grid.axes, grid.cells);
  }
}

}  // namespace

void require_netcdf() { library(); }

void write_netcdf(const Result& result, std::size_t draws, AtomicFile& file) {
  // libnetcdf keeps state for the whole process, and takes no locks.
  static std::mutex library_lock;
  const std::scoped_lock lock(library_lock);
  NetCdfFile netcdf(file);
  Grids grids = reported_grids(result);
  Grids predicted = extract(grids, predicted_prefix);
  Grids likelihoods = extract(grids, log_likelihood_prefix);
  std::ranges::for_each(likelihoods, close_gaps);
  write_group(netcdf, "posterior", std::move(grids), result, draws);
  if (!predicted.empty()) write_group(netcdf, "posterior_predictive", std::move(predicted), result, draws);
  if (!likelihoods.empty()) write_group(netcdf, "log_likelihood", std::move(likelihoods), result, draws);
  if (!result.observed_data.empty()) write_observed(netcdf, result);
  netcdf.close();
}

}  // namespace mote::io
