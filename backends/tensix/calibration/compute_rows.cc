// The rows of matmul.csv, core_matmul.csv and core_eltwise.csv.

#include <algorithm>
#include <bit>
#include <variant>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "backends/tensix/calibration/experiment.h"
#include "backends/tensix/calibration/matmul_kernels.h"
#include "backends/tensix/kernel/program_builder.h"
#include "xla/division.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

constexpr int64_t kMaxTilesPerSide = 1 << 13;

int64_t LargestDivisor(int64_t of, int64_t most) {
  int64_t divisor = std::clamp<int64_t>(most, 1, of);
  while (of % divisor != 0) --divisor;
  return divisor;
}

int64_t ReadDivisor(Row& row, absl::string_view column, int64_t of, int64_t most_by_default) {
  const int64_t value = row.Integer(column, 1, of, LargestDivisor(of, most_by_default));
  if (of % value != 0) row.Refuse(column, absl::StrCat("give a divisor of ", of));
  return value;
}

int64_t ReadTiles(Row& row, absl::string_view column) {
  return CeilDivide(row.Integer(column, 1, kMaxTilesPerSide * kTileSide), kTileSide);
}

MatmulPlan ReadNumerics(Row& row) {
  MatmulPlan plan;
  plan.format = ReadFormat(row);
  if (!IsFloat(plan.format)) row.Refuse("dtype", "use a float format");
  plan.wide_dst = plan.format == DataFormat::kF32;
  plan.fidelity = ReadFidelity(row, plan.format);
  return plan;
}

// Where the row gives none, the vendor's benchmark prefers 4x2, and one row for a sharded result.
void ReadSubblock(Row& row, MatmulPlan& plan) {
  const int64_t slots = plan.wide_dst ? 4 : 8;
  plan.m.subblock = ReadDivisor(row, "subblock_h", plan.m.block, plan.result_is_sharded ? 1 : 4);
  plan.n.subblock = ReadDivisor(row, "subblock_w", plan.n.block, slots / plan.m.subblock);
  if (plan.m.subblock * plan.n.subblock > 2 * slots) {
    row.Refuse("subblock_w", absl::StrCat("a sub-block must fit DST's ", 2 * slots, " slots"));
  }
}

void ReadAxis(Row& row, absl::string_view size, absl::string_view side, int64_t cores,
              bool is_sharded, MatmulPlan::Axis& axis) {
  const int64_t tiles = ReadTiles(row, size);
  const int64_t least = CeilDivide(tiles, cores);
  axis.per_core = row.Integer(absl::StrCat("per_core_", size), least, kMaxTilesPerSide, least);
  axis.cores = CeilDivide(tiles, axis.per_core);
  axis.block = ReadDivisor(row, absl::StrCat("out_block_", side), axis.per_core,
                           is_sharded ? axis.per_core : 12);
}

absl::Status CheckFits(Row& row, const Device& device, const Experiment& experiment) {
  if (experiment.l1_bytes <= FreeL1Bytes(device)) return absl::OkStatus();
  return row.Refuse("in0_block_w",
                    absl::StrCat("these blocks need ", experiment.l1_bytes, " bytes of L1, and ",
                                 FreeL1Bytes(device), " are free"));
}

bool IsInL1(Row& row, absl::string_view column) {
  const bool is_in_l1 = absl::StartsWith(row.Text(column), "l1");
  if (!is_in_l1 && !absl::StartsWith(row.Text(column), "dram"))
    row.Refuse(column, "use dram_interleaved or l1_block_sharded");
  return is_in_l1;
}

using Operation = std::variant<Op, VectorFunction, VectorRoutine>;

// Applies `body` to v0, with a constant in v8.
VectorRoutine OnSlot(std::vector<VectorInstruction> body) {
  body.insert(body.begin(), {VectorOp::kLoad});
  body.push_back({VectorOp::kStore});
  return {{{VectorOp::kConstant, 8, {}, std::bit_cast<uint32_t>(0.01F)}}, std::move(body)};
}

Operation ReadOperation(Row& row, DataFormat format) {
  using V = VectorOp;
  using F = VectorFunction;
  const auto of_two = [](V op) { return OnSlot({{V::kLoad, 1, {}, 1}, {op, 0, {0, 1}}}); };
  if (!IsFloat(format))
    return row.Choice<Operation>("op", {{"copy", Op::kCopyTile},
                                        {"add", of_two(V::kIntAdd)},
                                        {"subtract", of_two(V::kIntSubtract)}});
  // We have no table or approximate versions, so the accurate functions stand in for them.
  return row.Choice<Operation>(
      "op", {{"copy", Op::kCopyTile},
             {"add", Op::kAddTiles},
             {"subtract", Op::kSubtractTiles},
             {"multiply", Op::kMultiplyTiles},
             {"maximum", of_two(V::kMaximum)},
             {"abs", OnSlot({{V::kAbs}})},
             {"square", OnSlot({{V::kMultiply}})},
             {"lrelu", OnSlot({{V::kMultiply, 1, {0, 8}}, {V::kMaximum, 0, {0, 1}}})},
             {"tanh", F::kTanh},
             {"sigmoid", F::kLogistic},
             {"gelu", F::kErf},
             {"exp", F::kExp},
             {"exp_approx", F::kExp},
             {"log", F::kLog},
             {"sqrt", F::kSqrt},
             {"rsqrt", F::kRsqrt},
             {"reciprocal", F::kReciprocal},
             {"reciprocal_approx", F::kReciprocal},
             {"sine", F::kSin},
             {"cosine", F::kCos}});
}

