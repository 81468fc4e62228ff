#include "backends/tensix/sim/verifier.h"

#include <bit>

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
  if (arguments.size() != kernel.workers.size()) {
    return Fault("there are %d cores and %d lists of arguments", kernel.workers.size(),
                 arguments.size());
  }
  std::vector<bool> seen(device.grid_x * device.grid_y);
  for (size_t i = 0; i < kernel.workers.size(); ++i) {
    const auto [x, y] = kernel.workers[i].core;
    const Duty& duty = kernel.workers[i].duty;
    if (duty.job < 0 || duty.job >= std::ssize(kernel.jobs))
      return Fault("there is no job %d", duty.job);
    for (const int32_t noc : {duty.reader_noc, duty.writer_noc}) {
      if (noc != 0 && noc != 1) return Fault("there is no NoC %d", noc);
    }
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
  return absl::OkStatus();
}

// As a core with these arguments sees it.
absl::Status VerifyBuffer(const Device& device, const CircularBuffer& buffer,
                          const std::vector<int64_t>& arguments) {
  if (const std::optional<int32_t> position = buffer.address_argument;
      position && (*position < 0 || *position >= std::ssize(arguments)))
    return Fault("buffer %s has no argument %d to take its address from", buffer.name, *position);
  const int64_t address = AddressOf(buffer, arguments);
  if (buffer.pages < 1 || address < device.l1_reserved_bytes ||
      buffer.pages > (device.l1_bytes - address) / TileBytes(buffer.format)) {
    return Fault("buffer %s, %d pages of %s at %d, is not within free L1, [%d, %d)", buffer.name,
                 buffer.pages, Name(buffer.format), address, device.l1_reserved_bytes,
                 device.l1_bytes);
  }
  if (buffer.strip_tiles < 0 || buffer.strip_tiles > kWidestStrip)
    return Fault("buffer %s cannot have strips of %d tiles", buffer.name, buffer.strip_tiles);
  if (address % device.l1_alignment != 0) {
    return Fault("buffer %s, at %d, is not aligned to %d bytes", buffer.name, address,
                 device.l1_alignment);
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

// Besides the chip's own rules, it holds a routine to those that let its iterations run at once.
class RoutineVerifier {
 public:
  RoutineVerifier(const Device& device, const Kernel& kernel, const VectorRoutine& routine)
      : architecture_(device.architecture), slots_(DstSlots(kernel)), routine_(routine) {}

  absl::Status Verify() {
    const int32_t iterations = routine_.iterations;
    if (iterations != 1 && iterations != kPassesPerTile / 2 && iterations != kPassesPerTile)
      return Fault("it cannot have %d iterations", iterations);
    if (routine_.ScalarCount() > kMaxRoutineScalars) return Fault("it has too many scalars");
    RETURN_IF_ERROR(VerifyAll(routine_.setup, /*is_setup=*/true));
    set_up_ |= std::exchange(written_, 0);
    return VerifyAll(routine_.body, /*is_setup=*/false);
  }

 private:
  using enum VectorOpcode;

  absl::Status VerifyAll(const std::vector<VectorInstruction>& code, bool is_setup) {
    for (size_t i = 0; i < code.size(); ++i) {
      absl::Status status = is_setup ? VerifyInSetup(code[i]) : VerifyInBody(code[i]);
      status.Update(VerifyRegisters(code[i]));
      if (!code[i].MayFollow(code[(i + code.size() - 1) % code.size()]))
        status.Update(Fault("it comes too soon after the one before"));
      if (!status.ok())
        return WithPlace(status, absl::StrCat("instruction ", i, ", ", ToString(code[i])));
    }
    return is_masked_ ? Fault("it leaves flags cleared") : absl::OkStatus();
  }

  static absl::Status VerifyInSetup(const VectorInstruction& x) {
    const bool sets_constant = x.opcode == kSetConstant && x.c == 0 &&
                               x.d >= kFirstConstantRegister && x.d < kLaneRegister;
    if (sets_constant || (x.opcode >= kLoadBf16 && x.opcode <= kLoadScalarLow))
      return absl::OkStatus();
    return Fault("a setup may only load constants and scalars");
  }

  absl::Status VerifyInBody(const VectorInstruction& x) {
    if (TraitsOf(x.opcode).needs_blackhole && architecture_ != Architecture::kBlackhole)
      return Fault("only Blackhole has it");
    if (x.opcode == kSetConstant) return Fault("it belongs in the setup");
    if ((x.opcode == kRotate || x.opcode == kTranspose) && (routine_.iterations != 1 || is_masked_))
      return Fault("lanes can move only outside loops, and with all flags set");
    if (ChangesFlags(x.opcode)) is_masked_ = x.opcode != kSetFlags;
    if (!ReachesDst(x.opcode)) return absl::OkStatus();
    if (x.immediate < 0 || x.immediate >= slots_ * kPassesPerTile)
      return Fault("DST has %d slots, so there is no slot %d", slots_,
                   x.immediate / kPassesPerTile);
    if (x.immediate % routine_.iterations != 0) return Fault("its passes overlap those of others");
    return x.d < kFirstConstantRegister ? absl::OkStatus()
                                        : Fault("that register cannot be stored");
  }

  absl::Status VerifyRegisters(const VectorInstruction& x) {
    if (std::max({x.a, x.b, x.c, x.d}) >= kVectorRegisters ||
        (x.opcode != kSetConstant && x.Writes() >> kGeneralVectorRegisters != 0))
      return Fault("it writes a register that is not general");
    // A transposition also moves registers that hold nothing.
    const uint32_t from_outside = x.opcode == kTranspose ? 0 : x.Reads() & ~written_;
    if (const uint32_t empty = from_outside & ~set_up_; empty != 0)
      return Fault("it reads L%d, which holds nothing", std::countr_zero(empty));
    kept_ |= from_outside;
    if (const uint32_t lost = x.Writes() & kept_; lost != 0)
      return Fault("it writes L%d, which the next pass needs from the setup",
                   std::countr_zero(lost));
    written_ |= x.Writes();
    return absl::OkStatus();
  }

  Architecture architecture_;
  int slots_;
  const VectorRoutine& routine_;
  // Sets of registers.
  uint32_t set_up_ =
      1 << kZeroRegister | 1 << kOneRegister | 1 << kMinusOneRegister | 1 << kLaneRegister;
  uint32_t written_ = 0;
  uint32_t kept_ = 0;
  bool is_masked_ = false;
};

}  // namespace

absl::Status VerifyKernel(const Device& device, const Kernel& kernel,
                          absl::Span<const std::vector<int64_t>> arguments) {
  RETURN_IF_ERROR(VerifyCores(device, kernel, arguments));
  RETURN_IF_ERROR(VerifyResources(device, kernel));
  for (const CircularBuffer& buffer : kernel.buffers) {
    for (const std::vector<int64_t>& own : arguments)
      RETURN_IF_ERROR(VerifyBuffer(device, buffer, own));
  }
  for (const Job& job : kernel.jobs) {
    RETURN_IF_ERROR(VerifyProgram("reader", job.reader, false));
    RETURN_IF_ERROR(VerifyProgram("compute", job.compute, true));
    RETURN_IF_ERROR(VerifyProgram("writer", job.writer, false));
  }
  for (size_t i = 0; i < kernel.routines.size(); ++i) {
    const absl::Status status = RoutineVerifier(device, kernel, kernel.routines[i]).Verify();
    if (!status.ok()) return WithPlace(status, absl::StrCat("routine ", i));
  }
  return absl::OkStatus();
}

}  // namespace tilewright::tensix
