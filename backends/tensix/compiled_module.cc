#include "backends/tensix/compiled_module.h"

#include <string>
#include <utility>
#include <vector>

#include "backends/tensix/runtime/client.h"
#include "backends/tensix/runtime/mesh_run.h"
#include "backends/tensix/runtime/reporting.h"
#include "backends/tensix/runtime/stored_image.h"
#include "backends/tensix/runtime/tiled_array.h"
#include "xla/literal_ops.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

struct Parts {
  std::shared_ptr<const TensixTarget> target;
  Image image;
  std::optional<DeviceProgram> program;
  std::optional<Mesh> mesh;
};

template <typename T>
std::vector<T> Repeated(const std::vector<T>& items, int64_t times) {
  std::vector<T> all;
  for (int64_t i = 0; i < times; ++i) all.insert(all.end(), items.begin(), items.end());
  return all;
}

class TensixModule final : public CompiledModule {
 public:
  TensixModule(std::shared_ptr<const Parts> parts, bool is_by_shard)
      : parts_(std::move(parts)), image_(parts_->image), is_by_shard_(is_by_shard) {}

  absl::StatusOr<Literal> Run(absl::Span<const Literal> arguments, const RunOptions& options,
                              Report& report) const override {
    if (is_by_shard_) return absl::UnimplementedError("shards are passed as buffers");
    ASSIGN_OR_RETURN(Execution execution, RunAndDescribe(arguments, options, report));
    return std::move(execution.result);
  }

  absl::StatusOr<std::shared_ptr<DeviceArray>> Put(int64_t argument,
                                                   const Literal& value) const override {
    if (boundary() != nullptr) return std::make_shared<HostArray>(Literal(value).Unshared());
    const std::vector<int>& arguments = image_.arguments;
    if (argument >= std::ssize(arguments) * argument_lists())
      return InconsistentImage("its arguments");
    const Tensor& tensor = image_.tensors[arguments[argument % std::ssize(arguments)]];
    if (!IsInstanceOf(value.shape(), tensor.shape)) return InconsistentImage("its arguments");
    return TiledArray::Holding(value, tensor);
  }

  absl::StatusOr<DeviceArrays> Execute(absl::Span<const DeviceArgument> arguments,
                                       const RunOptions& options, Report& report) const override {
    ASSIGN_OR_RETURN(Execution execution, RunAndDescribe(arguments, options, report));
    return std::move(execution.result_arrays);
  }

  const ShardedBoundary* boundary() const override {
    return parts_->mesh && !is_by_shard_ ? &parts_->mesh->boundary : nullptr;
  }
  std::unique_ptr<CompiledModule> ByShard() const override {
    return boundary() != nullptr ? std::make_unique<TensixModule>(parts_, true) : nullptr;
  }

  MemoryUse memory_use() const override {
    MemoryUse use = MemoryUseOf(image_, parts_->target->device());
    use.arguments = Repeated(use.arguments, argument_lists());
    use.results = Repeated(use.results, argument_lists());
    return use;
  }

  absl::StatusOr<std::string> Serialize() const override { return StoreImage(image_); }
  const std::vector<std::string>& warnings() const override { return image_.warnings; }

 private:
  // There are as many lists of results.
  int64_t argument_lists() const { return is_by_shard_ ? parts_->mesh->grid.count() : 1; }

  template <typename Argument>
  absl::Status TakeAllSteps(const Runnable& runnable, absl::Span<const Argument> arguments,
                            const RunOptions& options, Execution& execution) const {
    if (!parts_->mesh) return tensix::Execute(runnable, arguments, options, execution);
    if constexpr (std::is_same_v<Argument, DeviceArgument>) {
      if (is_by_shard_) return ExecuteByShard(runnable, arguments, options, execution);
    }
    return ExecuteOnMesh(runnable, arguments, options, execution);
  }

  template <typename Argument>
  absl::StatusOr<Execution> RunAndDescribe(absl::Span<const Argument> arguments,
                                           const RunOptions& options, Report& report) const {
    const Runnable runnable = {image_, *parts_->target,
                               parts_->program ? &*parts_->program : nullptr,
                               parts_->mesh ? &*parts_->mesh : nullptr};
    Execution execution;
    const absl::Status status = TakeAllSteps(runnable, arguments, options, execution);
    Describe(runnable, execution, options, report);
    RETURN_IF_ERROR(status);
    return execution;
  }

  std::shared_ptr<const Parts> parts_;
  const Image& image_;
  bool is_by_shard_;
};

}  // namespace

std::unique_ptr<CompiledModule> MakeCompiledModule(std::shared_ptr<const TensixTarget> target,
                                                   Image image,
                                                   std::optional<DeviceProgram> program,
                                                   std::optional<Mesh> mesh) {
  return std::make_unique<TensixModule>(
      std::make_shared<Parts>(
          Parts{std::move(target), std::move(image), std::move(program), std::move(mesh)}),
      /*is_by_shard=*/false);
}

}  // namespace tilewright::tensix
