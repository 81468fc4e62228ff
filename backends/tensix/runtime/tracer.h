#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TRACER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TRACER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/tensix/runtime/image.h"
#include "backends/tensix/sim/profile.h"
#include "backends/trace.h"

namespace tilewright::tensix {

// Follows a run's launches, and decides which of them a trace of bounded size shows on the cores'
// tracks. Each distinct kernel that is chosen gets an equal share for its first launch, and its
// other launches take what is left.
class Tracer {
 public:
  // Refuses a pattern that chooses no kernel.
  static absl::StatusOr<std::unique_ptr<Tracer>> Create(const Image& image, const Device& device,
                                                        Trace& trace);

  // How many intervals the simulator should record for one of the image's kernels.
  int64_t IntervalsFor(int kernel) const;
  void AddLaunch(int step, std::shared_ptr<const KernelProfile> profile);
  void AddCollective(int step, int64_t cycles);
  // Takes what an overlap has saved from the latest launch of a collective.
  void Shorten(int step, int64_t cycles);

  // Fills in the trace.
  void Finish() const;

 private:
  struct Launch {
    int step = 0;
    int64_t cycles = 0;
    // These are set if it may be shown on the cores' tracks.
    std::shared_ptr<const KernelProfile> profile = {};
    int64_t core_slices = 0;
    bool is_first = false;
  };

  Tracer(const Image& image, const Device& device, Trace& trace);
  // Null if the trace is full.
  Launch* Append(int step, int64_t cycles);
  std::vector<bool> ChooseShown() const;

  const Image& image_;
  const Device& device_;
  Trace& trace_;
  std::vector<std::string> names_;  // By step, as is the next.
  std::vector<bool> is_chosen_;
  std::vector<int64_t> shares_;  // Of the slices, by kernel, as is the next.
  std::vector<bool> has_launched_;
  std::vector<Launch> launches_;
  int64_t kept_slices_ = 0;
  int64_t chosen_launches_ = 0;
  int64_t omitted_launches_ = 0;
  int64_t omitted_cycles_ = 0;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TRACER_H_
