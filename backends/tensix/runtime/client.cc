#include "backends/tensix/runtime/client.h"

#include <algorithm>
#include <map>

#include "backends/tensix/runtime/run_tensors.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

// Time alone may do without arguments.
absl::Status CheckCount(const Image& image, size_t arguments, const RunOptions& options) {
  if (arguments == image.arguments.size() || (arguments == 0 && options.timing_only))
    return absl::OkStatus();
  return InconsistentImage("the number of arguments");
}

// The arrays of one run.
class Client {
 public:
  Client(const Image& image, absl::Span<const DeviceArgument> arguments, const RunOptions& options)
      : image_(image), arguments_(arguments), options_(options) {}

  absl::Status Load(RunTensors& tensors) {
    if (tensors.keeps_values()) {
      for (const int tensor : image_.results) results_[tensor] = nullptr;
    }
    for (size_t i = 0; i < arguments_.size(); ++i) {
      RETURN_IF_ERROR(
          Tell(options_.watch, {"loading", static_cast<int64_t>(i), std::ssize(arguments_)}));
      RETURN_IF_ERROR(LoadArgument(image_.arguments[i], arguments_[i], tensors));
    }
    if (!tensors.keeps_values()) return absl::OkStatus();
    for (const auto& [tensor, array] : results_) {
      if (array == nullptr) RETURN_IF_ERROR(AttachNewResult(tensor, tensors));
    }
    return absl::OkStatus();
  }

  absl::Status Unload(RunTensors& tensors, DeviceArrays& arrays) {
    for (const int tensor : image_.results) {
      if (!tensors.keeps_values()) {
        const std::optional<Literal>& followed = tensors.known(tensor).value;
        arrays.push_back(followed ? std::make_shared<HostArray>(*followed) : nullptr);
        continue;
      }
      RETURN_IF_ERROR(tensors.Detach(tensor, *results_[tensor]));
      arrays.push_back(results_[tensor]);
    }
    return absl::OkStatus();
  }

 private:
  absl::Status AttachNewResult(int tensor, RunTensors& tensors, const TiledArray* old = nullptr) {
    ASSIGN_OR_RETURN(results_[tensor], TiledArray::Allocate(image_.tensors[tensor]));
    if (old != nullptr) results_[tensor]->CopyFrom(*old);
    return tensors.Attach(tensor, *results_[tensor]);
  }

  absl::Status LoadArgument(int tensor, const DeviceArgument& argument, RunTensors& tensors) {
    if (argument.array == nullptr) {
      tensors.LeaveOut(tensor);
      return absl::OkStatus();
    }
    const auto array = std::dynamic_pointer_cast<TiledArray>(argument.array);
    const bool is_overwritten = tensors.keeps_values() && results_.contains(tensor);
    if (!tensors.keeps_values() || array == nullptr ||
        !array->CanStandFor(image_.tensors[tensor])) {
      if (is_overwritten) RETURN_IF_ERROR(AttachNewResult(tensor, tensors));
      return tensors.PutConverted(tensor, *argument.array);
    }
    if (is_overwritten && !argument.may_overwrite)
      return AttachNewResult(tensor, tensors, array.get());
    if (is_overwritten) results_[tensor] = array;
    return tensors.Attach(tensor, *array);
  }

  const Image& image_;
  absl::Span<const DeviceArgument> arguments_;
  const RunOptions& options_;
  std::map<int, std::shared_ptr<TiledArray>> results_;  // By tensor.
};

}  // namespace

MemoryUse MemoryUseOf(const Image& image, const Device& device) {
  MemoryUse use;
  use.capacity = device.dram_banks * device.dram_bank_bytes;
  use.temporary_bytes = image.dram_bytes_per_bank * device.dram_banks;
  for (const int number : image.arguments) {
    use.arguments.push_back(StoredFormOf(image.tensors[number]));
    use.temporary_bytes -= use.arguments.back().bytes;
  }
  for (const int number : image.results) {
    const Tensor& result = image.tensors[number];
    use.results.push_back(StoredFormOf(result));
    if (result.kind == Tensor::Kind::kResult) use.temporary_bytes -= use.results.back().bytes;
  }
  use.temporary_bytes = std::max<int64_t>(use.temporary_bytes, 0);
  return use;
}

absl::Status Execute(const Runnable& runnable, absl::Span<const DeviceArgument> arguments,
                     const RunOptions& options, Execution& execution) {
  RETURN_IF_ERROR(CheckCount(runnable.image, arguments.size(), options));
  Client client(runnable.image, arguments, options);
  return TakeSteps(
      runnable,
      {[&](RunTensors& tensors) { return client.Load(tensors); },
       [&](RunTensors& tensors) { return client.Unload(tensors, execution.result_arrays); }},
      options, execution);
}

absl::Status Execute(const Runnable& runnable, absl::Span<const Literal> arguments,
                     const RunOptions& options, Execution& execution) {
  const Image& image = runnable.image;
  const std::vector<Literal> leaves = Literal::Tuple({arguments.begin(), arguments.end()}).Leaves();
  RETURN_IF_ERROR(CheckCount(image, leaves.size(), options));
  const auto load = [&](RunTensors& tensors) -> absl::Status {
    for (size_t i = 0; i < image.arguments.size(); ++i) {
      if (leaves.empty()) {
        tensors.LeaveOut(image.arguments[i]);
      } else {
        RETURN_IF_ERROR(tensors.Put(image.arguments[i], leaves[i]));
      }
    }
    return absl::OkStatus();
  };
  const auto unload = [&](RunTensors& tensors) -> absl::Status {
    if (!tensors.keeps_values()) return absl::OkStatus();
    ASSIGN_OR_RETURN(execution.result, tensors.Assemble(image.result_shape, image.results));
    return absl::OkStatus();
  };
  return TakeSteps(runnable, {load, unload}, options, execution);
}

absl::StatusOr<Execution> Execute(const DeviceProgram& program, absl::Span<const Literal> arguments,
                                  const RunOptions& options) {
  Execution execution;
  RETURN_IF_ERROR(
      Execute({MakeImage(program), *program.target, &program}, arguments, options, execution));
  return execution;
}

}  // namespace tilewright::tensix
