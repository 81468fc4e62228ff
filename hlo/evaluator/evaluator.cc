#include "hlo/evaluator/evaluator.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "hlo/evaluator/machine.h"
#include "hlo/spmd/partitioned.h"
#include "hlo/spmd/peer.h"
#include "xla/literal_ops.h"
#include "xla/status.h"

namespace tilewright {
namespace {

// A value may be smaller even where its shape is static: XLA does not mark every dimension that
// follows from a dynamic one.
bool Fits(const Shape& value, const Shape& declared) {
  const auto within = [](int64_t size, int64_t bound) { return size <= bound; };
  return value.type() == declared.type() && absl::c_equal(value.dims(), declared.dims(), within) &&
         absl::c_equal(value.elements(), declared.elements(), Fits);
}

absl::Status CheckValues(const Instruction& place, absl::Span<Instruction* const> declared,
                         absl::Span<const Literal> values) {
  constexpr absl::string_view kRemedy = "give one value of the declared shape for each";
  if (values.size() != declared.size()) {
    return place.Error(absl::StatusCode::kInvalidArgument,
                       absl::StrCat("needs ", declared.size(), " values, but got ", values.size()),
                       kRemedy);
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (Fits(values[i].shape(), declared[i]->shape())) continue;
    return declared[i]->Error(absl::StatusCode::kInvalidArgument,
                              absl::StrCat("is ", declared[i]->shape().ToString(),
                                           ", but its value is ", values[i].shape().ToString()),
                              kRemedy);
  }
  return absl::OkStatus();
}

// Without these, every device would compute the same.
bool DevicesDiffer(const Module& module) {
  if (DevicesOf(module).count() == 1) return false;
  return IsPartitioned(module) || absl::c_any_of(module.PostOrder(), [](const Computation* part) {
           return absl::c_any_of(part->PostOrder(), [](const Instruction* instruction) {
             return InvolvesPeers(*instruction) || IsManualBorder(*instruction);
           });
         });
}

absl::StatusOr<Literal> EvaluateOnEachDevice(const Computation& entry,
                                             absl::Span<const Literal> arguments,
                                             const EvaluationOptions& options) {
  ASSIGN_OR_RETURN(const ShardedBoundary boundary,
                   ShardedBoundary::Of(entry.parent(), SignatureOf(entry)));
  const Shape whole = Shape::Tuple(boundary.whole().parameters);
  if (!IsInstanceOf(Literal::Tuple({arguments.begin(), arguments.end()}).shape(), whole)) {
    return entry.root().Error(absl::StatusCode::kInvalidArgument,
                              absl::StrCat("its arguments must be ", whole.ToString()),
                              "give one whole value of the declared shape for each");
  }
  const DeviceGrid grid = DevicesOf(entry.parent());
  std::vector<Literal> results(grid.count());
  RETURN_IF_ERROR(Peer::RunAll(grid, [&](Peer& peer) -> absl::Status {
    EvaluationOptions own = options;
    own.peer = &peer;
    own.rng_position = nullptr;
    const std::vector<Literal> shards =
        boundary.Cut(arguments, grid.PartitionOf(peer.device()), options.threads);
    ASSIGN_OR_RETURN(results[peer.device()], Evaluate(entry, shards, own));
    return absl::OkStatus();
  }));
  return boundary.Join(results, options.threads);
}

}  // namespace

absl::StatusOr<Literal> Evaluate(const Computation& computation,
                                 absl::Span<const Literal> arguments,
                                 const EvaluationOptions& options) {
  const Module& module = computation.parent();
  if (options.peer == nullptr && module.has_entry() && &computation == &module.entry() &&
      DevicesDiffer(module)) {
    return EvaluateOnEachDevice(computation, arguments, options);
  }
  RETURN_IF_ERROR(CheckValues(computation.root(), computation.parameters(), arguments));
  std::vector<Literal> values(arguments.begin(), arguments.end());
  return evaluator::Machine(options, arguments).Run(computation, absl::MakeSpan(values));
}

absl::StatusOr<Literal> Evaluate(const Instruction& instruction, absl::Span<const Literal> operands,
                                 const EvaluationOptions& options) {
  RETURN_IF_ERROR(CheckValues(instruction, instruction.operands(), operands));
  std::vector<Literal> values(operands.begin(), operands.end());
  return evaluator::Machine(options, operands).Run(instruction, absl::MakeSpan(values));
}

}  // namespace tilewright
