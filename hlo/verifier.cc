#include "hlo/verifier.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "hlo/annotations.h"
#include "hlo/inference/checks.h"
#include "hlo/limits.h"
#include "hlo/shape_inference.h"
#include "xla/status.h"

// The invariants:
//  - The module has an entry, and its entry layout and aliases suit that computation.
//  - Computations do not call themselves, even indirectly, and calls nest within the limit.
//  - A computation has a root, and parameters numbered 0, 1, ... with no gap and none twice.
//  - Operands and control predecessors are live instructions of the same computation, and form no
//    cycle.
//  - Shapes are valid, bounded and within the limits, and each is what its opcode's rule infers.
//  - Shardings and parameter replications suit their instruction's shape.

namespace tilewright {
namespace {

constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;
constexpr absl::string_view kFixTheGraph =
    "correct the code that built or rewrote this computation";

absl::Status CheckSharding(const Sharding& sharding, const Shape& shape) {
  if (sharding.kind == Sharding::Kind::kTuple) {
    const std::vector<const Shape*> leaves = shape.Leaves();
    // XLA gives an empty tuple a sharding too, so the count may be higher.
    REQUIRE(shape.is_tuple() && sharding.leaves.size() >= leaves.size(),
            "its sharding has %d parts, which does not suit %s", sharding.leaves.size(),
            shape.ToString());
    if (sharding.leaves.size() > leaves.size()) return absl::OkStatus();
    for (size_t i = 0; i < leaves.size(); ++i)
      RETURN_IF_ERROR(CheckSharding(sharding.leaves[i], *leaves[i]));
  } else if (sharding.kind == Sharding::Kind::kTiled && shape.is_array()) {
    const int64_t rank = std::ssize(sharding.tiles) - std::ssize(sharding.last_tile_dims) -
                         (sharding.replicate_last_tile_dim ? 1 : 0);
    REQUIRE(rank == shape.rank(), "its sharding tiles %d dimensions, but %s has %d", rank,
            shape.ToString(), shape.rank());
  }
  return absl::OkStatus();
}

absl::Status CheckAnnotations(const Instruction& instruction) {
  const Annotations& annotations = instruction.annotations();
  if (annotations.sharding.has_value())
    RETURN_IF_ERROR(CheckSharding(*annotations.sharding, instruction.shape()));
  if (annotations.parameter_replication.empty()) return absl::OkStatus();
  REQUIRE(instruction.opcode() == Opcode::kParameter, "only a parameter has parameter_replication");
  return infer::CheckCount("parameter_replication", annotations.parameter_replication.size(),
                           std::ssize(instruction.shape().Leaves()));
}

struct ShapeExtent {
  int64_t rank = 0;
  int64_t nesting = 0;
  int64_t parts = 1;
};

ShapeExtent ExtentOf(const Shape& shape) {
  ShapeExtent most = {.rank = shape.rank()};
  for (const Shape& element : shape.elements()) {
    const ShapeExtent inner = ExtentOf(element);
    most = {std::max(most.rank, inner.rank), std::max(most.nesting, inner.nesting + 1),
            most.parts + inner.parts};
  }
  return most;
}

absl::Status CheckExtent(const Instruction& instruction, ShapeExtent extent, const Limits& limits) {
  const auto [rank, nesting, parts] = extent;
  if (rank > limits.rank) {
    return instruction.Error(
        absl::StatusCode::kResourceExhausted,
        absl::StrCat("it has ", rank, " dimensions, more than ", NameLimit(limits, &Limits::rank)),
        "merge some dimensions, or raise the limit");
  }
  if (nesting <= limits.nesting) return absl::OkStatus();
  return instruction.Error(
      absl::StatusCode::kResourceExhausted,
      absl::StrCat("its tuples nest deeper than ", NameLimit(limits, &Limits::nesting)),
      "flatten the tuples, or raise the limit");
}

absl::Status VerifyShape(const Instruction& instruction) {
  const Shape& shape = instruction.shape();
  if (const absl::Status valid = ValidateShape(shape); !valid.ok()) {
    return instruction.Error(kInvalid, valid.message(), "correct the shape");
  }
  if (IsUnbounded(shape)) {
    return instruction.Error(
        absl::StatusCode::kUnimplemented,
        absl::StrCat(shape.ToString(), " has a dimension without a bound"),
        "write a bound such as <=1024 in place of ?, or export the program with fixed sizes");
  }
  const absl::StatusOr<Shape> inferred = InferShape(instruction);
  if (!inferred.ok()) {
    return instruction.Error(kInvalid, inferred.status().message(),
                             "correct its operands or attributes");
  }
  if (!SameBounds(*inferred, shape)) {
    return instruction.Error(
        kInvalid,
        absl::StrFormat("its shape is %s, but this %s gives %s", shape.ToString(),
                        Name(instruction.opcode()), inferred->ToString()),
        absl::StrFormat("make its shape %s, or correct its operands", inferred->ToString()));
  }
  return absl::OkStatus();
}

absl::Status VerifyParameterNumber(const Instruction& parameter) {
  const int64_t number = parameter.get<ParameterNumber>().number;
  const std::vector<Instruction*>& all = parameter.parent().parameters();
  constexpr absl::string_view kRemedy = "number the parameters 0, 1, 2 and so on";
  if (number < 0 || number >= std::ssize(all) || all[number] != &parameter) {
    return parameter.Error(kInvalid, absl::StrCat("parameter number ", number, " is not its own"),
                           kRemedy);
  }
  if (number > 0 && all[number - 1] == nullptr) {
    return parameter.Error(
        kInvalid,
        absl::StrCat("there is a gap in the parameter numbers: ", number - 1, " is missing"),
        kRemedy);
  }
  return absl::OkStatus();
}

absl::Status CheckEntryLayout(const Module& module) {
  const ProgramShape& layout = module.entry_layout();
  RETURN_IF_ERROR(ValidateShape(layout.result));
  for (const Shape& parameter : layout.parameters) RETURN_IF_ERROR(ValidateShape(parameter));
  return infer::CheckSignature(module.entry(), layout.parameters, layout.result);
}

absl::Status CheckAliases(const Module& module) {
  const ProgramShape& layout = module.entry_layout();
  const auto argument = [&](int64_t number, DimSpan index) {
    return number >= 0 && number < std::ssize(layout.parameters)
               ? Subshape(layout.parameters[number], index)
               : nullptr;
  };
  for (const Alias& alias : module.input_output_aliases()) {
    const Shape* input = argument(alias.operand, alias.operand_index);
    const Shape* output = Subshape(layout.result, alias.output_index);
    REQUIRE(input != nullptr && output != nullptr && input->byte_size() == output->byte_size(),
            "output %s cannot share a buffer with part %s of parameter %d",
            infer::Braced(alias.output_index), infer::Braced(alias.operand_index), alias.operand);
  }
  for (const BufferDonor& donor : module.annotations().buffer_donors) {
    REQUIRE(argument(donor.parameter, donor.index) != nullptr,
            "there is no part %s of parameter %d to donate", infer::Braced(donor.index),
            donor.parameter);
  }
  return absl::OkStatus();
}

class Verifier {
 public:
  // `limits` is null for a module that passes have made: only input is held to them.
  Verifier(const Module& module, const Limits* limits) : module_(module), limits_(limits) {}

