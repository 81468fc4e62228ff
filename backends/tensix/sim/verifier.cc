#include "backends/tensix/sim/verifier.h"

#include <bitset>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

template <typename... Args>
absl::Status Fault(const absl::FormatSpec<Args...>& format, const Args&... args) {
  return absl::InternalError(absl::StrFormat(format, args...));
}

absl::Status VerifyCores(const Device& device, const Kernel& kernel,
                         absl::Span<const std::vector<int64_t>> arguments) {
  if (arguments.size() != kernel.cores.size()) {
    return Fault("there are %d cores and %d lists of arguments", kernel.cores.size(),
                 arguments.size());
  }
  std::vector<bool> seen(device.grid_x * device.grid_y);
  for (size_t i = 0; i < kernel.cores.size(); ++i) {
    const auto [x, y] = kernel.cores[i];
    if (x < 0 || x >= device.grid_x || y < 0 || y >= device.grid_y) {
      return Fault("core (%d,%d) is outside the %dx%d grid", x, y, device.grid_x, device.grid_y);
    }
    if (seen[y * device.grid_x + x]) return Fault("core (%d,%d) is listed twice", x, y);
    seen[y * device.grid_x + x] = true;
    if (std::ssize(arguments[i]) > device.max_runtime_arguments) {
      return Fault("core (%d,%d) has %d runtime arguments, and the chip allows %d", x, y,
                   arguments[i].size(), device.max_runtime_arguments);
    }
  }
  return absl::OkStatus();
}

absl::Status VerifyResources(const Device& device, const Kernel& kernel) {
  if (std::ssize(kernel.buffers) > device.max_circular_buffers) {
    return Fault("it has %d circular buffers, and the chip allows %d", kernel.buffers.size(),
                 device.max_circular_buffers);
  }
  if (kernel.semaphore_count < 0 || kernel.semaphore_count > device.max_semaphores) {
    return Fault("it has %d semaphores, and the chip allows %d", kernel.semaphore_count,
                 device.max_semaphores);
  }
  for (const int32_t noc : {kernel.reader_noc, kernel.writer_noc}) {
    if (noc != 0 && noc != 1) return Fault("there is no NoC %d", noc);
  }
  for (const CircularBuffer& buffer : kernel.buffers) {
    if (buffer.pages < 1 || buffer.address < device.l1_reserved_bytes ||
        buffer.pages > (device.l1_bytes - buffer.address) / TileBytes(buffer.format)) {
      return Fault("buffer %s, %d pages of %s at %d, is not within free L1, [%d, %d)", buffer.name,
                   buffer.pages, Name(buffer.format), buffer.address, device.l1_reserved_bytes,
                   device.l1_bytes);
    }
    if (buffer.address % device.l1_alignment != 0) {
      return Fault("buffer %s, at %d, is not aligned to %d bytes", buffer.name, buffer.address,
                   device.l1_alignment);
    }
  }
  return absl::OkStatus();
}

absl::Status VerifyStatement(const Statement& statement, int32_t registers, bool is_compute) {
  const Op op = statement.op;
  if (is_compute ? IsDataMovement(op) : IsCompute(op)) return Fault("this program cannot run it");
  const int most = op == Op::kRunRoutine ? kMaxStatementArguments : Arity(op);
  if (statement.argument_count < Arity(op) || statement.argument_count > most) {
    return Fault("it takes %d arguments, not %d", Arity(op), statement.argument_count);
  }
  if (HasResult(op) != (statement.result >= 0) || statement.result >= registers) {
    return Fault("its result cannot be register %d", statement.result);
  }
  for (const auto& [value, is_register] : statement.arguments) {
    if (is_register && (value < 0 || value >= registers))
      return Fault("there is no register %d", value);
  }
  return absl::OkStatus();
}

// `open` lists the loops and branches that the statement is in.
absl::Status VerifyNesting(Op op, std::vector<Op>& open) {
  if (op == Op::kFor || op == Op::kIf) open.push_back(op);
  if (op == Op::kElse) {
    if (open.empty() || open.back() != Op::kIf) return Fault("no branch is open");
    open.back() = op;
  }
  if (op == Op::kEnd) {
    if (open.empty()) return Fault("no loop or branch is open");
    open.pop_back();
  }
  return absl::OkStatus();
}

absl::Status VerifyProgram(absl::string_view name, const Program& program, bool is_compute) {
  std::vector<Op> open;
  for (size_t i = 0; i < program.statements.size(); ++i) {
    const Statement& statement = program.statements[i];
    absl::Status status = VerifyStatement(statement, program.register_count, is_compute);
    status.Update(VerifyNesting(statement.op, open));
    if (!status.ok()) {
      return WithPlace(status, absl::StrCat(name, " statement ", i, ", ", Name(statement.op)));
    }
  }
  return open.empty() ? absl::OkStatus() : Fault("%s: a loop or branch is never closed", name);
}

class RoutineVerifier {
 public:
  explicit RoutineVerifier(int slots) : slots_(slots) {
    set_up_.set(kZeroRegister).set(kOneRegister);
  }

  absl::Status Verify(const VectorRoutine& routine) {
    for (const VectorInstruction& instruction : routine.setup) {
      if (instruction.op != VectorOp::kConstant && instruction.op != VectorOp::kScalar) {
        return Fault("its setup holds a %s", Name(instruction.op));
      }
      if (instruction.result >= kZeroRegister)
        return Fault("its setup writes v%d", instruction.result);
      set_up_.set(instruction.result);
    }
    for (size_t i = 0; i < routine.body.size(); ++i) {
      if (const absl::Status status = Verify(routine.body[i]); !status.ok()) {
        return WithPlace(status, absl::StrCat("instruction ", i, ", ", Name(routine.body[i].op)));
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Verify(const VectorInstruction& instruction) {
    const auto& [op, result, operands, immediate] = instruction;
    for (int i = 0; i < Arity(op); ++i) {
      if (written_[operands[i]]) continue;
      if (!set_up_[operands[i]]) return Fault("it reads v%d, which holds nothing", operands[i]);
      kept_.set(operands[i]);
    }
    if ((op == VectorOp::kLoad || op == VectorOp::kStore) && immediate >= slots_) {
      return Fault("DST has %d slots, so there is no slot %d", slots_, immediate);
    }
    if (op == VectorOp::kStore) return absl::OkStatus();
    if (result >= kGeneralVectorRegisters)
      return Fault("it writes v%d, which is not general", result);
    if (kept_[result])
      return Fault("it writes v%d, which the next pass needs from the setup", result);
    written_.set(result);
    return absl::OkStatus();
  }

  uint32_t slots_;
  std::bitset<256> set_up_;
  std::bitset<256> written_;
  std::bitset<256> kept_;
};

}  // namespace

absl::Status VerifyKernel(const Device& device, const Kernel& kernel,
                          absl::Span<const std::vector<int64_t>> arguments) {
  RETURN_IF_ERROR(VerifyCores(device, kernel, arguments));
  RETURN_IF_ERROR(VerifyResources(device, kernel));
  RETURN_IF_ERROR(VerifyProgram("reader", kernel.reader, false));
  RETURN_IF_ERROR(VerifyProgram("compute", kernel.compute, true));
  RETURN_IF_ERROR(VerifyProgram("writer", kernel.writer, false));
  for (size_t i = 0; i < kernel.routines.size(); ++i) {
    const absl::Status status = RoutineVerifier(DstSlots(kernel)).Verify(kernel.routines[i]);
    if (!status.ok()) return WithPlace(status, absl::StrCat("routine ", i));
  }
  return absl::OkStatus();
}

}  // namespace tilewright::tensix
