#ifndef TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_DEVICE_PROGRAM_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_DEVICE_PROGRAM_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/tensix/emit/emitter.h"
#include "backends/tensix/pins/pins.h"
#include "backends/tensix/target/target.h"
#include "hlo/module.h"
#include "xla/watch.h"

// A compiled module: tensors at fixed addresses, and the steps that the host takes.

namespace tilewright::tensix {

// Moments in a program, both included. Step s writes its results at 2s and reads until 2s + 1.
struct Lifetime {
  static constexpr int64_t kBeforeAll = -1;
  static constexpr int64_t kAfterAll = INT64_MAX / 2;

  bool Overlaps(const Lifetime& other) const { return first <= other.last && other.first <= last; }

  int64_t first = 0;
  int64_t last = 0;
};

struct Tensor {
  // Arguments, results and constants have DRAM of their own, so that they could outlive a run.
  enum class Kind : uint8_t { kScratch, kArgument, kResult, kConstant };
  // What a pin has decided: nothing, the memory, or the whole distribution.
  enum class Pinned : uint8_t { kNo, kToL1, kToDistribution };

  int64_t pages() const { return placement.distribution.pages.count(); }
  int64_t bytes() const { return pages() * TileBytes(placement.format); }
  int64_t bytes_in_each_place() const { return placement.bytes_in_each_place(); }

  std::string name;
  Shape shape;
  Kind kind = Kind::kScratch;
  Lifetime lifetime = {};
  Placement placement = {};
  int64_t address = 0;
  std::optional<Literal> constant = {};
  Pinned pinned = Pinned::kNo;
  bool is_kv_cache = false;  // Known only if an option may narrow it.
};

// A kernel as it was planned and emitted. Equal fusions in equal surroundings share one.
struct PlannedKernel {
  const Plan& plan() const { return plans[0].plan; }
  const Nest& nest() const { return lowered->nests.For(plan().holding); }

  std::shared_ptr<const Lowered> lowered;
  Resources resources;
  std::vector<RankedPlan> plans;  // The chosen one, then the runners-up.
  EmittedKernel emitted;
};

struct Step {
  enum class Kind : uint8_t {
    kKernel,  // `instruction` is its fusion.
    kCopy,    // Only while the program is built: it then goes away, or becomes a kernel.
    kHost,    // The evaluator runs `instruction`.
    kGetSize,
    kSetSize,
    kBranch,  // To the target that the input selects: for a pred the first if true, else the
              // second.
    kJump,
    kCollective,  // `instruction` exchanges data with other chips, or tells which this one is.
  };

  // A kernel numbers its tensors through the inputs and then the outputs.
  int TensorAt(size_t number) const {
    return number < inputs.size() ? inputs[number] : outputs[number - inputs.size()];
  }
  std::vector<int> AllTensors() const;  // In that order.

  Kind kind = Kind::kKernel;
  const Instruction* instruction = nullptr;
  std::vector<int> inputs = {};  // Tensors.
  std::vector<int> outputs = {};
  std::vector<int> targets = {};                     // Steps.
  bool updates_in_place = false;                     // The outputs already hold what is updated.
  bool is_copy = false;                              // One that the module does not show.
  std::shared_ptr<const PlannedKernel> kernel = {};  // Null if there is nothing to compute.
  // A branch without an input takes its first target so many times, and then its second once.
  int64_t trips = 0;
};

// Both included.
struct StepSpan {
  int64_t count() const { return last - first + 1; }

  int64_t first = 0;
  int64_t last = 0;
};

struct DeviceProgram {
  // Those during which the tensor takes its room.
  StepSpan StepsOf(const Tensor& tensor) const {
    return {std::max<int64_t>(tensor.lifetime.first / 2, 0),
            std::min<int64_t>(tensor.lifetime.last / 2, std::ssize(steps) - 1)};
  }

  std::shared_ptr<const TensixTarget> target;
  std::unique_ptr<Module> module;
  // Holds the fusions of the copies that had to stay.
  std::unique_ptr<Module> copies;

  std::vector<Tensor> tensors;
  std::vector<Step> steps;
  // A tensor for each leaf, depth first.
  std::vector<int> arguments;
  std::vector<int> results;

  int64_t dram_bytes_per_bank = 0;
  int64_t peak_l1_bytes = 0;  // Of one core, with the firmware's.
};

// Takes a module that has been through the pipeline; whatever of that is missing and necessary, it
// does itself.
absl::StatusOr<DeviceProgram> CompileProgram(std::unique_ptr<Module> module,
                                             std::shared_ptr<const TensixTarget> target,
                                             const Pins& pins = {}, const Watch& watch = {});

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_DEVICE_PROGRAM_H_