  absl::Status Run() {
    if (!module_.has_entry())
      return ModuleError("the module has no entry computation", kFixTheGraph);
    for (const Computation* computation : module_.PostOrder())
      RETURN_IF_ERROR(VerifyComputation(*computation));
    current_ = nullptr;
    if (const absl::Status status = CheckEntryLayout(module_); !status.ok()) {
      return ModuleError(
          absl::StrCat("entry_computation_layout does not suit the entry: ", status.message()),
          "correct it, or leave it out of the header");
    }
    if (const absl::Status status = CheckAliases(module_); !status.ok()) {
      return ModuleError(
          status.message(),
          "correct input_output_alias and buffer_donor, or leave them out of the header");
    }
    return absl::OkStatus();
  }

  const Instruction* current() const { return current_; }

 private:
  absl::Status ModuleError(absl::string_view cause, absl::string_view remedy) const {
    return Error(kInvalid, module_.file_name().empty() ? module_.name() : module_.file_name(),
                 cause, remedy);
  }

  absl::Status VerifyComputation(const Computation& computation) {
    current_ = nullptr;
    if (&computation.parent() != &module_ || !computation.has_root() ||
        !computation.Contains(computation.root())) {
      return ModuleError(
          absl::StrCat("%", computation.name(), " has no root of its own, or is of another module"),
          kFixTheGraph);
    }
    verified_.assign(computation.id_bound(), false);
    int depth = 0;
    for (const Instruction* instruction : computation.PostOrder()) {
      current_ = instruction;
      RETURN_IF_ERROR(VerifyInputs(computation, *instruction, instruction->operands()));
      RETURN_IF_ERROR(VerifyInputs(computation, *instruction, instruction->control_predecessors()));
      RETURN_IF_ERROR(VerifyCallees(*instruction, depth));
      if (limits_ != nullptr) RETURN_IF_ERROR(CheckSizes(*instruction));
      RETURN_IF_ERROR(VerifyShape(*instruction));
      if (instruction->opcode() == Opcode::kParameter)
        RETURN_IF_ERROR(VerifyParameterNumber(*instruction));
      if (const absl::Status status = CheckAnnotations(*instruction); !status.ok()) {
        return instruction->Error(kInvalid, status.message(), "correct or remove that attribute");
      }
      verified_[instruction->id()] = true;
    }
    call_depths_[&computation] = depth;
    return absl::OkStatus();
  }

