#include "backends/tensix/backend.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/tensix/cluster/cluster.h"
#include "backends/tensix/compiled_module.h"
#include "backends/tensix/device/costs.h"
#include "backends/tensix/device/description_reader.h"
#include "backends/tensix/listings/explanation.h"
#include "backends/tensix/listings/faster_pins.h"
#include "backends/tensix/listings/launch_config.h"
#include "backends/tensix/listings/listings.h"
#include "backends/tensix/metalium/export.h"
#include "backends/tensix/runtime/stored_image.h"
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
    {"nest", tensix::ListNests},
    {"access", tensix::ListAccesses},
    {"plan", tensix::ListPlans},
    {"buffer-assignment", tensix::ListBufferAssignment},
    {"launch-config", tensix::ListLaunchConfig},
    {"kernels", tensix::ListKernels},
    {"metalium", tensix::ListMetalium},
};

class TensixBackend final : public Backend {
 public:
  TensixBackend(std::shared_ptr<tensix::TensixTarget> target, tensix::Pins pins,
                absl::string_view description)
      : target_(std::move(target)), pins_(std::move(pins)), description_(description) {}

  const Target* target() const override { return target_.get(); }

  void SharePlansWith(const Backend& other) override {
    const auto* sibling = dynamic_cast<const TensixBackend*>(&other);
    if (sibling != nullptr && sibling->description_ == description_)
      target_->SharePlansWith(*sibling->target_);
  }

  std::string device_name() const override { return target_->device().name; }
  int64_t chips() const override {
    const Cluster* cluster = target_->cluster();
    return cluster == nullptr ? 1 : cluster->rows * cluster->columns;
  }
  int64_t memory_bytes() const override {
    return target_->device().dram_banks * target_->device().dram_bank_bytes;
  }
  double WriteSeconds(int64_t bytes) const override {
    return HostTransferSeconds(target_->device(), tensix::Direction::kWrite, bytes);
  }
  double ReadSeconds(int64_t bytes) const override {
    return HostTransferSeconds(target_->device(), tensix::Direction::kRead, bytes);
  }

  absl::StatusOr<std::unique_ptr<CompiledModule>> Compile(std::unique_ptr<Module> optimized,
                                                          const Watch& watch) const override {
    ASSIGN_OR_RETURN(DeviceProgram program, ProgramFor(std::move(optimized), watch));
    tensix::Image image = tensix::MakeImage(program);
    return ModuleOf(std::move(image), std::move(program));
  }

  absl::StatusOr<std::unique_ptr<CompiledModule>> Restore(absl::string_view serialized,
                                                          const Labels* labels) const override {
    ASSIGN_OR_RETURN(tensix::Image image, tensix::RestoreImage(serialized, target_->resources()));
    if (labels != nullptr) tensix::PutLabels(*labels, image);
    return ModuleOf(std::move(image), std::nullopt);
  }

  std::vector<std::string> stages() const override {
    std::vector<std::string> names;
    for (const Listing& listing : kListings) names.emplace_back(listing.stage);
    return names;
  }

  absl::StatusOr<std::string> PrintStage(std::unique_ptr<Module> optimized, absl::string_view stage,
                                         const Watch& watch) const override {
    const Listing* listing = std::ranges::find(kListings, stage, &Listing::stage);
    if (listing == std::end(kListings)) return absl::NotFoundError("there is no such stage");
    ASSIGN_OR_RETURN(const DeviceProgram program, ProgramFor(std::move(optimized), watch));
    return listing->print(program);
  }

  absl::Status ExportKernels(std::unique_ptr<Module> optimized, absl::string_view folder,
                             const Watch& watch) const override {
    ASSIGN_OR_RETURN(const DeviceProgram program, ProgramFor(std::move(optimized), watch));
    return tensix::ExportMetalium(program, folder);
  }

  absl::StatusOr<std::string> PrintLaunchConfig(std::unique_ptr<Module> optimized,
                                                const std::map<std::string, int64_t>& sizes,
                                                const Watch& watch) const override {
    ASSIGN_OR_RETURN(const DeviceProgram program, ProgramFor(std::move(optimized), watch));
    ASSIGN_OR_RETURN(const tensix::LaunchConfig config, tensix::GetLaunchConfig(program, sizes));
    return tensix::ToJson(config);
  }

