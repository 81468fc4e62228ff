#ifndef TILEWRIGHT_PASSES_SPMD_ROUGH_COSTS_H_
#define TILEWRIGHT_PASSES_SPMD_ROUGH_COSTS_H_

#include <map>
#include <vector>

#include "hlo/module.h"
#include "passes/cluster.h"

namespace tilewright::spmd {

// Prices work on a cluster well enough to rank shardings, and quickly enough to try thousands.
class RoughCosts {
 public:
  struct Exchange {
    // An all-reduce is two of these: it scatters sums, and then gathers them.
    double Seconds(double whole_bytes) const { return start + whole_bytes * seconds_per_byte; }

    double start = 0;
    double seconds_per_byte = 0;
  };
  struct Total {
    double seconds = 0;
    double memory_bytes = 0;
  };

  explicit RoughCosts(const Cluster& cluster) : cluster_(cluster) {}

  const Cluster& cluster() const { return cluster_; }

  // `sizes` are those that one device has of each operand, and then of the first result.
  double WorkSeconds(const Instruction& instruction, absl::Span<const Dims> sizes) const;
  // Of an array that `source` gives.
  double BytesPerElement(const Instruction& source, ElementType type) const;
  Exchange ExchangeAmong(const std::vector<Dims>& groups);

  // Of one device, in a module that is partitioned or has no other.
  Total Of(const Module& module);

 private:
  double ProductSeconds(const Instruction& product, absl::Span<const Dims> sizes) const;
  double CollectiveSeconds(const Instruction& collective);
  Total Of(const Computation& computation);

  const Cluster& cluster_;
  std::map<std::vector<Dims>, Exchange> exchanges_;
};

// How often an instruction is taken to run each computation that it steers.
double RepeatsIn(const Instruction& instruction);

}  // namespace tilewright::spmd

#endif  // TILEWRIGHT_PASSES_SPMD_ROUGH_COSTS_H_
