#ifndef TILEWRIGHT_BACKENDS_TENSIX_CALIBRATION_EXPERIMENT_H_
#define TILEWRIGHT_BACKENDS_TENSIX_CALIBRATION_EXPERIMENT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/tensix/calibration/csv.h"
#include "backends/tensix/device/device.h"
#include "backends/tensix/kernel/kernel.h"

// Each row of a measurement file is an experiment that was run on silicon, and is run again here.

namespace tilewright::tensix {

// In the file's own unit.
struct Outcome {
  double measured = 0;
  double simulated = 0;
};

// What a row is run with. `device` is the row's own copy, with every working core on its grid.
struct Bench {
  Device device;
  double memory_gtps = 0;          // The speed of the DRAM that the description stands for.
  const Table* issuers = nullptr;  // For traces.
};

absl::StatusOr<Outcome> RunMatmulRow(Row& row, Bench& bench);
absl::StatusOr<Outcome> RunCoreMatmulRow(Row& row, Bench& bench);
absl::StatusOr<Outcome> RunCoreEltwiseRow(Row& row, Bench& bench);
absl::StatusOr<Outcome> RunRoutineRow(Row& row, Bench& bench);
absl::StatusOr<Outcome> RunHostRow(Row& row, Bench& bench);
absl::StatusOr<Outcome> RunNocRow(Row& row, Bench& bench);
absl::StatusOr<Outcome> RunDramRow(Row& row, Bench& bench);
absl::StatusOr<Outcome> RunTraceRow(Row& row, Bench& bench);
absl::StatusOr<Outcome> RunFabricRow(Row& row, Bench& bench);
absl::StatusOr<Outcome> RunCollectiveRow(Row& row, Bench& bench);

// These files also have rows about what is not simulated.
bool CountsInstructions(const Row& row);
bool IsLaunchOrTransfer(const Row& row);
bool IsPlainFabricRow(const Row& row);
bool IsWholeCollectiveRow(const Row& row);

// What the experiments share.

struct Experiment {
  int64_t AddBuffer(const Device& device, const std::string& name, DataFormat format,
                    int64_t pages);
  void AddCore(Core core, std::vector<int64_t> its_arguments, Duty duty = {});

  // With the launch, and from the first statement on.
  absl::StatusOr<double> Cycles(const Device& device) const;
  absl::StatusOr<double> CyclesWithoutLaunch(Device device) const;

  Kernel kernel;
  std::vector<std::vector<int64_t>> arguments;
  int64_t l1_bytes = 0;  // Of the buffers.
};

// The first address of L1 that any transfer may use, and how much follows it.
int64_t FreeL1Address(const Device& device);
int64_t FreeL1Bytes(const Device& device);

DataFormat ReadFormat(Row& row);
Fidelity ReadFidelity(Row& row, DataFormat format);
double ReadMeasurement(Row& row, absl::string_view column);

// `each` cores for each of the first `banks` banks, bank by bank, chosen so that the data of their
// reads or writes on `noc` passes no other column of banks, and moves little along y.
std::vector<Core> CoresBesideBanks(const Device& device, int64_t banks, int64_t each, int32_t noc,
                                   bool reads);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_CALIBRATION_EXPERIMENT_H_
