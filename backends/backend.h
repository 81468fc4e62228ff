#ifndef TILEWRIGHT_BACKENDS_BACKEND_H_
#define TILEWRIGHT_BACKENDS_BACKEND_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hlo/evaluator/evaluator.h"
#include "hlo/module.h"
#include "xla/literal.h"

namespace tilewright {

class Report;
class Target;
struct Options;

// One launch of a kernel, with values.
struct KernelRun {
  const Instruction& instruction;
  absl::Span<const Literal> operands;
  const Literal& result;
  // Names the core that wrote an element of a leaf of the result. Empty if that is not known.
  absl::FunctionRef<std::string(int64_t leaf, int64_t position)> writer_of;
};

struct RunOptions {
  EvaluationOptions ForEvaluator() const { return {host_threads, limits, watch}; }

  // Keeps time without values: no tensor is allocated, and the result is the empty tuple.
  bool timing_only = false;
  int host_threads = 0;  // 0 is one for each of the host's cores.
  Limits limits = {};
  Watch watch = {};
  // Sees each launch. An error ends the run.
  std::function<absl::Status(const KernelRun&)> after_kernel = {};
};

class Executable {
 public:
  virtual ~Executable() = default;

  // Thread-safe. Takes a literal for each entry parameter (or none, for time alone), and fills in
  // the device's part of `report`.
  virtual absl::StatusOr<Literal> Run(absl::Span<const Literal> arguments,
                                      const RunOptions& options, Report& report) const = 0;
};

// A device that modules are compiled for. It is made from the options of one compilation.
class Backend {
 public:
  virtual ~Backend() = default;

  // What the passes ask about the device, or null if it runs any HLO as it stands.
  virtual const Target* target() const = 0;

  // Takes a module that has been through the pipeline for target().
  virtual absl::StatusOr<std::unique_ptr<Executable>> Compile(std::unique_ptr<Module> optimized,
                                                              const Watch& watch) const = 0;

  // The stages after `hlo`, in order, and one of them as text.
  virtual std::vector<std::string> stages() const = 0;
  virtual absl::StatusOr<std::string> PrintStage(std::unique_ptr<Module> optimized,
                                                 absl::string_view stage) const = 0;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_BACKEND_H_
