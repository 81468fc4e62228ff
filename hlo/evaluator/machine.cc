#include "hlo/evaluator/machine.h"

#include <algorithm>
#include <new>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/evaluator/operations.h"
#include "xla/host_memory.h"
#include "xla/status.h"

namespace tilewright::evaluator {
namespace {

// Each level takes some kilobytes of the host's stack.
constexpr int kMaxCallDepth = 500;
constexpr int64_t kBytesBetweenMemoryChecks = int64_t{128} << 20;
constexpr absl::string_view kMemoryRemedy =
    "use smaller shapes or a larger host, or keep time alone with --timing_only";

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

}  // namespace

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

absl::StatusOr<Literal> Machine::Run(const Computation& computation,
                                     absl::Span<Literal> arguments) {
  if (depth_ == kMaxCallDepth) {
    return computation.root().Error(absl::StatusCode::kResourceExhausted,
                                    absl::StrCat("calls nest more than ", kMaxCallDepth, " deep"),
                                    "inline them first, with hlo-opt --passes=call-inliner");
  }
  const auto [place, is_new] = schedules_.try_emplace(&computation);
  if (is_new) place->second = MakeSchedule(computation);
  ++depth_;
  absl::StatusOr<Literal> result = Run(place->second, arguments);
  --depth_;
  return result;
}

absl::StatusOr<Literal> Machine::Run(const Schedule& schedule, absl::Span<Literal> arguments) {
  steps_ += std::ssize(schedule.entries);
  std::vector<Literal> values;
  values.reserve(schedule.entries.size());
  std::vector<Literal> operands;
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
  }
  return std::move(values[schedule.root_slot]);
}

absl::StatusOr<Literal> Machine::Run(const Instruction& instruction, absl::Span<Literal> operands) {
  RETURN_IF_ERROR(Tell(options_.watch, {"evaluating", steps_}));
  RETURN_IF_ERROR(CheckMemory(instruction));
  const auto out_of_memory = [&] {
    return instruction.Error(absl::StatusCode::kResourceExhausted, "the host ran out of memory",
                             kMemoryRemedy);
  };
  try {
    return Execute({instruction, operands, *this, options_.threads});
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  } catch (const std::length_error&) {
    return out_of_memory();
  }
}

absl::Status Machine::CheckSteps(const Instruction& instruction) const {
  if (steps_ <= options_.limits.steps) return absl::OkStatus();
  return instruction.Error(
      absl::StatusCode::kResourceExhausted,
      absl::StrCat("still running after ", options_.limits.steps, " executed instructions"),
      "check that the loop ends, or raise the limit with --max_steps");
}

absl::Status Machine::CheckMemory(const Instruction& instruction) {
  if (SharesItsOperands(instruction.opcode())) return absl::OkStatus();
  const int64_t bytes = instruction.shape().byte_size();
  bytes_since_memory_check_ += bytes;
  if (bytes_since_memory_check_ < kBytesBetweenMemoryChecks) return absl::OkStatus();
  bytes_since_memory_check_ = 0;
  // Many operations make one rearranged copy on the way to their result.
  return CheckHostMemory(2 * bytes + kBytesBetweenMemoryChecks,
                         absl::StrCat(instruction.location(), ": %", instruction.name()),
                         kMemoryRemedy);
}

absl::uint128 Machine::AdvanceRandomState(uint64_t delta) {
  return std::exchange(random_state_, random_state_ + delta);
}

}  // namespace tilewright::evaluator
