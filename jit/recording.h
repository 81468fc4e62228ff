#ifndef TILEWRIGHT_JIT_RECORDING_H_
#define TILEWRIGHT_JIT_RECORDING_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/report.h"
#include "jit/program.h"

namespace tilewright {

// Gathers many runs into one report. It grows with the programs, and not with their runs. Copies
// are the same recording. Thread-safe.
class Recording {
 public:
  Recording();

  // The report needs its details.
  void Add(const Program& program, const Report& run) const;
  // A transfer between the host and the device that belongs to no run.
  void Add(const Report::TimePart& transfer) const;
  // Of the device's memory, with all that lies there between runs.
  void NotePeak(int64_t dram_bytes) const;

  // Of all that has been added so far, as if a module of that name had done it.
  Report Sum(absl::string_view name) const;
  // The same, with what a page shows. It may compile each module again.
  absl::StatusOr<Report> Explain(absl::string_view name, const Watch& watch = {}) const;

  bool operator==(const Recording&) const = default;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_RECORDING_H_