  absl::Status CheckSizes(const Instruction& instruction) {
    const ShapeExtent extent = ExtentOf(instruction.shape());
    RETURN_IF_ERROR(CheckExtent(instruction, extent, *limits_));
    // Naming a wide tuple takes a few bytes, and checking that use takes a walk over all of it.
    constexpr int64_t kUsesOfAPart = 64;
    tuple_parts_left_ += kUsesOfAPart * extent.parts;
    if (instruction.opcode() == Opcode::kGetTupleElement) return absl::OkStatus();
    for (const Instruction* operand : instruction.operands()) {
      if (!operand->shape().is_tuple()) continue;
      tuple_parts_left_ -= ExtentOf(operand->shape()).parts;
      if (tuple_parts_left_ >= 0) continue;
      return instruction.Error(absl::StatusCode::kResourceExhausted,
                               "the tuples among the operands are far larger than the module",
                               "pass only the elements that are needed");
    }
    return absl::OkStatus();
  }

  absl::Status VerifyInputs(const Computation& computation, const Instruction& user,
                            absl::Span<Instruction* const> inputs) const {
    if (!computation.Contains(user)) {
      return user.Error(kInvalid,
                        absl::StrCat("%", computation.name(), " uses it, but does not hold it"),
                        kFixTheGraph);
    }
    for (const Instruction* input : inputs) {
      if (computation.Contains(*input) && verified_[input->id()]) continue;
      const char* fault = computation.Contains(*input)
                              ? " depends on it in turn"
                              : " was removed, or is of another computation";
      return user.Error(kInvalid, absl::StrCat("its input %", input->name(), fault), kFixTheGraph);
    }
    return absl::OkStatus();
  }

  absl::Status VerifyCallees(const Instruction& caller, int& depth) const {
    for (const Computation* callee : caller.callees()) {
      const auto found = call_depths_.find(callee);
      if (found == call_depths_.end()) {
        return caller.Error(kInvalid, absl::StrCat("%", callee->name(), " calls it in turn"),
                            "use a while loop in place of recursion");
      }
      depth = std::max(depth, found->second + 1);
    }
    if (depth <= (limits_ != nullptr ? limits_->call_depth : kMaxCallDepth))
      return absl::OkStatus();
    return caller.Error(
        absl::StatusCode::kResourceExhausted,
        absl::StrCat("calls nest deeper than ",
                     NameLimit(limits_ != nullptr ? *limits_ : kCeilings, &Limits::call_depth)),
        "inline some of the calls, or raise the limit");
  }

  const Module& module_;
  const Limits* limits_;
  int64_t tuple_parts_left_ = 1 << 18;
  const Instruction* current_ = nullptr;
  std::vector<bool> verified_;  // By id, in the computation at hand.
  absl::flat_hash_map<const Computation*, int> call_depths_;
};

}  // namespace

absl::Status Verify(const Module& module) { return Verifier(module, nullptr).Run(); }

absl::Status Verify(const Module& module, const Limits& limits, const Instruction*& culprit) {
  Verifier verifier(module, &limits);
  absl::Status status = verifier.Run();
  culprit = verifier.current();
  return status;
}

}  // namespace tilewright
