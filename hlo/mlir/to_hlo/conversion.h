#ifndef TILEWRIGHT_HLO_MLIR_TO_HLO_CONVERSION_H_
#define TILEWRIGHT_HLO_MLIR_TO_HLO_CONVERSION_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/builder.h"
#include "hlo/mlir/to_hlo/attribute_reader.h"
#include "hlo/mlir/to_hlo/converter.h"

namespace tilewright::mlir {

// What stands for the results of an op.
using Converted = absl::StatusOr<Operands>;

// One op on its way into a computation: all that its rule works with.
struct Conversion {
  Conversion(Converter& converter, const Op& op, Computation& computation, Operands operands);

  const Shape& type(int64_t result = 0) const {
    return converter.program().TypeOf(op.results[result]);
  }
  // That of the only result, or else the tuple of all.
  Shape packed_type() const;

  // An instruction that does the op's main work, and so takes its annotations. It is not checked.
  Instruction& Add(InstructionSpec spec);
  // The same, with the op's operands, attributes and type. Returns the op's results.
  Operands Emit(Opcode opcode, std::vector<Computation*> callees = {});
  // Likewise, with the op's regions as the callees.
  Converted EmitWithRegions(Opcode opcode);
  Operands ResultsOf(Instruction& packed) const;

  absl::Status Invalid(absl::string_view cause) const;
  absl::Status Unsupported(absl::string_view cause, absl::string_view remedy) const;
  // Gives the op's place to all that its rule has added, and reports any fault on the way.
  Converted Finish(Converted results);

  Converter& converter;
  const Op& op;
  Operands operands;
  AttributeReader attributes;
  Builder builder;
  Annotations annotations;
  const int32_t first_id;
};

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TO_HLO_CONVERSION_H_
