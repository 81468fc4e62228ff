#ifndef TILEWRIGHT_BACKENDS_TENSIX_METALIUM_CONTENTS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_METALIUM_CONTENTS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "backends/tensix/program/device_program.h"

// What an export holds. The host code and the manifest are two spellings of it. Their expressions
// name a launch's tensors by `at.address(TENSOR)` and `at.size(TENSOR, DIMENSION)`, and use +, -,
// *, min, max, ceildiv, floor_div and floor_mod.

namespace tilewright::tensix::metalium {

// Cores with one duty, and the files of their job. A file's name is empty if its program is.
struct CoreGroup {
  Duty duty;
  std::string reader;
  std::string compute;
  std::string writer;
  std::vector<Core> cores = {};
};

struct ExportedArgument {
  std::string name;
  std::vector<std::string> values;  // One for all cores, or one for each, group after group.
};

struct ExportedKernel {
  const Kernel& kernel() const { return first_step->kernel->emitted.kernel; }
  // Of one of that job's programs. Empty if the program is.
  std::string FileOf(int job, const Program& program) const;

  std::string name;
  std::string folder;
  const Step* first_step = nullptr;
  std::vector<CoreGroup> groups = {};
  std::vector<ExportedArgument> arguments = {};
};

// The sizes that a launch gives to a tensor that may be below its bounds.
struct ResultSizes {
  int tensor = 0;
  std::vector<std::string> sizes;
};

struct ExportedStep {
  std::string name;
  int kernel = -1;
  std::vector<ResultSizes> result_sizes = {};
};

struct Contents {
  explicit Contents(const DeviceProgram& program);

  // Where the value of a constant tensor is.
  static std::string FileOfConstant(int tensor);
  // The part of each core's L1 that buffers and tensors use.
  int64_t l1_begin() const;
  int64_t l1_end() const;

  const DeviceProgram& program;
  std::vector<ExportedKernel> kernels;  // Each distinct one.
  std::vector<ExportedStep> steps;      // Beside the program's.
};

// model.cpp.
std::string HostSource(const Contents& contents);

inline constexpr int kManifestFormatVersion = 2;
std::string Manifest(const Contents& contents);

}  // namespace tilewright::tensix::metalium

#endif  // TILEWRIGHT_BACKENDS_TENSIX_METALIUM_CONTENTS_H_
