// The whole of mote's public interface.
#pragma once

#include <mote/check.hpp>
#include <mote/data.hpp>
#include <mote/error.hpp>
#include <mote/filter.hpp>
#include <mote/job.hpp>
#include <mote/model.hpp>
#include <mote/mpi.hpp>
#include <mote/output.hpp>
#include <mote/query.hpp>
