#ifndef TILEWRIGHT_PASSES_TARGET_H_
#define TILEWRIGHT_PASSES_TARGET_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/module.h"
#include "passes/slices.h"

namespace tilewright {

struct Cluster;

// All that the passes know of a device. It may be asked from several threads.
class Target {
 public:
  virtual ~Target() = default;

  virtual bool Holds(ElementType type) const = 0;

  // Why a kernel cannot contain `instruction` as it stands, or nothing if it can.
  virtual std::string Objection(const Instruction& instruction) const = 0;

  // How to cut the factors of a dot or a convolution, if that is the quickest way to its accuracy.
  virtual std::optional<Slicing> SlicingFor(const Instruction& product) const = 0;

  // The cycles of `body` as one kernel, or why it cannot be one: kResourceExhausted if only the
  // room in a core's memory is lacking.
  virtual absl::StatusOr<double> EstimateCycles(const Computation& body) const = 0;

  // The like devices that it stands among, or null if it is alone.
  virtual const Cluster* cluster() const { return nullptr; }
};

// Fusion tells a target, by a frontend attribute, that a parameter of a body is made of sums and
// products of what a dot or a convolution has given.
void MarkFollowsProduct(Instruction& parameter);
bool FollowsProduct(const Instruction& parameter);

// Whether `instruction` only names, groups or steers values, so that the host sees to it and no
// kernel is needed.
bool IsStructural(const Instruction& instruction);

// The entry, and the loop bodies, conditions and branches below it, each after its first caller.
// The other computations are formulas, such as reducers and the bodies of fusions.
std::vector<Computation*> ExecutedComputations(const Module& module);

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_TARGET_H_
