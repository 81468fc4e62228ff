#ifndef TILEWRIGHT_BACKENDS_TRACE_H_
#define TILEWRIGHT_BACKENDS_TRACE_H_

#include <cstdint>
#include <string>

namespace tilewright {

// Asks a run on a device for a trace, and receives it.
struct Trace {
  // The cores' tracks show the kernels in whose name or op_name this RE2 pattern is found.
  std::string kernels = {};
  int64_t max_slices = 400'000;

  std::string json = {};  // In the Trace Event format, which Perfetto reads.
  // Of the launches that the pattern chose, how many are on the cores' tracks, and how many of
  // those to their ends.
  int64_t chosen_launches = 0;
  int64_t shown_launches = 0;
  int64_t whole_launches = 0;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_TRACE_H_
