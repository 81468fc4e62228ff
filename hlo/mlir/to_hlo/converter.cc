#include "hlo/mlir/to_hlo/converter.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "hlo/mlir/to_hlo/conversion.h"
#include "hlo/mlir/to_hlo/rules.h"
#include "hlo/shape_inference.h"
#include "xla/limit_table.h"
#include "xla/status.h"

namespace tilewright::mlir {
namespace {

constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;

bool IsConstant(const Instruction& x) {
  return x.opcode() == Opcode::kConstant ||
         (x.opcode() == Opcode::kBroadcast && x.operand_count() == 1 &&
          x.operand(0).opcode() == Opcode::kConstant);
}

Instruction& CopyConstant(const Instruction& constant, Computation& computation) {
  Operands operands;
  for (const Instruction* operand : constant.operands())
    operands.push_back(&computation.AddCopy(*operand, {}));
  return computation.AddCopy(constant, std::move(operands));
}

void AddUsesBefore(ValueId first, const Region& region, ValueIds& uses) {
  for (const Op& op : region.ops) {
    std::ranges::copy_if(op.operands, std::back_inserter(uses),
                         [&](ValueId v) { return v < first; });
    for (const Region& inner : op.regions) AddUsesBefore(first, inner, uses);
  }
}

}  // namespace

Instruction& AddTuple(Computation& computation, const Operands& elements) {
  Shape shape;
  for (const Instruction* element : elements) shape.elements().push_back(element->shape());
  return computation.Add({Opcode::kTuple, std::move(shape), elements});
}

Instruction& Packed(Computation& computation, const Operands& values) {
  return values.size() == 1 ? *values[0] : AddTuple(computation, values);
}

Operands Unpacked(Instruction& tuple) {
  Operands elements;
  for (const Shape& shape : tuple.shape().elements()) {
    elements.push_back(&tuple.parent().Add(
        {Opcode::kGetTupleElement, shape, {&tuple}, TupleIndex{std::ssize(elements)}}));
    elements.back()->InheritOrigin(tuple);
  }
  return elements;
}

Converter::Converter(const Program& program, const Limits& limits, Module& module)
    : program_(program),
      limits_(limits),
      module_(module),
      locations_(module.mutable_annotations().sources),
      instructions_(program.value_count()) {}

absl::Status Converter::Error(const Op& op, absl::StatusCode code, absl::string_view cause,
                              absl::string_view remedy) const {
  position_of_error_ = op.position;
  std::string place = module_.file_name().empty() ? module_.name() : module_.file_name();
  if (op.position.line != 0)
    absl::StrAppend(&place, ":", op.position.line, ":", op.position.column);
  const std::string source =
      SourceLine(locations_.Convert(op.location), module_.annotations().sources);
  if (!source.empty()) absl::StrAppend(&place, " (", source, ")");
  return tilewright::Error(code, absl::StrCat(place, ": ", op.name), cause, remedy);
}

absl::Status Converter::Declare(absl::Span<const Op> ops) {
  for (const Op& op : ops) {
    AttributeReader attributes(op);
    const absl::string_view symbol = attributes.Text("sym_name");
    if (op.name == "sdy.mesh" && op.Find("mesh") != nullptr) {
      shardings_.AddMesh(symbol, *op.Find("mesh"), attributes);
    } else if (op.name != "func" || op.regions.size() != 1) {
      return Error(op, kInvalid, "a module holds only functions and meshes",
                   "put the op in a function named @main");
    } else if (!functions_.emplace(symbol, Declared{&op}).second) {
      return Error(op, kInvalid, absl::StrCat("@", symbol, " is defined twice"),
                   "rename one of the two");
    }
    if (!attributes.fault().empty()) return Error(op, kInvalid, attributes.fault(), "correct it");
  }
  return absl::OkStatus();
}

absl::StatusOr<Computation*> Converter::Function(const Op& caller, absl::string_view symbol) {
  const auto found = functions_.find(symbol);
  if (found == functions_.end()) {
    return Error(caller, kInvalid, absl::StrCat("there is no function @", symbol),
                 "define it in the module");
  }
  Declared& declared = found->second;
  if (declared.computation != nullptr) return declared.computation;
  if (std::exchange(declared.is_open, true)) {
    return Error(caller, kInvalid, absl::StrCat("@", symbol, " calls itself"),
                 "use a while loop in place of recursion");
  }
  ASSIGN_OR_RETURN(declared.computation,
                   Close(*declared.function, declared.function->regions[0], symbol));
  return declared.computation;
}

Instruction& Converter::AddParameter(const Region::Argument& argument, Computation& computation) {
  Annotations annotations;
  annotations.metadata = locations_.Convert(argument.location);
  const std::string& name = annotations.metadata.op_name;
  const int64_t number = std::ssize(computation.parameters());
  Instruction& parameter =
      computation.Add({.opcode = Opcode::kParameter,
                       .shape = program_.TypeOf(argument.value),
                       .attributes = ParameterNumber{number},
                       .name = name.empty() ? absl::StrCat("arg", number) : name});
  parameter.set_position(argument.position);
  if (annotations != Annotations()) parameter.set_annotations(std::move(annotations));
  return parameter;
}

absl::StatusOr<Computation*> Converter::Close(const Op& owner, const Region& region,
                                              absl::string_view name) {
  Computation& computation = module_.AddComputation(name);
  Operands parameters;
  for (const Region::Argument& argument : region.arguments)
    parameters.push_back(&AddParameter(argument, computation));
  ASSIGN_OR_RETURN(const Operands results, Convert(owner, region, computation, parameters, {}));
  computation.set_root(Packed(computation, results));
  return &computation;
}

absl::StatusOr<Operands> Converter::Convert(const Op& owner, const Region& region,
                                            Computation& computation,
                                            absl::Span<Instruction* const> arguments,
                                            Captures captures) {
  if (region.ops.empty() ||
      (region.ops.back().name != "return" && region.ops.back().name != "sdy.return"))
    return Error(owner, kInvalid, "its region does not end in a return", "add one");
  if (depth_ > limits_.call_depth) {
    return Error(owner, absl::StatusCode::kResourceExhausted,
                 absl::StrCat("calls nest deeper than ", NameLimit(limits_, &Limits::call_depth)),
                 "inline some of the calls, or raise the limit");
  }
  Operands hidden(captures.stand_ins.begin(), captures.stand_ins.end());
  const auto swap_captures = [&] {
    for (size_t i = 0; i < hidden.size(); ++i)
      std::swap(hidden[i], instructions_[captures.values[i]]);
  };
  ++depth_;
  swap_captures();
  const absl::Cleanup leave = [&] {
    --depth_;
    swap_captures();
  };
  ValueIds declared;
  for (const Region::Argument& argument : region.arguments) declared.push_back(argument.value);
  RETURN_IF_ERROR(Bind(owner, declared, arguments));
  for (const Op& op : absl::MakeSpan(region.ops).first(region.ops.size() - 1))
    RETURN_IF_ERROR(ConvertOp(op, computation));
  Operands results;
  for (const ValueId value : region.ops.back().operands) {
    ASSIGN_OR_RETURN(results.emplace_back(), Find(region.ops.back(), value, computation));
  }
  return results;
}

absl::Status Converter::ConvertOp(const Op& op, Computation& computation) {
  Operands operands;
  for (const ValueId value : op.operands) {
    ASSIGN_OR_RETURN(operands.emplace_back(), Find(op, value, computation));
  }
  // On the heap, since calls may nest deeply.
  const auto conversion = std::make_unique<Conversion>(*this, op, computation, std::move(operands));
  ASSIGN_OR_RETURN(const Operands results, conversion->Finish(ApplyRule(op.name, *conversion)));
  return Bind(op, op.results, results);
}

absl::Status Converter::Bind(const Op& op, absl::Span<const ValueId> values,
                             absl::Span<Instruction* const> instructions) {
  if (values.size() != instructions.size()) {
    return Error(op, kInvalid,
                 absl::StrCat("it declares ", values.size(), " values where there are ",
                              instructions.size()),
                 "correct its results, or the arguments of its region");
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const Shape& declared = program_.TypeOf(values[i]);
    if (!SameBounds(declared, instructions[i]->shape())) {
      return Error(op, kInvalid,
                   absl::StrCat("it declares ", declared.ToString(), " for a value that is ",
                                instructions[i]->shape().ToString()),
                   "correct the type");
    }
    instructions_[values[i]] = instructions[i];
  }
  return absl::OkStatus();
}

ValueIds Converter::CapturedBy(absl::Span<const Region> regions) const {
  ValueIds uses;
  for (const Region& region : regions) AddUsesBefore(region.first_value, region, uses);
  std::ranges::sort(uses);
  uses.erase(std::unique(uses.begin(), uses.end()), uses.end());
  const auto is_constant = [&](ValueId value) {
    return instructions_[value] != nullptr && IsConstant(*instructions_[value]);
  };
  uses.erase(std::remove_if(uses.begin(), uses.end(), is_constant), uses.end());
  return uses;
}

absl::StatusOr<Instruction*> Converter::Find(const Op& user, ValueId value,
                                             Computation& computation) const {
  Instruction* instruction = instructions_[value];
  if (instruction != nullptr && &instruction->parent() == &computation) return instruction;
  if (instruction != nullptr && IsConstant(*instruction))
    return &CopyConstant(*instruction, computation);
  return Error(user, absl::StatusCode::kUnimplemented,
               "it reads a value from outside its region that is no constant",
               "pass the value as an operand; only while, case and if can read others");
}

}  // namespace tilewright::mlir
