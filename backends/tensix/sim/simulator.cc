#include "backends/tensix/sim/simulator.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "backends/tensix/sim/access_checker.h"
#include "backends/tensix/sim/launch.h"
#include "backends/tensix/sim/memory.h"
#include "backends/tensix/sim/timing.h"
#include "backends/tensix/sim/values.h"
#include "xla/parallel.h"
#include "xla/status.h"
#include "xla/worker_pool.h"

namespace tilewright::tensix {
namespace {

absl::Status InKernel(absl::string_view name, const absl::Status& status) {
  return absl::IsInternal(status) ? WithPlace(status, absl::StrCat("kernel ", name)) : status;
}

// A core is the unit of work, and the access checker is not thread-safe.
int UsefulHostThreads(const Device& device, const SimulatorOptions& options) {
  if (!options.values || options.poison) return 1;
  return std::min(HostThreadCount(options.host_threads), device.grid_x * device.grid_y);
}

Device WithUsedDram(Device device, const SimulatorOptions& options) {
  if (options.values && options.dram_bank_bytes)
    device.dram_bank_bytes =
        std::clamp<int64_t>(*options.dram_bank_bytes, 1, device.dram_bank_bytes);
  return device;
}

}  // namespace

struct Simulator::State {
  State(const Device& chip, const SimulatorOptions& chosen)
      : device(WithUsedDram(chip, chosen)),
        options(chosen),
        pool(UsefulHostThreads(chip, chosen)),
        interruption(options.watch, {"simulating"}) {}

  absl::Status MapMemory() {
    if (!options.values) return absl::InternalError("this simulator keeps no values");
    if (memory == nullptr) {
      ASSIGN_OR_RETURN(memory, Memory::Map(device));
    }
    if (options.poison && shadow == nullptr) {
      ASSIGN_OR_RETURN(shadow, Memory::Map(device));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<absl::Span<std::byte>> View(Place place, int64_t size) {
    if (place.address < 0 || size < 0 || size > MemoryBytes(device, place.memory) - place.address) {
      return absl::InternalError(
          absl::StrFormat("the host asks for %d bytes at %d, in a memory of %d", size,
                          place.address, MemoryBytes(device, place.memory)));
    }
    RETURN_IF_ERROR(MapMemory());
    if (!memory->IsContiguous(place, size))
      return absl::InternalError("the host asks for memory across the edge of an attached array");
    if (shadow != nullptr) AccessChecker::ShowToHost(*memory, *shadow, place, size);
    return absl::MakeSpan(memory->At(place), size);
  }

  void Discard(int32_t first_memory, int32_t end_memory, int64_t address, int64_t size) {
    if (shadow == nullptr || address < 0) return;
    size = std::min(size, MemoryBytes(device, first_memory) - address);
    for (int32_t index = first_memory; size > 0 && index < end_memory; ++index)
      shadow->Clear({index, address}, size);
  }

  absl::StatusOr<LoadedValues> RunValues(const Launch& launch) {
    RETURN_IF_ERROR(MapMemory());
    return MoveValues(launch, *memory, shadow.get(), pool, options, interruption, hazards);
  }

  // Values come first, because what a program loads can steer it.
  absl::StatusOr<KernelProfile> Run(const Launch& launch, int64_t max_intervals) {
    if (!options.values) return KeepTime(launch, nullptr, max_intervals, interruption);
    ASSIGN_OR_RETURN(const LoadedValues loads, RunValues(launch));
    return KeepTime(launch, &loads, max_intervals, interruption);
  }

  const Device device;
  const SimulatorOptions options;
  WorkerPool pool;
  Interruption interruption;
  Hazards hazards;
  std::unique_ptr<Memory> memory;
  std::unique_ptr<Memory> shadow;  // The state of each byte, for the access checker.
};

Simulator::Simulator(const Device& device, const SimulatorOptions& options)
    : state_(std::make_unique<State>(device, options)) {}

Simulator::~Simulator() = default;

absl::StatusOr<absl::Span<std::byte>> Simulator::Dram(int32_t bank, int64_t address, int64_t size) {
  if (bank < 0 || bank >= state_->device.dram_banks)
    return absl::InternalError(absl::StrCat("there is no DRAM bank ", bank));
  return state_->View({BankMemory(state_->device, bank), address}, size);
}

absl::StatusOr<absl::Span<std::byte>> Simulator::L1(Core core, int64_t address, int64_t size) {
  const Device& device = state_->device;
  if (core.x < 0 || core.x >= device.grid_x || core.y < 0 || core.y >= device.grid_y) {
    return absl::InternalError(absl::StrFormat("there is no core (%d,%d)", core.x, core.y));
  }
  return state_->View({L1Memory(device, core.x, core.y), address}, size);
}

absl::Status Simulator::AttachDram(int64_t address, int64_t size, std::vector<std::byte*> banks) {
  if (size == 0) return absl::OkStatus();
  for (int32_t bank = 0; bank < std::ssize(banks); ++bank)
    RETURN_IF_ERROR(Dram(bank, address, size).status());
  state_->memory->Attach(address, size, std::move(banks));
  return absl::OkStatus();
}

Hazards Simulator::TakeHazards() { return std::exchange(state_->hazards, {}); }

void Simulator::DiscardDram(int64_t address, int64_t size) {
  state_->Discard(BankMemory(state_->device, 0), MemoryCount(state_->device), address, size);
}

void Simulator::DiscardL1(int64_t address, int64_t size) {
  state_->Discard(0, BankMemory(state_->device, 0), address, size);
}

absl::StatusOr<KernelProfile> Simulator::Run(absl::string_view name, const Kernel& kernel,
                                             absl::Span<const std::vector<int64_t>> arguments,
                                             int64_t max_intervals) {
  const absl::StatusOr<Launch> launch = Launch::Prepare(state_->device, kernel, arguments);
  if (!launch.ok()) return InKernel(name, launch.status());
  absl::StatusOr<KernelProfile> profile = state_->Run(*launch, max_intervals);
  if (!profile.ok()) return InKernel(name, profile.status());
  return profile;
}

absl::Status Simulator::RunUntimed(absl::string_view name, const Kernel& kernel,
                                   absl::Span<const std::vector<int64_t>> arguments) {
  const absl::StatusOr<Launch> launch = Launch::Prepare(state_->device, kernel, arguments);
  return InKernel(name, launch.ok() ? state_->RunValues(*launch).status() : launch.status());
}

}  // namespace tilewright::tensix
