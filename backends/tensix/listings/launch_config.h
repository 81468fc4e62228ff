#ifndef TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_LAUNCH_CONFIG_H_
#define TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_LAUNCH_CONFIG_H_

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/tensix/program/device_program.h"

namespace tilewright::tensix {

inline constexpr int kLaunchConfigFormatVersion = 1;

// What the host gives each kernel, read off the kernels as they were emitted.
struct LaunchConfig {
  // A value, or an expression in the sizes with +, -, *, ceildiv, min and max.
  using Number = std::variant<int64_t, std::string>;

  // A dynamic dimension, under the name that expressions use.
  struct Size {
    std::string name;
    std::string tensor;
    int64_t dimension = 0;
    int64_t bound = 0;
  };
  struct CoreRange {
    Core first;
    Core last;  // Included.
  };
  // A loop whose parts can run on different cores.
  struct Axis {
    std::string loop;
    Number elements;
    Number steps;
  };
  struct Launch {
    std::string name;
    std::vector<CoreRange> core_ranges;
    std::vector<Axis> axes;
    std::vector<CircularBuffer> circular_buffers;
    int64_t l1_bytes = 0;
    int32_t semaphores = 0;
    std::vector<std::string> argument_names;
    std::vector<Core> cores;
    std::vector<std::vector<Number>> arguments;  // By core.
  };

  std::vector<Size> sizes;
  std::vector<Launch> kernels;
};

// Evaluates whatever depends only on the sizes that are given, by name. A size that does not exist
// or is not between 0 and its bound is refused.
absl::StatusOr<LaunchConfig> GetLaunchConfig(const DeviceProgram& program,
                                             const std::map<std::string, int64_t>& sizes = {});

std::string ToJson(const LaunchConfig& config);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_LAUNCH_CONFIG_H_
