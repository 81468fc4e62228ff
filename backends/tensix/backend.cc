#include "backends/tensix/backend.h"

#include <algorithm>
#include <utility>

#include "backends/tensix/listings/listings.h"
#include "backends/tensix/runtime/reporting.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using tensix::DeviceProgram;

struct Listing {
  absl::string_view stage;
  absl::StatusOr<std::string> (*print)(const DeviceProgram&);
};

constexpr Listing kListings[] = {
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
  explicit TensixBackend(std::shared_ptr<const tensix::TensixTarget> target)
      : target_(std::move(target)) {}

  const Target* target() const override { return target_.get(); }

  absl::StatusOr<std::unique_ptr<Executable>> Compile(
      std::unique_ptr<Module> optimized) const override {
    ASSIGN_OR_RETURN(DeviceProgram program, tensix::CompileProgram(std::move(optimized), target_));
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
                     tensix::CompileProgram(std::move(optimized), target_));
    return listing->print(program);
  }

 private:
  std::shared_ptr<const tensix::TensixTarget> target_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> MakeTensixBackend(const Options& options) {
  ASSIGN_OR_RETURN(std::unique_ptr<tensix::TensixTarget> target,
                   tensix::TensixTarget::Create(options));
  return std::make_unique<TensixBackend>(std::move(target));
}

}  // namespace tilewright
