#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "hlo/mlir/to_hlo/rules.h"
#include "hlo/mlir/to_hlo/special_rules.h"
#include "xla/status.h"

namespace tilewright::mlir::rule {
namespace {

// A tuple of `first` and then the values that regions capture.
absl::StatusOr<Instruction*> WithCaptured(Conversion& c, Operands first, const ValueIds& captured) {
  for (const ValueId value : captured) {
    ASSIGN_OR_RETURN(first.emplace_back(), c.converter.Find(c.op, value, c.builder.computation()));
  }
  return &AddTuple(c.builder.computation(), first);
}

enum class Returns { kResults, kResultsAndCaptured };

// A computation whose one parameter is a tuple like `state`, which WithCaptured() made.
absl::StatusOr<Computation*> OnTuple(Conversion& c, const Region& region, absl::string_view name,
                                     const Instruction& state, const ValueIds& captured,
                                     Returns returns) {
  Computation& computation = c.converter.module().AddComputation(name);
  Instruction& parameter =
      computation.Add({Opcode::kParameter, state.shape(), {}, ParameterNumber()});
  parameter.set_position(c.op.position);
  const Operands elements = Unpacked(parameter);
  const auto arguments = absl::MakeSpan(elements).first(elements.size() - captured.size());
  const auto stand_ins = absl::MakeSpan(elements).last(captured.size());
  ASSIGN_OR_RETURN(Operands results, c.converter.Convert(c.op, region, computation, arguments,
                                                         {captured, stand_ins}));
  if (returns == Returns::kResults) {
    computation.set_root(Packed(computation, results));
  } else {
    results.insert(results.end(), stand_ins.begin(), stand_ins.end());
    computation.set_root(AddTuple(computation, results));
  }
  return &computation;
}

}  // namespace

Converted Call(Conversion& c) {
  ASSIGN_OR_RETURN(Computation * callee, c.converter.Function(c.op, c.attributes.Text("callee")));
  return c.Emit(Opcode::kCall, {callee});
}

Converted Composite(Conversion& c) {
  const absl::string_view name = c.attributes.Text("name");
  const Attribute* own = c.attributes.Find("composite_attributes");
  // Newer releases of JAX save ops of CHLO so. Some have instructions, which beat their formulas.
  constexpr absl::string_view kInstructions[] = {
      "chlo.acos", "chlo.acosh", "chlo.asin",  "chlo.asinh", "chlo.atanh",
      "chlo.cosh", "chlo.erf",   "chlo.mulhi", "chlo.sinh",  "chlo.top_k"};
  if (c.op.regions.empty() && std::ranges::count(kInstructions, name) > 0) {
    Op plain = c.op;
    plain.attributes = own != nullptr ? own->entries : NamedAttributes();
    Conversion inner(c.converter, plain, c.builder.computation(), c.operands);
    return inner.Finish(ApplyRule(name, inner));
  }
  ASSIGN_OR_RETURN(Computation * callee,
                   c.converter.Function(c.op, c.attributes.Text("decomposition")));
  FrontendAttributes& frontend = c.annotations.frontend_attributes;
  std::erase_if(frontend,
                [](const auto& entry) { return absl::StartsWith(entry.first, "composite."); });
  frontend.emplace_back("composite.attributes", own != nullptr ? Print(*own).value_or("{}") : "{}");
  frontend.emplace_back("composite.name", name);
  frontend.emplace_back("composite.version", absl::StrCat(c.attributes.Integer("version", 0)));
  std::ranges::sort(frontend);
  return c.ResultsOf(
      c.Add({Opcode::kCall, c.packed_type(), c.operands, CallConfig{true}, {callee}}));
}

// What its regions read from outside goes round the loop unchanged.
Converted While(Conversion& c) {
  const ValueIds captured = c.converter.CapturedBy(c.op.regions);
  ASSIGN_OR_RETURN(Instruction * state, WithCaptured(c, c.operands, captured));
  ASSIGN_OR_RETURN(Computation * condition,
                   OnTuple(c, c.op.regions[0], "condition", *state, captured, Returns::kResults));
  ASSIGN_OR_RETURN(Computation * body, OnTuple(c, c.op.regions[1], "body", *state, captured,
                                               Returns::kResultsAndCaptured));
  c.annotations.sharding = {};
  Operands results =
      Unpacked(c.Add({Opcode::kWhile, state->shape(), {state}, {}, {body, condition}}));
  results.resize(c.operands.size());
  return results;
}

Converted Conditional(Conversion& c) {
  std::vector<Computation*> branches;
  for (const Region& region : c.op.regions) {
    const ValueIds captured = c.converter.CapturedBy({&region, 1});
    ASSIGN_OR_RETURN(c.operands.emplace_back(), WithCaptured(c, {}, captured));
    ASSIGN_OR_RETURN(branches.emplace_back(),
                     OnTuple(c, region, "branch", *c.operands.back(), captured, Returns::kResults));
  }
  return c.Emit(Opcode::kConditional, std::move(branches));
}

Converted Barrier(Conversion& c) {
  c.operands = {&Packed(c.builder.computation(), c.operands)};
  return c.Emit(Opcode::kOptBarrier);
}

}  // namespace tilewright::mlir::rule
