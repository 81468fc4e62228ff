#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TRACE_FILE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TRACE_FILE_H_

#include <cstdint>
#include <set>
#include <string>

#include "absl/strings/string_view.h"
#include "backends/labels.h"
#include "backends/tensix/sim/profile.h"

namespace tilewright::tensix {

// How many slices the cores' tracks take for one launch.
int64_t CoreSliceCount(const KernelProfile& profile);

// JSON in the Trace Event format. One track has the launches, and each core is a process with a
// track for each of its threads. Times are given in cycles since the start of the run.
class TraceFile {
 public:
  explicit TraceFile(const Device& device);

  // `site` may be null.
  void AddLaunch(absl::string_view name, const Site* site, int64_t begin, int64_t cycles);
  // Where a thread's intervals end early, its remaining totals follow under one slice.
  void AddCores(const KernelProfile& profile, int64_t begin);

  std::string Finish() &&;

 private:
  struct Track {
    int process = 0;
    int thread = 0;
  };

  Track TrackOf(Core core, Unit unit);
  void NameProcess(int process, absl::string_view name);
  void NameTrack(Track track, absl::string_view name);
  void AddSlice(Track track, absl::string_view category, absl::string_view name, double begin,
                double end, absl::string_view arguments = "");

  const Device& device_;
  std::set<int> named_processes_;
  std::string events_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TRACE_FILE_H_
