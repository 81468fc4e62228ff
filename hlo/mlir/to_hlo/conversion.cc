#include "hlo/mlir/to_hlo/conversion.h"

#include <algorithm>
#include <string>
#include <utility>

#include "hlo/implicit_operands.h"
#include "hlo/mlir/to_hlo/fields.h"
#include "xla/status.h"

namespace tilewright::mlir {

Conversion::Conversion(Converter& converter, const Op& op, Computation& computation,
                       Operands operands)
    : converter(converter),
      op(op),
      operands(std::move(operands)),
      attributes(op),
      builder(computation),
      first_id(computation.id_bound()) {
  annotations.metadata = converter.locations().Convert(op.location);
  if (std::optional<Sharding> sharding =
          converter.shardings().Find(attributes, converter.manual_axes()))
    annotations.sharding = Box(*std::move(sharding));
  if (const Attribute* frontend = op.Find("mhlo.frontend_attributes")) {
    for (const auto& [name, value] : frontend->entries) {
      if (value->kind == Attribute::Kind::kString)
        annotations.frontend_attributes.emplace_back(name, value->text);
    }
    FrontendAttributes& all = annotations.frontend_attributes;
    std::ranges::sort(all);
    const auto repeated = std::ranges::unique(all, {}, &FrontendAttributes::value_type::first);
    all.erase(repeated.begin(), repeated.end());
  }
}

Shape Conversion::packed_type() const {
  if (op.results.size() == 1) return type();
  Shape tuple;
  for (int64_t i = 0; i < std::ssize(op.results); ++i) tuple.elements().push_back(type(i));
  return tuple;
}

Instruction& Conversion::Add(InstructionSpec spec) {
  Instruction& added = builder.computation().Add(std::move(spec));
  added.set_position(op.position);
  if (annotations != Annotations()) added.set_annotations(annotations);
  return added;
}

Operands Conversion::Emit(Opcode opcode, std::vector<Computation*> callees) {
  InstructionSpec spec = {opcode, packed_type(), operands,
                          AttributesFor(opcode, operands, attributes), std::move(callees)};
  if (opcode == Opcode::kSelect || opcode == Opcode::kClamp) ExpandImplicitOperands(spec);
  return ResultsOf(Add(std::move(spec)));
}

Converted Conversion::EmitWithRegions(Opcode opcode) {
  std::vector<Computation*> callees;
  for (const Region& region : op.regions) {
    ASSIGN_OR_RETURN(callees.emplace_back(), converter.Close(op, region, "region"));
  }
  return Emit(opcode, std::move(callees));
}

Operands Conversion::ResultsOf(Instruction& packed) const {
  return op.results.size() == 1 ? Operands{&packed} : Unpacked(packed);
}

absl::Status Conversion::Invalid(absl::string_view cause) const {
  return converter.Error(op, absl::StatusCode::kInvalidArgument, cause,
                         "correct its operands, attributes or types");
}

absl::Status Conversion::Unsupported(absl::string_view cause, absl::string_view remedy) const {
  return converter.Error(op, absl::StatusCode::kUnimplemented, cause, remedy);
}

Converted Conversion::Finish(Converted results) {
  if (!attributes.fault().empty()) return Invalid(attributes.fault());
  if (!builder.status().ok()) return Invalid(builder.status().message());
  const Instruction* first_helper = nullptr;
  for (int32_t id = first_id; id < builder.computation().id_bound(); ++id) {
    Instruction& added = *builder.computation().WithId(id);
    if (added.has_annotations() || added.position().line != 0) continue;
    if (first_helper != nullptr) {
      added.InheritOrigin(*first_helper);
      continue;
    }
    first_helper = &added;
    added.set_position(op.position);
    Annotations origin;
    origin.metadata = annotations.metadata;
    if (origin != Annotations()) added.set_annotations(std::move(origin));
  }
  return results;
}

}  // namespace tilewright::mlir
