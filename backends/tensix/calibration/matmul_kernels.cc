#include "backends/tensix/calibration/matmul_kernels.h"

#include <utility>

#include "backends/tensix/kernel/program_builder.h"

namespace tilewright::tensix {
namespace {

using enum Op;

enum BufferIndex : int64_t { kLeft, kRight, kOut, kPartial };
// Each operand has a count of ready receivers and, after it, a flag for the block's arrival.
constexpr int64_t ReadySemaphore(BufferIndex operand) { return 2 * operand; }
constexpr int64_t ArrivedSemaphore(BufferIndex operand) { return 2 * operand + 1; }

class MatmulWriter {
 public:
  MatmulWriter(const Device& device, const MatmulPlan& plan)
      : device_(device),
        plan_(plan),
        m_(plan.m),
        n_(plan.n),
        steps_(plan.k / plan.k_block),
        tile_bytes_(TileBytes(plan.format)) {
    Kernel& kernel = experiment_.kernel;
    kernel.fidelity = plan.fidelity;
    kernel.wide_dst = plan.wide_dst;
    kernel.full_sync = SubblockTiles() > DstSlots(kernel);
    kernel.semaphore_count = 4;
    const int64_t depth = steps_ > 1 ? 2 : 1;
    experiment_.AddBuffer(device, "left", plan.format, depth * Tiles(kLeft));
    experiment_.AddBuffer(device, "right", plan.format, depth * Tiles(kRight));
    experiment_.AddBuffer(device, "out", plan.format, Tiles(kOut));
    if (SharesOutBuffer()) {
      kernel.buffers.push_back(kernel.buffers[kOut]);
      kernel.buffers.back().name = "partial";
    } else {
      experiment_.AddBuffer(device, "partial", PartialFormat(), Tiles(kOut));
    }
  }

  Experiment Multicast() && {
    for (int32_t y = 0; y < m_.cores; ++y) {
      for (int32_t x = 0; x < n_.cores; ++x) {
        // Receivers in the right half write on the other NoC, so that the result uses both.
        const Duty duty = {.reader_noc = 1, .writer_noc = 0};
        experiment_.AddCore({x, y}, {x, y}, y > 0 && x > n_.cores / 2 ? duty.OnOtherNocs() : duty);
      }
    }
    ForBlocks(reader_, [&](Int row, Int /*column*/) {
      reader_.For(steps_, [&](Int step) { ShareLeft(row, step); });
    });
    ForBlocks(writer_, [&](Int row, Int column) {
      writer_.For(steps_, [&](Int step) { ShareRight(column, step); });
      DrainOut(row, column);
    });
    return Finish();
  }

  Experiment DramSharded() && {
    int64_t bank = 0;
    for (const Core core : CoresBesideBanks(device_, n_.cores, 1, 0, true))
      experiment_.AddCore(core, {bank++, 0});
    ForBlocks(reader_, [&](Int /*row*/, Int /*column*/) {
      reader_.For(steps_, [&](Int /*step*/) {
        Fetch(reader_, kRight, [&](Int to) {
          reader_.Emit(kReadDram, {reader_.RuntimeArgument(0), 0, to, Bytes(kRight)});
        });
      });
    });
    ForBlocks(writer_, [&](Int row, Int column) {
      writer_.For(steps_, [&](Int step) {
        Fetch(writer_, kLeft, [&](Int to) {
          writer_.Emit(kReadCore, {step % device_.grid_x, 0, ShardAddress(), to, Bytes(kLeft)});
        });
      });
      DrainOut(row, column);
    });
    return Finish();
  }

  Experiment SingleCore() && {
    experiment_.AddCore({}, {0, 0});
    reader_.For(steps_, [&](Int /*step*/) {
      for (const BufferIndex operand : {kLeft, kRight}) Fetch(reader_, operand, [](Int /*to*/) {});
    });
    return Finish();
  }

 private:
  int64_t Tiles(BufferIndex buffer) const {
    return (buffer == kRight ? plan_.k_block : m_.block) *
           (buffer == kLeft ? plan_.k_block : n_.block);
  }
  int64_t Bytes(BufferIndex buffer) const { return Tiles(buffer) * tile_bytes_; }
  int64_t SubblockTiles() const { return m_.subblock * n_.subblock; }
  DataFormat PartialFormat() const { return plan_.wide_dst ? DataFormat::kF32 : DataFormat::kBf16; }
  bool SharesOutBuffer() const { return plan_.format == PartialFormat(); }
  // Only time is kept for sharded operands, so they need no room of their own.
  int64_t ShardAddress() const { return FreeL1Address(device_); }

