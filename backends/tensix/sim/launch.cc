#include "backends/tensix/sim/launch.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/sim/verifier.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

const Program& ProgramOf(const Job& job, Role role) {
  return role == kReader ? job.reader : role == kWriter ? job.writer : job.compute;
}

std::string Describe(const Thread* partner, absl::string_view side) {
  if (partner == nullptr) return absl::StrCat("no program has come to be its ", side);
  return absl::StrCat("its ", side, ", the ", Name(partner->role),
                      partner->state == Thread::kDone ? ", has ended" : ", is waiting too");
}

}  // namespace

absl::string_view Name(Role role) {
  return role == kReader ? "reader" : role == kWriter ? "writer" : "compute";
}

absl::StatusOr<Launch> Launch::Prepare(const Device& device, const Kernel& kernel,
                                       absl::Span<const std::vector<int64_t>> arguments) {
  RETURN_IF_ERROR(VerifyKernel(device, kernel, arguments));
  Launch launch{device, kernel, arguments};
  for (const Job& job : kernel.jobs) {
    std::array<Bytecode, kRoleCount>& code = launch.code.emplace_back();
    for (const Role role : {kReader, kWriter, kCompute}) {
      ASSIGN_OR_RETURN(code[role], Decode(device, ProgramOf(job, role), role == kCompute));
    }
  }
  for (const VectorRoutine& routine : kernel.routines) {
    launch.routine_scalars.push_back(routine.ScalarCount());
  }
  return launch;
}

LaunchState::LaunchState(const Launch& launch)
    : launch_(launch),
      threads_(launch.kernel.workers.size() * kRoleCount),
      buffers_(launch.kernel.workers.size() * launch.kernel.buffers.size()),
      semaphores_(launch.kernel.workers.size() * launch.kernel.semaphore_count),
      core_of_memory_(MemoryCount(launch.device), -1) {
  const Kernel& kernel = launch.kernel;
  for (size_t i = 0; i < buffers_.size(); ++i) {
    BufferState& buffer = buffers_[i];
    buffer.declaration = &kernel.buffers[i % kernel.buffers.size()];
    buffer.capacity = buffer.declaration->pages;
    buffer.address = AddressOf(*buffer.declaration, launch.arguments[i / kernel.buffers.size()]);
    buffer.format = buffer.declaration->format;
    buffer.page_bytes = TileBytes(buffer.format);
    buffer.first_page = std::exchange(page_count_, page_count_ + buffer.capacity);
  }
  for (int32_t i = 0; i < std::ssize(threads_); ++i) {
    Thread& thread = threads_[i];
    thread.index = i;
    thread.core = i / kRoleCount;
    thread.role = static_cast<Role>(i % kRoleCount);
    const Core core = kernel.workers[thread.core].core;
    const Bytecode& code = launch.CodeOf(thread.core, thread.role);
    thread.memory = L1Memory(launch.device, core.x, core.y);
    thread.next = code.instructions.data();
    thread.registers = code.initial_registers;
    thread.buffers = buffers_.data() + thread.core * kernel.buffers.size();
    core_of_memory_[thread.memory] = thread.core;
  }
}

void LaunchState::Apply(const SemaphoreUpdate& update, absl::FunctionRef<void(Thread&)> woken) {
  for (int64_t y = update.cores.y0; y <= update.cores.y1; ++y) {
    for (int64_t x = update.cores.x0; x <= update.cores.x1; ++x) {
      const int32_t memory = L1Memory(launch_.device, x, y);
      const int32_t core = CoreOf(memory);
      if (core < 0 || memory == update.skipped_memory) continue;
      uint32_t& value = semaphores_[core * launch_.kernel.semaphore_count + update.semaphore];
      value = update.value + (update.adds ? value : 0);
      for (Thread& thread : ThreadsOf(core)) {
        if (thread.state != Thread::kAtSemaphore) continue;
        thread.state = Thread::kReady;
        woken(thread);
      }
    }
  }
}

absl::Status LaunchState::Outcome() const {
  for (const Thread& thread : threads_) {
    if (thread.state != Thread::kFaulted) continue;
    if (thread.has_overflowed) {
      return Error(absl::StatusCode::kUnimplemented, Position(thread), thread.fault,
                   "split the tensors that have 2^31 elements or more");
    }
    return absl::InternalError(absl::StrCat(Position(thread), ": ", thread.fault));
  }
  const auto is_done = [](const Thread& thread) { return thread.state == Thread::kDone; };
  return std::ranges::all_of(threads_, is_done) ? absl::OkStatus() : Deadlock();
}

std::string LaunchState::Position(const Thread& thread) const {
  const auto [core, duty] = launch_.kernel.workers[thread.core];
  const std::string who = absl::StrFormat("core (%d,%d), %s", core.x, core.y, Name(thread.role));
  if (thread.next->code == kHaltCode) return who + " at its end";
  const Bytecode& code = launch_.CodeOf(thread.core, thread.role);
  const int32_t index = code.statements[thread.next - code.instructions.data()];
  const Statement& statement =
      ProgramOf(launch_.kernel.jobs[duty.job], thread.role).statements[index];
  std::vector<int64_t> values(statement.argument_count);
  for (size_t i = 0; i < values.size(); ++i) values[i] = thread.registers[thread.next->operands[i]];
  return absl::StrFormat("%s statement %d, %s(%s)", who, index, Name(statement.op),
                         absl::StrJoin(values, ", "));
}

std::string LaunchState::Awaited(const Thread& thread) const {
  const int64_t subject = thread.registers[thread.next->operands[0]];
  if (thread.state == Thread::kAtSemaphore) {
    return absl::StrFormat("semaphore %d stays at %d", subject, Semaphore(thread.core, subject));
  }
  const BufferState& buffer = thread.buffers[subject];
  return absl::StrFormat("buffer %s holds %d of %d pages, and %s", buffer.declaration->name,
                         buffer.published, buffer.capacity,
                         thread.next->code == CodeOf(Op::kWaitFront)
                             ? Describe(buffer.back.thread, "producer")
                             : Describe(buffer.front.thread, "consumer"));
}

absl::Status LaunchState::Deadlock() const {
  // Cores mostly stop at the same few statements, so one of each speaks for the rest.
  std::string text = "deadlock";
  for (auto thread = threads_.begin(); thread != threads_.end(); ++thread) {
    const auto is_alike = [&](const Thread& other) { return other.next == thread->next; };
    if (thread->state == Thread::kDone || std::any_of(threads_.begin(), thread, is_alike)) continue;
    absl::StrAppend(&text, "\n  ", Position(*thread), ": ", Awaited(*thread));
    if (const int64_t others = std::count_if(thread + 1, threads_.end(), is_alike); others > 0) {
      absl::StrAppend(&text, " (", others, " more cores wait at this statement)");
    }
  }
  return absl::InternalError(text);
}

}  // namespace tilewright::tensix