  absl::Status Explain(std::unique_ptr<Module> optimized, Report& report,
                       const Watch& watch) const override {
    ASSIGN_OR_RETURN(const DeviceProgram program, ProgramFor(std::move(optimized), watch));
    tensix::ExplainKernels(program, report);
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> FindFasterPins(std::unique_ptr<Module> optimized,
                                             absl::Span<const std::string> kernels,
                                             const Watch& watch) const override {
    ASSIGN_OR_RETURN(const DeviceProgram program, ProgramFor(std::move(optimized), watch));
    return tensix::ListFasterPins(program, kernels, watch);
  }

 private:
  absl::StatusOr<std::unique_ptr<CompiledModule>> ModuleOf(
      tensix::Image image, std::optional<DeviceProgram> program) const {
    std::optional<tensix::Mesh> mesh;
    if (const int64_t chips = DevicesOf(*image.host).count(); chips > 1) {
      ASSIGN_OR_RETURN(tensix::System system,
                       tensix::SystemFor(chips, description_, target_->options().tensix_device));
      ASSIGN_OR_RETURN(mesh, tensix::Mesh::For(image, target_->resources(), std::move(system)));
    }
    return tensix::MakeCompiledModule(target_, std::move(image), std::move(program),
                                      std::move(mesh));
  }

  absl::StatusOr<DeviceProgram> ProgramFor(std::unique_ptr<Module> optimized,
                                           const Watch& watch) const {
    return tensix::CompileProgram(std::move(optimized), target_, pins_, watch);
  }

  std::shared_ptr<tensix::TensixTarget> target_;
  tensix::Pins pins_;
  std::string description_;
};

absl::StatusOr<absl::string_view> TextOf(const std::string& path, const NamedFiles& files) {
  if (const auto found = files.find(path); found != files.end()) return found->second;
  return Error(absl::StatusCode::kNotFound, path, "the options name it, but it was not read",
               "compile the module again");
}

absl::StatusOr<absl::string_view> DescriptionNamed(const std::string& name,
                                                   const NamedFiles& files) {
  if (const auto built_in = tensix::BuiltInDescription(name)) return *built_in;
  return TextOf(name, files);
}

// A kernel that both the file and the option pin follows the option.
absl::StatusOr<tensix::Pins> PinsIn(const Options& options, const NamedFiles& files) {
  tensix::Pins pins;
  if (!options.tensix_pin_file.empty()) {
    ASSIGN_OR_RETURN(const absl::string_view text, TextOf(options.tensix_pin_file, files));
    ASSIGN_OR_RETURN(pins, tensix::ParsePins(text, options.tensix_pin_file));
  }
  if (options.tensix_pins.empty()) return pins;
  ASSIGN_OR_RETURN(tensix::Pins more, tensix::ParsePins(options.tensix_pins, "--xla_tensix_pins"));
  for (tensix::KernelPin& pin : more) {
    std::erase_if(pins, [&](const tensix::KernelPin& earlier) { return earlier.name == pin.name; });
    pins.push_back(std::move(pin));
  }
  return pins;
}

}  // namespace

bool IsBuiltInDevice(absl::string_view name) {
  return tensix::BuiltInDescription(name).has_value();
}

absl::Status ReadTensixFiles(const Options& options, NamedFiles& files) {
  NamedFiles known = std::exchange(files, {});
  for (const std::string& path : {options.tensix_device, options.tensix_pin_file})
    files.insert(known.extract(path));
  if (const std::string& path = options.tensix_device;
      !IsBuiltInDevice(path) && !files.contains(path)) {
    ASSIGN_OR_RETURN(files[path], tensix::ReadDescriptionFile(path));
  }
  if (const std::string& path = options.tensix_pin_file; !path.empty() && !files.contains(path)) {
    ASSIGN_OR_RETURN(files[path], ReadFile(path, kLargestPinFile));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Backend>> MakeTensixBackend(const Options& options,
                                                           const NamedFiles& files) {
  ASSIGN_OR_RETURN(const absl::string_view description,
                   DescriptionNamed(options.tensix_device, files));
  ASSIGN_OR_RETURN(tensix::Device device, tensix::ParseDevice(description, options.tensix_device));
  ASSIGN_OR_RETURN(std::unique_ptr<tensix::TensixTarget> target,
                   tensix::TensixTarget::Create(options, std::move(device)));
  if (target->device().has_mesh || options.tensix_chips) {
    ASSIGN_OR_RETURN(std::shared_ptr<const Cluster> cluster,
                     tensix::ClusterOf(*target, description));
    target->set_cluster(std::move(cluster));
  }
  ASSIGN_OR_RETURN(tensix::Pins pins, PinsIn(options, files));
  return std::make_unique<TensixBackend>(std::move(target), std::move(pins), description);
}

}  // namespace tilewright
