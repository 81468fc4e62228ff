#include "backends/tensix/backend.h"

#include <algorithm>
#include <utility>

#include "backends/tensix/listings/listings.h"
#include "backends/tensix/runtime/reporting.h"
#include "xla/file.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using tensix::DeviceProgram;

constexpr int64_t kLargestPinFile = 256 << 20;

struct Listing {
  absl::string_view stage;
  absl::StatusOr<std::string> (*print)(const DeviceProgram&);
};

constexpr Listing kListings[] = {
    {"access", tensix::ListAccesses},
    {"plan", tensix::ListPlans},
    {"buffer-assignment", tensix::ListBufferAssignment},
    {"launch-config", tensix::ListLaunchConfig},
    {"kernels", tensix::ListKernels},
};

class TensixExecutable final : public Executable {
 public:
  explicit TensixExecutable(DeviceProgram program) : program_(std::move(program)) {}

  absl::StatusOr<Literal> Run(absl::Span<const Literal> arguments, const RunOptions& options,
                              Report& report) const override {
    ASSIGN_OR_RETURN(tensix::Execution execution, tensix::Execute(program_, arguments, options));
    tensix::Describe(program_, execution, report);
    return std::move(execution.result);
  }

 private:
  DeviceProgram program_;
};

class TensixBackend final : public Backend {
 public:
  TensixBackend(std::shared_ptr<const tensix::TensixTarget> target, tensix::Pins pins)
      : target_(std::move(target)), pins_(std::move(pins)) {}

  const Target* target() const override { return target_.get(); }

  absl::StatusOr<std::unique_ptr<Executable>> Compile(std::unique_ptr<Module> optimized,
                                                      const Watch& watch) const override {
    ASSIGN_OR_RETURN(DeviceProgram program,
                     tensix::CompileProgram(std::move(optimized), target_, pins_, watch));
    return std::make_unique<TensixExecutable>(std::move(program));
  }

  std::vector<std::string> stages() const override {
    std::vector<std::string> names;
    for (const Listing& listing : kListings) names.emplace_back(listing.stage);
    return names;
  }

  absl::StatusOr<std::string> PrintStage(std::unique_ptr<Module> optimized,
                                         absl::string_view stage) const override {
    const Listing* listing = std::ranges::find(kListings, stage, &Listing::stage);
    if (listing == std::end(kListings)) return absl::NotFoundError("there is no such stage");
    ASSIGN_OR_RETURN(const DeviceProgram program,
                     tensix::CompileProgram(std::move(optimized), target_, pins_));
    return listing->print(program);
  }

 private:
  std::shared_ptr<const tensix::TensixTarget> target_;
  tensix::Pins pins_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> MakeTensixBackend(const Options& options) {
  ASSIGN_OR_RETURN(std::unique_ptr<tensix::TensixTarget> target,
                   tensix::TensixTarget::Create(options));
  tensix::Pins pins;
  if (!options.tensix_pin_file.empty()) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(options.tensix_pin_file, kLargestPinFile));
    ASSIGN_OR_RETURN(pins, tensix::ParsePins(text, options.tensix_pin_file));
  }
  return std::make_unique<TensixBackend>(std::move(target), std::move(pins));
}

}  // namespace tilewright
