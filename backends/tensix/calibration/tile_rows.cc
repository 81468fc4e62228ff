// The rows of core_eltwise.csv and sfpu.csv.

#include <string>
#include <utility>
#include <variant>

#include "absl/strings/match.h"
#include "backends/tensix/calibration/experiment.h"
#include "backends/tensix/device/costs.h"
#include "backends/tensix/kernel/program_builder.h"
#include "backends/tensix/vector/assembler.h"
#include "backends/tensix/vector/library.h"
#include "re2/re2.h"
#include "xla/division.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

constexpr char kInstructionCount[] = R"((\d{1,3}) instructions a row)";

using Operation = std::variant<Op, VectorRoutine>;

// We have no table or approximate versions, so functions of bf16's accuracy stand in for them.
Operation ReadOperation(Row& row, DataFormat format, Architecture architecture) {
  using V = VectorOp;
  using F = VectorFunction;
  using lanes::Apply;
  const auto routine = [&](auto formula) {
    return lanes::AssembleFormula(architecture, 2, formula);
  };
  const auto of_two = [&](V op) { return routine([&](auto x) { return Apply(op, x); }); };
  const auto function = [&](F f) {
    const Leeway leeway = format == DataFormat::kF32 ? Leeway::kNone : Leeway::kRough;
    return routine([&](auto x) { return Apply(f, leeway, x.first(1)); });
  };
  if (!IsFloat(format)) {
    return row.Choice<Operation>("op", {{"copy", Op::kCopyTile},
                                        {"add", of_two(V::kIntAdd)},
                                        {"subtract", of_two(V::kIntSubtract)}});
  }
  return row.Choice<Operation>(
      "op", {{"copy", Op::kCopyTile},
             {"add", Op::kAddTiles},
             {"subtract", Op::kSubtractTiles},
             {"multiply", Op::kMultiplyTiles},
             {"maximum", of_two(V::kMaximum)},
             {"abs", routine([](auto x) { return Apply(V::kAbs, {x[0]}); })},
             {"square", routine([](auto x) { return Apply(V::kMultiply, {x[0], x[0]}); })},
             {"lrelu", routine([](auto x) {
                return Apply(V::kMaximum, {x[0], Apply(V::kMultiply, {x[0], 0.01F})});
              })},
             {"tanh", function(F::kTanh)},
             {"sigmoid", function(F::kLogistic)},
             {"gelu", function(F::kErf)},
             {"exp", function(F::kExp)},
             {"exp_approx", function(F::kExp)},
             {"log", function(F::kLog)},
             {"sqrt", function(F::kSqrt)},
             {"rsqrt", function(F::kRsqrt)},
             {"reciprocal", function(F::kReciprocal)},
             {"reciprocal_approx", function(F::kReciprocal)},
             {"sine", function(F::kSin)},
             {"cosine", function(F::kCos)}});
}

// Only time is kept, so every routine may work on the first slots.
void EmitOperation(ProgramBuilder& code, const Operation& operation, int64_t in, Int slot) {
  const Op* op = std::get_if<Op>(&operation);
  if (op != nullptr && *op != Op::kCopyTile) return code.Emit(*op, {in, in, slot, slot, slot, 0});
  code.Emit(Op::kCopyTile, {in, slot, slot, 0, 0, 0});
  if (op == nullptr) code.Emit(Op::kRunRoutine, {0});
}

Program Cycle(int64_t times, Op take, Op give, int64_t buffer, int64_t pages) {
  ProgramBuilder code;
  code.For(times, [&](Int /*i*/) {
    code.Emit(take, {buffer, pages});
    code.Emit(give, {buffer, pages});
  });
  return std::move(code).Finish();
}

}  // namespace

absl::StatusOr<Outcome> RunCoreEltwiseRow(Row& row, Bench& bench) {
  const DataFormat format = ReadFormat(row);
  const Operation operation = ReadOperation(row, format, bench.device.architecture);
  Experiment experiment;
  Kernel& kernel = experiment.kernel;
  kernel.fidelity = ReadFidelity(row, format);
  kernel.wide_dst = TileBytes(format) > TileBytes(DataFormat::kBf16);
  const int64_t group = row.Integer("tiles_per_dst_group", 1, 2 * DstSlots(kernel));
  const int64_t groups = CeilDivide(row.Integer("tiles", 1, 1 << 24), group);
  const double measured = ReadMeasurement(row, "cycles");
  RETURN_IF_ERROR(row.status());

  kernel.full_sync = group > DstSlots(kernel);
  if (const auto* routine = std::get_if<VectorRoutine>(&operation)) kernel.routines = {*routine};
  experiment.AddCore({}, {});
  const int64_t in = experiment.AddBuffer(bench.device, "in", format, 2 * group);
  const int64_t out = experiment.AddBuffer(bench.device, "out", format, 2 * group);
  kernel.jobs[0].reader = Cycle(groups, Op::kReserveBack, Op::kPushBack, in, group);
  kernel.jobs[0].writer = Cycle(groups, Op::kWaitFront, Op::kPopFront, out, group);
  ProgramBuilder code;
  code.For(groups, [&](Int /*i*/) {
    code.Emit(Op::kWaitFront, {in, group});
    code.Emit(Op::kAcquireDst);
    code.For(group, [&](Int slot) { EmitOperation(code, operation, in, slot); });
    code.Emit(Op::kCommitDst);
    code.Emit(Op::kPopFront, {in, group});
    code.Emit(Op::kReserveBack, {out, group});
    code.For(group, [&](Int slot) { code.Emit(Op::kPackTile, {slot, out, slot, 0}); });
    code.Emit(Op::kPushBack, {out, group});
    code.Emit(Op::kReleaseDst);
  });
  kernel.jobs[0].compute = std::move(code).Finish();
  ASSIGN_OR_RETURN(const double cycles, experiment.CyclesWithoutLaunch(bench.device));
  return Outcome{measured, cycles};
}

bool CountsInstructions(const Row& row) {
  return row.Text("use") == "gate" &&
         RE2::PartialMatch(std::string(row.Text("mode")), kInstructionCount);
}

// The vendor's routines use instructions that ours do not, so only their lengths are run.
absl::StatusOr<Outcome> RunRoutineRow(Row& row, Bench& bench) {
  int count = 0;
  RE2::PartialMatch(std::string(row.Text("mode")), kInstructionCount, &count);
  if (absl::StrContains(row.Text("mode"), "result used at once")) ++count;
  const double measured = ReadMeasurement(row, "cycles_per_tile");
  RETURN_IF_ERROR(row.status());
  return Outcome{
      measured,
      RoutineCycles(bench.device, {.setup = {}, .body = std::vector<VectorInstruction>(count)})};
}

}  // namespace tilewright::tensix
