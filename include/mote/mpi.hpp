// For a program that runs under `mpirun` and sets RunOptions::mpi. Unless the program has started MPI, the first use
// does, and ends it at exit. All the ranks of MPI_COMM_WORLD call `run` together, one run at a time. Each gets the
// result, but only rank 0 gets the draws and writes the files.
#pragma once

#include <functional>
#include <mote/error.hpp>
#include <optional>

namespace mote {

// Throws if there is no MPI.
int mpi_rank();

// Every rank calls this with work of its own, such as reading the data. If that throws on any rank, all of them throw
// one Error with its message.
void on_all_ranks(const std::function<void()>& work);

// For a run without RunOptions::mpi: a warning on the first of several processes that a launcher has started, since
// each will do the whole run. Loads nothing.
std::optional<Diagnostic> unshared_run_warning();

}  // namespace mote
