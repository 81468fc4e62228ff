#ifndef TILEWRIGHT_HLO_MLIR_TO_HLO_CONVERTER_H_
#define TILEWRIGHT_HLO_MLIR_TO_HLO_CONVERTER_H_

#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "hlo/mlir/ir.h"
#include "hlo/mlir/to_hlo/locations.h"
#include "hlo/mlir/to_hlo/shardings.h"
#include "hlo/module.h"
#include "xla/limits.h"

namespace tilewright::mlir {

// Turns functions and regions into the computations of one module. What each op becomes is the
// business of its Rule. Shapes are taken as they are written, and left to the verifier.
class Converter {
 public:
  // The values from outside that a region reads, and what stands for each of them within.
  struct Captures {
    absl::Span<const ValueId> values = {};
    absl::Span<Instruction* const> stand_ins = {};
  };

  Converter(const Program& program, const Limits& limits, Module& module);

  const Program& program() const { return program_; }
  Module& module() const { return module_; }
  LocationConverter& locations() { return locations_; }
  const ShardingConverter& shardings() const { return shardings_; }
  // Those of the manual computations that are being converted.
  std::vector<absl::string_view>& manual_axes() { return manual_axes_; }

  // Takes note of the functions and meshes among the ops.
  absl::Status Declare(absl::Span<const Op> ops);

  absl::StatusOr<Computation*> Function(const Op& caller, absl::string_view symbol);
  // With a parameter for each argument. From outside it may read only constants.
  absl::StatusOr<Computation*> Close(const Op& owner, const Region& region, absl::string_view name);
  // Adds the region's ops to `computation`, and returns its results.
  absl::StatusOr<Operands> Convert(const Op& owner, const Region& region, Computation& computation,
                                   absl::Span<Instruction* const> arguments, Captures captures);
  Instruction& AddParameter(const Region::Argument& argument, Computation& computation);

  // What the regions read from outside, but for constants, which are copied in.
  ValueIds CapturedBy(absl::Span<const Region> regions) const;
  absl::StatusOr<Instruction*> Find(const Op& user, ValueId value, Computation& computation) const;

  // "FILE:LINE:COLUMN (model.py:40): OP: CAUSE", and the remedy.
  absl::Status Error(const Op& op, absl::StatusCode code, absl::string_view cause,
                     absl::string_view remedy) const;
  // Of the op in the last error.
  TextPosition position_of_error() const { return position_of_error_; }

 private:
  struct Declared {
    const Op* function = nullptr;
    Computation* computation = nullptr;
    bool is_open = false;
  };

  absl::Status ConvertOp(const Op& op, Computation& computation);
  absl::Status Bind(const Op& op, absl::Span<const ValueId> values,
                    absl::Span<Instruction* const> instructions);

  const Program& program_;
  const Limits& limits_;
  Module& module_;
  mutable LocationConverter locations_;
  ShardingConverter shardings_;
  std::vector<absl::string_view> manual_axes_;
  absl::flat_hash_map<absl::string_view, Declared> functions_;
  std::vector<Instruction*> instructions_;  // By value.
  int64_t depth_ = 0;
  mutable TextPosition position_of_error_;
};

// The only one of `values`, or else their tuple.
Instruction& Packed(Computation& computation, const Operands& values);
Instruction& AddTuple(Computation& computation, const Operands& elements);
// The elements of a tuple.
Operands Unpacked(Instruction& tuple);

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TO_HLO_CONVERTER_H_