  // The first row and column of each of the core's blocks of the result.
  void ForBlocks(ProgramBuilder& code, absl::FunctionRef<void(Int, Int)> body) const {
    code.For(0, m_.per_core, m_.block, [&](Int row) {
      code.For(0, n_.per_core, n_.block, [&](Int column) {
        body(code.RuntimeArgument(1) * m_.per_core + row,
             code.RuntimeArgument(0) * n_.per_core + column);
      });
    });
  }

  void ForSubblocks(ProgramBuilder& code, absl::FunctionRef<void(Int, Int)> body) const {
    code.For(0, m_.block, m_.subblock, [&](Int row) {
      code.For(0, n_.block, n_.subblock, [&](Int column) { body(row, column); });
    });
  }

  void TransferTiles(ProgramBuilder& code, Matrix matrix, Int row, Int column, int64_t rows,
                     int64_t columns, Int local) const {
    const int64_t width = matrix == Matrix::kLeft ? plan_.k : n_.cores * n_.per_core;
    code.For(rows, [&](Int i) {
      code.For(columns, [&](Int j) {
        const Int page = (row + i) * width + column + j;
        code.Emit(matrix == Matrix::kResult ? kWriteDram : kReadDram,
                  {page % device_.dram_banks,
                   page / device_.dram_banks * tile_bytes_ + DramAddress(device_, plan_, matrix),
                   local + (i * columns + j) * tile_bytes_, tile_bytes_});
      });
    });
  }

  void Fetch(ProgramBuilder& code, BufferIndex operand, absl::FunctionRef<void(Int)> fill) const {
    code.Emit(kReserveBack, {operand, Tiles(operand)});
    fill(code.EmitWithResult(kWritePointer, {operand}));
    code.Emit(kReadBarrier);
    code.Emit(kPushBack, {operand, Tiles(operand)});
  }

  // One core of a row or a column reads a block and sends it to the others.
  void Share(ProgramBuilder& code, BufferIndex operand, Int sender,
             absl::FunctionRef<void(Int)> read) const {
    const bool along_row = operand == kLeft;
    const int64_t others = (along_row ? n_ : m_).cores - 1;
    const Int x = code.RuntimeArgument(0);
    const Int y = code.RuntimeArgument(1);
    const Int x0 = along_row ? 0 : x;
    const Int y0 = along_row ? y : 0;
    const Int x1 = along_row ? others : x;
    const Int y1 = along_row ? y : others;
    Fetch(code, operand, [&](Int block) {
      if (others == 0) return read(block);
      const auto send = [&] {
        read(block);
        code.Emit(kReadBarrier);
        code.Emit(kSemaphoreWait, {ReadySemaphore(operand), others});
        code.Emit(kSemaphoreSet, {ReadySemaphore(operand), 0});
        code.Emit(kSemaphoreSet, {ArrivedSemaphore(operand), 1});
        code.Emit(kWriteMulticast, {x0, y0, x1, y1, block, block, Bytes(operand), 1});
        code.Emit(kSemaphoreMulticast, {ArrivedSemaphore(operand), x0, y0, x1, y1});
        code.Emit(kWriteBarrier);
      };
      const auto receive = [&] {
        code.Emit(kSemaphoreSet, {ArrivedSemaphore(operand), 0});
        code.Emit(kSemaphoreIncrement,
                  {ReadySemaphore(operand), along_row ? sender : x, along_row ? y : sender, 1});
        code.Emit(kSemaphoreWait, {ArrivedSemaphore(operand), 1});
      };
      code.If(Equal(along_row ? x : y, sender), send, receive);
    });
  }

  void ShareLeft(Int row, Int step) {
    // The owners of the shards take turns.
    Share(reader_, kLeft, plan_.left_is_sharded ? step * n_.cores / steps_ : 0, [&](Int to) {
      if (plan_.left_is_sharded) {
        reader_.Emit(kReadCore, {reader_.RuntimeArgument(0), reader_.RuntimeArgument(1),
                                 ShardAddress(), to, Bytes(kLeft)});
      } else {
        TransferTiles(reader_, Matrix::kLeft, row, step * plan_.k_block, m_.block, plan_.k_block,
                      to);
      }
    });
  }

  void ShareRight(Int column, Int step) {
    Share(writer_, kRight, 0, [&](Int to) {
      TransferTiles(writer_, Matrix::kRight, step * plan_.k_block, column, plan_.k_block, n_.block,
                    to);
    });
  }

  void DrainOut(Int block_row, Int block_column) {
    ForSubblocks(writer_, [&](Int row, Int column) {
      writer_.Emit(kWaitFront, {kOut, SubblockTiles()});
      if (!plan_.result_is_sharded) {
        TransferTiles(writer_, Matrix::kResult, block_row + row, block_column + column, m_.subblock,
                      n_.subblock, writer_.EmitWithResult(kReadPointer, {kOut}));
        writer_.Emit(kWriteBarrier);
      }
      writer_.Emit(kPopFront, {kOut, SubblockTiles()});
    });
  }