// Only time is kept, so every routine may work on the first slots.
void EmitOperation(ProgramBuilder& code, const Operation& operation, int64_t in, Int slot) {
  const Op* op = std::get_if<Op>(&operation);
  if (op != nullptr && *op != Op::kCopyTile) return code.Emit(*op, {in, in, slot, slot, slot, 0});
  code.Emit(Op::kCopyTile, {in, slot, slot, 0, 0});
  if (const auto* function = std::get_if<VectorFunction>(&operation)) {
    code.Emit(Op::kApplyFunction, {static_cast<int>(*function), slot, slot});
  } else if (op == nullptr) {
    code.Emit(Op::kRunRoutine, {0});
  }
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

absl::StatusOr<Outcome> RunMatmulRow(Row& row, Bench& bench) {
  const Device& device = bench.device;
  MatmulPlan plan = ReadNumerics(row);
  const bool by_bank =
      row.Choice<bool>("strategy", {{"mcast_2d", false}, {"auto", false}, {"dram_sharded", true}});
  plan.left_is_sharded = IsInL1(row, "in0_mem");
  if (IsInL1(row, "in1_mem")) row.Refuse("in1_mem", "the right matrix must be in DRAM");
  plan.result_is_sharded = IsInL1(row, "out_mem");
  const int64_t grid_x = row.Integer("grid_x", 1, device.grid_x);
  const int64_t grid_y = row.Integer("grid_y", 1, device.grid_y);
  ReadAxis(row, "m", "h", by_bank ? 1 : grid_y, plan.result_is_sharded, plan.m);
  ReadAxis(row, "n", "w",
           by_bank ? std::min(device.dram_banks, device.grid_x * device.grid_y) : grid_x,
           plan.result_is_sharded, plan.n);
  ReadSubblock(row, plan);
  plan.k = ReadTiles(row, "k");
  // By default, the two operands' double buffers take a third of L1.
  plan.k_block = ReadDivisor(
      row, "in0_block_w", plan.k,
      std::min(plan.k / grid_x,
               FreeL1Bytes(device) / (6 * (plan.m.block + plan.n.block) * TileBytes(plan.format))));
  const int64_t result_tiles = plan.m.cores * plan.m.per_core * plan.n.cores * plan.n.per_core;
  if (DramAddress(device, plan, Matrix::kResult) +
          CeilDivide(result_tiles, device.dram_banks) * TileBytes(plan.format) >
      device.dram_bank_bytes) {
    row.Refuse("m", "the three matrices must fit in DRAM");
  }
  const double measured = ReadMeasurement(row, "time_ns");
  RETURN_IF_ERROR(row.status());
  const Experiment experiment =
      by_bank ? DramShardedMatmul(device, plan) : MulticastMatmul(device, plan);
  RETURN_IF_ERROR(CheckFits(row, device, experiment));
  ASSIGN_OR_RETURN(const double cycles, experiment.Cycles(device));
  return Outcome{measured, cycles / device.clock_hz * 1e9};
}

absl::StatusOr<Outcome> RunCoreMatmulRow(Row& row, Bench& bench) {
  MatmulPlan plan = ReadNumerics(row);
  plan.packer_accumulates = row.Flag("packer_l1_acc");
  plan.m.per_core = plan.m.block = row.Integer("m_tiles", 1, kMaxTilesPerSide);
  plan.n.per_core = plan.n.block = row.Integer("n_tiles", 1, kMaxTilesPerSide);
  plan.k = row.Integer("k_tiles", 1, kMaxTilesPerSide);
  plan.k_block = ReadDivisor(row, "in0_block_w", plan.k, 1);
  ReadSubblock(row, plan);
  const double measured = ReadMeasurement(row, "cycles");
  RETURN_IF_ERROR(row.status());
  const Experiment experiment = SingleCoreMatmul(bench.device, plan);
  RETURN_IF_ERROR(CheckFits(row, bench.device, experiment));
  ASSIGN_OR_RETURN(const double cycles, experiment.CyclesWithoutLaunch(bench.device));
  return Outcome{measured, cycles};
}

absl::StatusOr<Outcome> RunCoreEltwiseRow(Row& row, Bench& bench) {
  const DataFormat format = ReadFormat(row);
  const Operation operation = ReadOperation(row, format);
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
  kernel.reader = Cycle(groups, Op::kReserveBack, Op::kPushBack, in, group);
  kernel.writer = Cycle(groups, Op::kWaitFront, Op::kPopFront, out, group);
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
  kernel.compute = std::move(code).Finish();
  ASSIGN_OR_RETURN(const double cycles, experiment.CyclesWithoutLaunch(bench.device));
  return Outcome{measured, cycles};
}

}  // namespace tilewright::tensix
