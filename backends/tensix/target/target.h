#ifndef TILEWRIGHT_BACKENDS_TENSIX_TARGET_TARGET_H_
#define TILEWRIGHT_BACKENDS_TENSIX_TARGET_TARGET_H_

#include <memory>
#include <string>
#include <utility>

#include "backends/tensix/plan/search.h"
#include "backends/tensix/target/precision.h"
#include "flags/options.h"
#include "passes/target.h"

namespace tilewright::tensix {

class PlanMemory;

// Every instruction runs with this much L1 on each core.
inline constexpr int64_t kLeastBufferBytes = 128 << 10;

// A fusion body in the loop-nest form, with a first plan that fits wherever its tensors are.
struct Lowered {
  Nests nests;  // Without variants if the body writes no element.
  RankedPlan first_plan;
  Fidelity fidelity = Fidelity::kHiFi4;
  bool one_pass_products = false;
};

// The part of a chip that the options allow, as the passes and the planner see it.
class TensixTarget final : public Target {
 public:
  static absl::StatusOr<std::unique_ptr<TensixTarget>> Create(const Options& options);
  static absl::StatusOr<std::unique_ptr<TensixTarget>> Create(const Options& options,
                                                              Device device);

  const Cluster* cluster() const override { return cluster_.get(); }
  void set_cluster(std::shared_ptr<const Cluster> cluster) { cluster_ = std::move(cluster); }

  bool Holds(ElementType type) const override;
  std::string Objection(const Instruction& instruction) const override;
  std::optional<Slicing> SlicingFor(const Instruction& product) const override;
  absl::StatusOr<double> EstimateCycles(const Computation& body) const override;

  // Equal bodies give the same object.
  absl::StatusOr<std::shared_ptr<const Lowered>> Lower(const Computation& body) const;

  // As Backend::SharePlansWith(), for a target with the same description of its device.
  void SharePlansWith(const TensixTarget& other);
  PlanMemory& memory() const { return *memory_; }

  const Options& options() const { return options_; }
  const Device& device() const { return *resources_.device; }
  const PrecisionRules& precision() const { return precision_; }
  // The grid, and all of the L1 above the firmware. It lists no tensors.
  const Resources& resources() const { return resources_; }
  // The same with every tensor of a kernel in DRAM, and with its fidelity.
  Resources ResourcesFor(const Lowered& lowered) const;

 private:
  TensixTarget(Options options, Device device, PrecisionRules precision);
  bool MayStoreBlockFloats(const Computation& body) const;
  absl::StatusOr<std::shared_ptr<const Lowered>> LowerAnew(const Computation& body,
                                                           ProductPrecision precision) const;

  Options options_;
  std::shared_ptr<PlanMemory> memory_;
  PrecisionRules precision_;
  Resources resources_;
  std::shared_ptr<const Cluster> cluster_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_TARGET_TARGET_H_
