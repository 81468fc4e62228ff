#ifndef TILEWRIGHT_JIT_SOURCE_H_
#define TILEWRIGHT_JIT_SOURCE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/module.h"
#include "jit/setup.h"
#include "xla/watch.h"

namespace tilewright {

struct PassStatistics;

// A module that has been through the passes, and the backend that they were for.
struct Optimized {
  std::unique_ptr<Backend> backend;
  std::unique_ptr<Module> module;
};

// What a program was compiled from, and can be compiled from again.
struct Source {
  // A verified module that the caller may change.
  absl::StatusOr<std::unique_ptr<Module>> Open() const;
  // Takes Open()'s module, or its anonymous twin. Only `is_first` writes dumps.
  absl::StatusOr<Optimized> Optimize(std::unique_ptr<Module> opened, bool is_first,
                                     const Watch& watch,
                                     PassStatistics* statistics = nullptr) const;
  // The two together, for a program that exists.
  absl::StatusOr<Optimized> OptimizeAgain(const Watch& watch,
                                          PassStatistics* statistics = nullptr) const;
  absl::StatusOr<std::string> PrintStage(absl::string_view stage, bool is_first, const Watch& watch,
                                         PassStatistics* statistics = nullptr) const;

  std::shared_ptr<const Setup> setup;
  bool runs_passes = true;
  std::string file_name = {};
  // One of the two.
  std::string bytes = {};
  std::shared_ptr<const Module> module = {};
  std::vector<TextPosition> positions = {};  // Of `bytes`, if they are a proto made from text.
};

// "parsed", "hlo", and then the backend's own.
std::vector<std::string> StagesOf(const Backend& backend);

absl::Status NoSuch(absl::string_view kind, absl::string_view name,
                    const std::vector<std::string>& known);

// Passes rename instructions but keep their metadata, so that is where patterns find the names.
void RecordWrittenNames(Module& module, const Options& options);

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_SOURCE_H_