  void Pack(BufferIndex buffer, Int first, Int accumulate) {
    for (int64_t slot = 0; slot < SubblockTiles(); ++slot)
      compute_.Emit(kPackTile, {slot, buffer, first + slot, accumulate});
  }

  void PackAndPush(BufferIndex buffer) {
    compute_.Emit(kReserveBack, {buffer, SubblockTiles()});
    Pack(buffer, 0, 0);
    compute_.Emit(kPushBack, {buffer, SubblockTiles()});
  }

  void ReloadPartialSums() {
    compute_.Emit(kWaitFront, {kPartial, SubblockTiles()});
    for (int64_t slot = 0; slot < SubblockTiles(); ++slot)
      compute_.Emit(kCopyTile, {kPartial, slot, slot, 0, 0, 0});
    compute_.Emit(kPopFront, {kPartial, SubblockTiles()});
  }

  void ComputeStep(Int step, bool is_last) {
    const bool adds_in_l1 = plan_.packer_accumulates && !is_last;
    for (const BufferIndex operand : {kLeft, kRight})
      compute_.Emit(kWaitFront, {operand, Tiles(operand)});
    ForSubblocks(compute_, [&](Int row, Int column) {
      compute_.Emit(kAcquireDst);
      if (!adds_in_l1) compute_.If(Int(0) < step, [&] { ReloadPartialSums(); });
      compute_.For(plan_.k_block, [&](Int k) {
        compute_.Emit(MatmulCall{.a_buffer = kLeft,
                                 .b_buffer = kRight,
                                 .a_tile = row * plan_.k_block + k,
                                 .b_tile = k * n_.block + column,
                                 .rows = m_.subblock,
                                 .columns = n_.subblock,
                                 .a_row_stride = plan_.k_block});
      });
      compute_.Emit(kCommitDst);
      if (adds_in_l1) {
        Pack(kPartial, row * n_.block + column * m_.subblock, Int(0) < step);
      } else {
        PackAndPush(is_last ? kOut : kPartial);
      }
      compute_.Emit(kReleaseDst);
    });
    for (const BufferIndex operand : {kLeft, kRight})
      compute_.Emit(kPopFront, {operand, Tiles(operand)});
  }

  Experiment Finish() {
    const bool adds_in_l1 = plan_.packer_accumulates && steps_ > 1;
    ForBlocks(compute_, [&](Int /*row*/, Int /*column*/) {
      if (SharesOutBuffer()) compute_.Emit(kReserveBack, {kOut, Tiles(kOut)});
      if (adds_in_l1) compute_.Emit(kReserveBack, {kPartial, Tiles(kOut)});
      compute_.For(steps_ - 1, [&](Int step) { ComputeStep(step, false); });
      if (adds_in_l1) compute_.Emit(kPushBack, {kPartial, Tiles(kOut)});
      ComputeStep(steps_ - 1, true);
    });
    experiment_.kernel.jobs[0].reader = std::move(reader_).Finish();
    experiment_.kernel.jobs[0].compute = std::move(compute_).Finish();
    experiment_.kernel.jobs[0].writer = std::move(writer_).Finish();
    return std::move(experiment_);
  }

  const Device& device_;
  const MatmulPlan& plan_;
  const MatmulPlan::Axis& m_;
  const MatmulPlan::Axis& n_;
  int64_t steps_;
  int64_t tile_bytes_;
  Experiment experiment_;
  ProgramBuilder reader_;
  ProgramBuilder compute_;
  ProgramBuilder writer_;
};

}  // namespace

int64_t DramAddress(const Device& device, const MatmulPlan& plan, Matrix matrix) {
  const auto bytes = [&](const MatmulPlan::Axis& axis) {
    return (axis.cores * axis.per_core * plan.k / device.dram_banks + 1) * TileBytes(plan.format);
  };
  return (matrix > Matrix::kLeft ? bytes(plan.m) : 0) +
         (matrix > Matrix::kRight ? bytes(plan.n) : 0);
}

Experiment MulticastMatmul(const Device& device, const MatmulPlan& plan) {
  return MatmulWriter(device, plan).Multicast();
}

Experiment DramShardedMatmul(const Device& device, const MatmulPlan& plan) {
  return MatmulWriter(device, plan).DramSharded();
}

Experiment SingleCoreMatmul(const Device& device, const MatmulPlan& plan) {
  return MatmulWriter(device, plan).SingleCore();
}

}  // namespace tilewright::tensix
