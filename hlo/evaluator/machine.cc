#include "hlo/evaluator/machine.h"

#include <algorithm>
#include <new>
#include <stdexcept>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "hlo/evaluator/operations.h"
#include "xla/host_memory.h"
#include "xla/limit_table.h"
#include "xla/status.h"

namespace tilewright::evaluator {
namespace {

constexpr int64_t kBytesBetweenMemoryChecks = int64_t{128} << 20;
constexpr absl::string_view kMemoryRemedy =
    "use smaller shapes, keep time alone with --timing_only";

// What the root and the side effects need. The elements of a tuple are taken as soon as it exists,
// so that it is freed and no longer shares them.
std::vector<const Instruction*> ExecutionOrder(const Computation& computation) {
  std::vector<Instruction*> wanted = computation.PostOrder();
  std::erase_if(wanted, [](const Instruction* candidate) { return !candidate->HasSideEffect(); });
  wanted.push_back(&computation.root());
  const std::vector<Instruction*> needed = computation.PostOrderFrom(wanted);
  std::vector<bool> pending(computation.id_bound(), false);
  for (const Instruction* instruction : needed) pending[instruction->id()] = true;

  std::vector<const Instruction*> order;
  const auto add = [&](const Instruction* instruction) {
    if (!pending[instruction->id()]) return;
    pending[instruction->id()] = false;
    order.push_back(instruction);
  };
  for (const Instruction* instruction : needed) {
    size_t next = order.size();
    for (add(instruction); next < order.size(); ++next) {
      for (const Instruction* user : order[next]->users()) {
        if (user->opcode() == Opcode::kGetTupleElement) add(user);
      }
    }
  }
  return order;
}

bool SharesItsOperands(Opcode opcode) {
  switch (opcode) {
    using enum Opcode;
    case kTuple:
    case kGetTupleElement:
    case kConstant:
    case kCopy:
    case kReshape:
    case kOptBarrier:
    case kCall:
    case kFusion:
    case kWhile:
    case kConditional:
      return true;
    default:
      return false;
  }
}

// The result, and the copies that are made on the way to it.
double BytesToCompute(const Instruction& instruction, double operand_bytes) {
  const auto result = static_cast<double>(instruction.shape().byte_size());
  if (Has(instruction.opcode(), kElementwise)) return result;
  switch (instruction.opcode()) {
    using enum Opcode;
    case kBroadcast:
    case kConcatenate:
    case kDynamicSlice:
    case kDynamicUpdateSlice:
    case kIota:
    case kPad:
    case kReduce:
    case kReverse:
    case kSlice:
    case kTranspose:
      return result;
    case kGather:
      return 2 * result;
    case kCholesky:
    case kCustomCall:
    case kFft:
    case kRng:
    case kSort:
    case kTriangularSolve:
      return 4 * (result + operand_bytes);  // They work on doubles, or on lists of positions.
    default:
      return 2 * result + operand_bytes;  // They rearrange their operands and their result.
  }
}

int64_t CountNewStorage(absl::Span<const Literal> values, absl::flat_hash_set<const void*>& seen) {
  int64_t bytes = 0;
  for (const Literal& value : values) {
    if (!value.elements().empty()) bytes += CountNewStorage(value.elements(), seen);
    if (value.bytes().data() != nullptr && seen.insert(value.bytes().data()).second)
      bytes += std::ssize(value.bytes());
  }
  return bytes;
}

}  // namespace

Machine::Machine(const EvaluationOptions& options, absl::Span<const Literal> kept)
    : options_(options),
      interruption_(options_.watch, {"evaluating"}),
      kept_(kept),
      bytes_until_asking_the_host_(kBytesBetweenMemoryChecks) {}

Machine::Schedule Machine::MakeSchedule(const Computation& computation) {
  Schedule schedule;
  std::vector<int32_t> slots(computation.id_bound());
  for (const Instruction* instruction : ExecutionOrder(computation)) {
    slots[instruction->id()] = static_cast<int32_t>(schedule.entries.size());
    Entry& entry = schedule.entries.emplace_back(Entry{instruction, {}});
    for (const Instruction* operand : instruction->operands()) {
      entry.operands.push_back({slots[operand->id()], false});
    }
  }
  schedule.root_slot = slots[computation.root().id()];
  std::vector<bool> used_later(schedule.entries.size(), false);
  used_later[schedule.root_slot] = true;
  for (auto entry = schedule.entries.rbegin(); entry != schedule.entries.rend(); ++entry) {
    for (auto use = entry->operands.rbegin(); use != entry->operands.rend(); ++use) {
      use->is_last = !used_later[use->slot];
      used_later[use->slot] = true;
    }
  }
  return schedule;
}

const Machine::Schedule& Machine::ScheduleOf(const Computation& computation) {
  const auto [place, is_new] = schedules_.try_emplace(&computation);
  if (is_new) place->second = MakeSchedule(computation);
  return place->second;
}

int64_t Machine::StepsOf(const Computation& computation) {
  return std::ssize(ScheduleOf(computation).entries);
}

absl::StatusOr<Literal> Machine::Run(const Computation& computation,
                                     absl::Span<Literal> arguments) {
  Frame frame = {arguments};
  frames_.push_back(&frame);
  const absl::Cleanup leave = [this] { frames_.pop_back(); };
  return Run(ScheduleOf(computation), arguments, frame);
}

absl::StatusOr<Literal> Machine::Run(const Schedule& schedule, absl::Span<Literal> arguments,
                                     Frame& frame) {
  steps_ += std::ssize(schedule.entries);
  std::vector<Literal>& values = frame.values;
  std::vector<Literal>& operands = frame.operands;
  values.reserve(schedule.entries.size());
  for (const auto& [instruction, uses] : schedule.entries) {
    if (instruction->opcode() == Opcode::kParameter) {
      values.push_back(std::move(arguments[instruction->get<ParameterNumber>().number]));
      continue;
    }
    // Copying a wide tuple for each of its elements would take quadratic time.
    if (instruction->opcode() == Opcode::kGetTupleElement) {
      Literal& tuple = values[uses[0].slot];
      values.push_back(tuple.elements()[instruction->get<TupleIndex>().index]);
      if (uses[0].is_last) tuple = Literal();
      continue;
    }
    for (const auto [slot, is_last] : uses) {
      if (is_last) {
        operands.push_back(std::move(values[slot]));
      } else {
        operands.push_back(values[slot]);
      }
    }
    ASSIGN_OR_RETURN(values.emplace_back(), Run(*instruction, absl::MakeSpan(operands)));
    operands.clear();
    if (options_.adjust) options_.adjust(*instruction, values.back());
  }
  return std::move(values[schedule.root_slot]);
}

absl::StatusOr<Literal> Machine::Run(const Instruction& instruction, absl::Span<Literal> operands) {
  RETURN_IF_ERROR(Tell(options_.watch, {"evaluating", steps_}));
  if (!instruction.callees().empty()) RETURN_IF_ERROR(CheckSteps(instruction));
  RETURN_IF_ERROR(CheckMemory(instruction, operands));
  const auto out_of_memory = [&] {
    return instruction.Error(absl::StatusCode::kResourceExhausted, "the host ran out of memory",
                             absl::StrCat(kMemoryRemedy, ", or use a larger host"));
  };
  try {
    return Execute({instruction, operands, *this, options_.threads});
  } catch (const Interrupted&) {
    return interruption_.status();
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  } catch (const std::length_error&) {
    return out_of_memory();
  }
}

absl::Status Machine::CheckSteps(const Instruction& instruction) const {
  return steps_left() >= 0 ? absl::OkStatus() : OutOfSteps(instruction);
}

absl::Status Machine::OutOfSteps(const Instruction& instruction) const {
  return instruction.Error(
      absl::StatusCode::kResourceExhausted,
      absl::StrCat("does not end within ", NameLimit(options_.limits, &Limits::steps)),
      "check the condition of the loop, or raise the limit");
}

int64_t Machine::CountHeldBytes(absl::Span<const Literal> operands) const {
  absl::flat_hash_set<const void*> seen;
  int64_t bytes = CountNewStorage(kept_, seen) + CountNewStorage(operands, seen);
  for (const Frame* frame : frames_) {
    bytes += CountNewStorage(frame->arguments, seen) + CountNewStorage(frame->values, seen) +
             CountNewStorage(frame->operands, seen);
  }
  return bytes;
}

absl::Status Machine::CheckMemory(const Instruction& instruction,
                                  absl::Span<const Literal> operands) {
  if (SharesItsOperands(instruction.opcode())) return absl::OkStatus();
  double operand_bytes = 0;
  for (const Literal& operand : operands)
    operand_bytes += static_cast<double>(operand.bytes().size());
  const auto more = static_cast<int64_t>(
      std::min<double>(BytesToCompute(instruction, operand_bytes), kCeilings.host_bytes));
  bytes_touched_ += operand_bytes + static_cast<double>(more);

  const auto check = [&](HostBytes bytes, const Limits& limits) {
    return CheckHostMemory(bytes, limits,
                           absl::StrCat(instruction.location(), ": %", instruction.name()),
                           kMemoryRemedy);
  };
  if (options_.limits.host_bytes > 0) bytes_until_counting_ -= more;
  if (bytes_until_counting_ < 0) {
    const int64_t held = CountHeldBytes(operands);
    RETURN_IF_ERROR(check({more, held}, options_.limits));
    bytes_until_counting_ = options_.limits.host_bytes - held - more;
  }
  bytes_until_asking_the_host_ -= more;
  if (bytes_until_asking_the_host_ >= 0) return absl::OkStatus();
  bytes_until_asking_the_host_ = kBytesBetweenMemoryChecks;
  return check({.more = more + kBytesBetweenMemoryChecks}, Limits());
}

absl::uint128 Machine::AdvanceRandomState(uint64_t delta) {
  constexpr uint64_t kFirstOfXla = 0x7012395;
  uint64_t& position =
      options_.rng_position != nullptr ? *options_.rng_position : own_rng_position_;
  return absl::MakeUint128(options_.rng_seed,
                           kFirstOfXla + std::exchange(position, position + delta));
}

bool Machine::IsDynamic(const Instruction& value, int64_t dim) {
  if (!dynamic_dimensions_) dynamic_dimensions_.emplace(value.parent().parent());
  return dynamic_dimensions_->Of(value).is_dynamic(dim);
}

void Invocation::Poll() const { machine.Poll(); }

}  // namespace tilewright::evaluator
