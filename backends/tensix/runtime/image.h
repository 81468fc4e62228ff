#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_IMAGE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_IMAGE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "backends/labels.h"
#include "backends/tensix/diagnosis/tensor_bytes.h"
#include "backends/tensix/diagnosis/traits.h"
#include "backends/tensix/program/device_program.h"
#include "backends/tensix/runtime/launch_expr_list.h"

// All that a run and its report need of a compiled program, as plain data that can be stored. A
// field that is added is stored too; stored_image.cc must check it if a bad value could do harm.

namespace tilewright::tensix {

// Tensors are numbered as in Step::TensorAt().
struct ImageKernel {
  struct Output {
    int tensor = 0;
    LaunchExprList sizes;
  };
  // A tensor whose elements the kernel uses as addresses.
  struct Lookup {
    int tensor = 0;
    bool is_fixed = false;  // It reads the same element everywhere.
  };
  struct Liberty {
    std::string what;
    double typical_error = 0;
  };

  Kernel kernel;
  LaunchExprList arguments;  // Core after core.
  // The symbols in them that can change the kernel's time, which addresses cannot.
  std::vector<LaunchSymbol> circumstances;
  std::vector<Output> outputs;
  std::vector<Lookup> lookups;
  std::vector<LaunchExprList> contractions;  // The sizes of the loops of each.
  int64_t l1_bytes = 0;
  double estimated_cycles = 0;
  std::vector<Liberty> liberties;
  KernelTraits traits;
  // By tensor, in how many pieces a core takes or makes its part, one after another. Only a product
  // on several chips has these.
  std::vector<int64_t> turns;
};

struct ImageStep {
  struct LayoutChange {
    Site site;
    std::string from;
    std::string to;
    bool fused = false;
    std::string transpose;
  };

  int TensorAt(size_t number) const {
    return number < inputs.size() ? inputs[number] : outputs[number - inputs.size()];
  }

  Step::Kind kind = Step::Kind::kKernel;
  Site site;
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<int> targets;
  bool updates_in_place = false;
  bool is_copy = false;
  bool is_loop = false;   // Of a branch.
  int64_t trips = 0;      // Of one without an input.
  int64_t dimension = 0;  // Whose size is got or set.
  int kernel = -1;        // -1 if there is nothing to compute.
  int on_host = -1;       // Among HostInstructions(). -1 if the host never evaluates it.
  std::vector<LayoutChange> layout_changes;
  TensorBytes tensor_bytes;
  std::vector<InputReach> reaches;  // Of a kernel, for each input.
  std::vector<Site> work;           // Of a kernel's WorkingInstructions().
};

// Its tensors and steps are numbered as the DeviceProgram's.
struct Image {
  const Operands& HostInstructions() const { return host->entry().root().operands(); }

  std::vector<Tensor> tensors;
  std::vector<ImageStep> steps;
  std::vector<ImageKernel> kernels;
  std::vector<int> arguments;
  std::vector<int> results;
  Shape result_shape;
  int64_t dram_bytes_per_bank = 0;
  int64_t peak_l1_bytes = 0;
  // Holds the instructions that fall back, and the fusions whose small results may steer a run.
  std::unique_ptr<Module> host;
  std::vector<std::string> warnings;
};

// Without values, a run still follows the tensors up to this size.
inline constexpr int64_t kSteeringBytes = 256;

Image MakeImage(const DeviceProgram& program);

// By step, as for a DeviceProgram.
std::vector<std::string> KernelNames(const Image& image);

void PutLabels(const Labels& labels, Image& image);

// Only a forged executable, or a fault of ours, comes to this.
absl::Status InconsistentImage(absl::string_view what);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_IMAGE_H_
