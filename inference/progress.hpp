// How a method tells its caller where it is, and hears that it should stop.
#pragma once

#include <mote/error.hpp>
#include <mote/options.hpp>

namespace mote::inference {

// Throws if the run has been asked to stop. Any thread may call it.
inline void heed_stop(const RunOptions& options) {
  if (options.stop != nullptr && options.stop->load()) throw Error("the run was interrupted");
}

// The same, and passes the news on. Only the thread that started the run may call it.
inline void report(const RunOptions& options, const Progress& progress) {
  if (options.progress) options.progress(progress);
  heed_stop(options);
}

}  // namespace mote::inference
