#include <string>
#include <utility>

#include "absl/strings/strip.h"
#include "hlo/mlir/to_hlo/fields.h"
#include "hlo/mlir/to_hlo/special_rules.h"
#include "xla/status.h"

namespace tilewright::mlir::rule {
namespace {

// Bytecode has no CHLO, and keeps the ops that XLA has instructions for as calls of `mhlo.NAME`.
Converted Instructed(Conversion& c, Opcode opcode) {
  AttributeReader own = c.attributes.Within(c.attributes.Find("mhlo.attributes"));
  return c.ResultsOf(
      c.Add({opcode, c.packed_type(), c.operands, AttributesFor(opcode, c.operands, own)}));
}

// Its dimensions are six lists, in the order of CHLO's attribute.
Converted RaggedDot(Conversion& c) {
  AttributeReader own = c.attributes.Within(c.attributes.Find("mhlo.attributes"));
  std::vector<Dims> lists;
  for (const Attribute* list : own.Items("ragged_dot_dimension_numbers"))
    lists.push_back(IntegersIn(*list).value_or(Dims()));
  if (lists.size() != 6) return c.Invalid("its dimensions are not those of a ragged dot");
  auto config = std::get<RaggedDotDimensions>(AttributesFor(Opcode::kRaggedDot, c.operands, own));
  config = {{lists[0], lists[2], lists[1], lists[3], config.dot.precision}, lists[4], lists[5]};
  return c.ResultsOf(c.Add({Opcode::kRaggedDot, c.packed_type(), c.operands, config}));
}

// An exact answer is a good approximation. The operands are arrays, and then a scalar for each.
Converted ApproximateTopK(Conversion& c, const std::vector<Computation*>& comparator) {
  AttributeReader config = c.attributes.Within(c.attributes.Find("mhlo.backend_config"));
  const int64_t dimension = config.Integer("reduction_dim");
  if (c.op.results.size() < 2 || c.operands.size() != 2 * c.op.results.size() || dimension < 0 ||
      dimension >= c.type().rank())
    return c.Invalid("its operands or its dimension do not suit ApproxTopK");
  c.operands.resize(c.op.results.size());
  Operands results = Unpacked(
      c.builder.Add({Opcode::kSort, {}, c.operands, SortConfig{dimension, true}, comparator}));
  for (Instruction*& sorted : results)
    sorted = &c.builder.SliceInDim(*sorted, dimension, 0, c.type().dim(dimension));
  return results;
}

}  // namespace

Converted CustomCall(Conversion& c) {
  absl::string_view target = c.attributes.Text("call_target_name");
  if (target == "shape_assertion")
    return c.Unsupported("it checks a symbolic size", kExportFixedSizes);
  std::vector<Computation*> callees;
  for (const Attribute* symbol : c.attributes.Items("called_computations")) {
    ASSIGN_OR_RETURN(callees.emplace_back(), c.converter.Function(c.op, symbol->text));
  }
  if (target == "ApproxTopK") return ApproximateTopK(c, callees);
  if (target == "chlo.ragged_dot") return RaggedDot(c);
  if (absl::ConsumePrefix(&target, "mhlo.")) {
    const std::optional<Opcode> opcode = OpcodeNamed(target);
    if (opcode && (Has(*opcode, kElementwise) || opcode == Opcode::kTopk))
      return Instructed(c, *opcode);
  }
  for (const absl::string_view name : {"backend_config", "mhlo.backend_config"}) {
    const Attribute* config = c.attributes.Find(name);
    if (config == nullptr) continue;
    const std::optional<std::string> text =
        config->kind == Attribute::Kind::kString ? std::string(config->text) : Print(*config);
    if (!text) c.attributes.Fail(name, "is too large");
    c.annotations.backend_config = text.value_or("");
  }
  return c.Emit(Opcode::kCustomCall, std::move(callees));
}

}  // namespace tilewright::mlir::rule
