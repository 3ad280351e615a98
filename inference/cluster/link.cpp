#include "inference/cluster/link.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <list>
#include <mote/error.hpp>
#include <vector>

#ifdef MOTE_MPI_LIBRARY
#include <mpi.h>
#endif

namespace mote::inference {

Launch launch_from_environment() {
  constexpr std::array<std::array<const char*, 2>, 3> launchers{{{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                                                 {"PMI_RANK", "PMI_SIZE"},
                                                                 {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}};
  constexpr int decimal = 10;
  for (const auto& [rank_name, size_name] : launchers) {
    const char* rank = std::getenv(rank_name);
    const char* size = std::getenv(size_name);
    if (rank != nullptr && size != nullptr) {
      return {static_cast<int>(std::strtol(rank, nullptr, decimal)),
              static_cast<int>(std::strtol(size, nullptr, decimal))};
    }
  }
  return {};
}

#ifdef MOTE_MPI_LIBRARY
namespace {

// A count of bytes is an int. A message goes in pieces of this size, and ends with a shorter one.
constexpr std::size_t piece_bytes = std::size_t{1} << 30;

// Open MPI's plug-ins need its symbols to be global. It is never closed.
void open_library() {
  void* handle = dlopen(MOTE_MPI_LIBRARY, RTLD_NOW | RTLD_GLOBAL);
  if (handle == nullptr)
    throw Error(fmt::format("--mpi needs {}, which did not load ({})", MOTE_MPI_LIBRARY, dlerror()));
  if (dlsym(handle, "PMPI_Init") != dlsym(RTLD_DEFAULT, "PMPI_Init"))
    throw Error(fmt::format("this program has loaded another MPI than the {} of mote's build", MOTE_MPI_LIBRARY));
}

// The search starts in the program, because one that links MPI has its own copies of the library's objects.
void* symbol(const char* name) {
  void* address = dlsym(RTLD_DEFAULT, name);
  if (address == nullptr) throw Error(fmt::format("{} lacks {}", MOTE_MPI_LIBRARY, name));
  return address;
}

// Handles such as MPI_BYTE are numbers in MPICH, and in Open MPI the addresses of objects.
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) static_cast<type>(symbol(#global))
#define MOTE_MPI_CALL(name, ...) check(reinterpret_cast<decltype(&(name))>(symbol(#name))(__VA_ARGS__), #name)

void check(int status, const char* name) {
  if (status != MPI_SUCCESS) throw Error(fmt::format("{} failed with error {}", name, status));
}

bool has_ended() {
  int ended = 0;
  MOTE_MPI_CALL(MPI_Finalized, &ended);
  return ended != 0;
}

void end_mpi() {
  if (!has_ended()) reinterpret_cast<decltype(&MPI_Finalize)>(symbol("MPI_Finalize"))();
}

void start_mpi() {
  open_library();
  if (has_ended()) throw Error("cannot share the run: the program has already ended MPI");
  int started = 0;
  MOTE_MPI_CALL(MPI_Initialized, &started);
  if (started != 0) return;
  int granted = 0;
  MOTE_MPI_CALL(MPI_Init_thread, nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
  std::atexit(end_mpi);
  int size = 0;
  MOTE_MPI_CALL(MPI_Comm_size, MPI_COMM_WORLD, &size);
  if (const int launched = launch_from_environment().size; size == 1 && launched > 1) {
    throw Error(fmt::format("{} processes were launched, but {} sees each alone; use the mpirun that belongs to it",
                            launched, MOTE_MPI_LIBRARY));
  }
}

Seat find_seat(MPI_Comm all) {
  MPI_Comm machine{};
  MOTE_MPI_CALL(MPI_Comm_split_type, all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int local_rank = 0;
  MOTE_MPI_CALL(MPI_Comm_rank, machine, &local_rank);
  const std::vector<int> own = own_processors();
  std::vector<int> users(own.size());
  MOTE_MPI_CALL(MPI_Allreduce, own.data(), users.data(), static_cast<int>(own.size()), MPI_INT, MPI_SUM, machine);
  MOTE_MPI_CALL(MPI_Comm_free, &machine);
  return seat_among(users, local_rank);
}

}  // namespace

int world_rank() {
  start_mpi();
  int rank = 0;
  MOTE_MPI_CALL(MPI_Comm_rank, MPI_COMM_WORLD, &rank);
  return rank;
}

struct Link::State {
  MPI_Comm all{};
  decltype(&MPI_Comm_free) release = reinterpret_cast<decltype(&MPI_Comm_free)>(symbol("MPI_Comm_free"));
  std::vector<MPI_Request> requests;
  std::list<std::string> posted;
};

Link::Link() : rank_(world_rank()) {
  state_ = std::make_unique<State>();
  MOTE_MPI_CALL(MPI_Comm_dup, MPI_COMM_WORLD, &state_->all);
  MOTE_MPI_CALL(MPI_Comm_size, state_->all, &size_);
  seat_ = find_seat(state_->all);
}

Link::~Link() { state_->release(&state_->all); }

void Link::post(int to, Tag tag, std::string bytes) {
  const std::string& kept = state_->posted.emplace_back(std::move(bytes));
  for (std::size_t at = 0; at <= kept.size(); at += piece_bytes) {
    MOTE_MPI_CALL(MPI_Isend, kept.data() + at, static_cast<int>(std::min(piece_bytes, kept.size() - at)), MPI_BYTE, to,
                  static_cast<int>(tag), state_->all, &state_->requests.emplace_back());
  }
}

bool Link::flush() {
  int done = 0;
  MOTE_MPI_CALL(MPI_Testall, static_cast<int>(state_->requests.size()), state_->requests.data(), &done,
                MPI_STATUSES_IGNORE);
  if (done == 0) return false;
  state_->requests.clear();
  state_->posted.clear();
  return true;
}

std::optional<Link::Tag> Link::peek(int from) const {
  int found = 0;
  MPI_Status status{};
  MOTE_MPI_CALL(MPI_Iprobe, from, MPI_ANY_TAG, state_->all, &found, &status);
  return found != 0 ? std::optional(static_cast<Tag>(status.MPI_TAG)) : std::nullopt;
}

bool Link::has_alarm() const {
  int found = 0;
  MOTE_MPI_CALL(MPI_Iprobe, MPI_ANY_SOURCE, static_cast<int>(Tag::alarm), state_->all, &found, MPI_STATUS_IGNORE);
  return found != 0;
}

std::string Link::take(int from, Tag tag) {
  std::string bytes;
  for (int count = piece_bytes; count == piece_bytes;) {
    MPI_Status status{};
    MOTE_MPI_CALL(MPI_Probe, from, static_cast<int>(tag), state_->all, &status);
    MOTE_MPI_CALL(MPI_Get_count, &status, MPI_BYTE, &count);
    bytes.resize(bytes.size() + count);
    MOTE_MPI_CALL(MPI_Recv, bytes.data() + bytes.size() - count, count, MPI_BYTE, from, static_cast<int>(tag),
                  state_->all, MPI_STATUS_IGNORE);
  }
  return bytes;
}

#else

int world_rank() {
  throw Error("cannot use --mpi: this mote was built without MPI; install libopenmpi-dev and build it again");
}

// No Link is ever made.
struct Link::State {};
Link::Link() : rank_(world_rank()) {}
Link::~Link() = default;
void Link::post(int /*to*/, Tag /*tag*/, std::string /*bytes*/) {}
bool Link::flush() { return true; }
std::optional<Link::Tag> Link::peek(int /*from*/) const { return std::nullopt; }
bool Link::has_alarm() const { return false; }
std::string Link::take(int /*from*/, Tag /*tag*/) { return {}; }

#endif

}  // namespace mote::inference
