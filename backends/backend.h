#ifndef TILEWRIGHT_BACKENDS_BACKEND_H_
#define TILEWRIGHT_BACKENDS_BACKEND_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "backends/memory_use.h"
#include "backends/run_options.h"
#include "hlo/module.h"
#include "xla/literal.h"

namespace tilewright {

class Report;
class ShardedBoundary;
class Target;
struct Labels;
struct Options;

// The contents of the files that options name, by path.
using NamedFiles = std::map<std::string, std::string>;

// An array in a device's memory.
class DeviceArray {
 public:
  virtual ~DeviceArray() = default;

  virtual Shape shape() const = 0;  // As Read() gives it.
  virtual int64_t device_bytes() const = 0;
  virtual absl::StatusOr<Literal> Read(int host_threads) const = 0;
};
using DeviceArrays = std::vector<std::shared_ptr<DeviceArray>>;

// An array that is kept on the host.
class HostArray final : public DeviceArray {
 public:
  explicit HostArray(Literal value) : value_(std::move(value)) {}

  Shape shape() const override { return value_.shape(); }
  int64_t device_bytes() const override { return value_.shape().byte_size(); }
  absl::StatusOr<Literal> Read(int /*host_threads*/) const override { return value_; }

 private:
  Literal value_;
};

struct DeviceArgument {
  std::shared_ptr<DeviceArray> array;  // For time alone, it may be null.
  bool may_overwrite = false;          // It is donated, and nothing else is reading it.
};

class Executable {
 public:
  virtual ~Executable() = default;

  // Thread-safe. Takes a literal for each entry parameter (or none, for time alone), and fills in
  // the device's part of `report`.
  virtual absl::StatusOr<Literal> Run(absl::Span<const Literal> arguments,
                                      const RunOptions& options, Report& report) const = 0;
};

// An executable that can keep its arguments on the device, and be stored. Arguments and results
// are counted by their leaves, depth first.
class CompiledModule : public Executable {
 public:
  virtual absl::StatusOr<std::shared_ptr<DeviceArray>> Put(int64_t argument,
                                                           const Literal& value) const = 0;
  // Takes the arrays of any backend. Time alone gives the results that it followed, and null for
  // the others.
  virtual absl::StatusOr<DeviceArrays> Execute(absl::Span<const DeviceArgument> arguments,
                                               const RunOptions& options, Report& report) const = 0;

  // These two are null unless it runs on several devices. The second is the same module with
  // shards at its boundary: all of the first device's, then all of the next one's.
  virtual const ShardedBoundary* boundary() const { return nullptr; }
  virtual std::unique_ptr<CompiledModule> ByShard() const { return nullptr; }

  virtual MemoryUse memory_use() const = 0;
  // What the user should hear about its compilation.
  virtual const std::vector<std::string>& warnings() const = 0;

  // Only this build can restore it.
  virtual absl::StatusOr<std::string> Serialize() const = 0;
};

// A device that modules are compiled for. It is made from the options of one compilation. An
// `optimized` module has been through the pipeline for target().
class Backend {
 public:
  virtual ~Backend() = default;

  // What the passes ask about the device, or null if it runs any HLO as it stands.
  virtual const Target* target() const = 0;

  // From now on the two remember their plans together, as far as their options allow. That changes
  // nothing that either compiles. Call it before any other use of this backend.
  virtual void SharePlansWith(const Backend& /*other*/) {}

  virtual std::string device_name() const = 0;
  virtual int64_t chips() const { return 1; }
  virtual int64_t memory_bytes() const = 0;  // Of one chip.
  // Simulated, for the host to write an array of that size to the device, or to read one.
  virtual double WriteSeconds(int64_t /*bytes*/) const { return 0; }
  virtual double ReadSeconds(int64_t /*bytes*/) const { return 0; }

  virtual absl::StatusOr<std::unique_ptr<CompiledModule>> Compile(std::unique_ptr<Module> optimized,
                                                                  const Watch& watch) const = 0;
  // Checks the bytes as input. What was compiled from an anonymous module takes `labels`.
  virtual absl::StatusOr<std::unique_ptr<CompiledModule>> Restore(absl::string_view serialized,
                                                                  const Labels* labels) const = 0;

  // The stages after `hlo`, in order, and one of them as text.
  virtual std::vector<std::string> stages() const = 0;
  virtual absl::StatusOr<std::string> PrintStage(std::unique_ptr<Module> optimized,
                                                 absl::string_view stage,
                                                 const Watch& watch) const = 0;
  // The kernels as the vendor's source files, with all that builds and launches them.
  virtual absl::Status ExportKernels(std::unique_ptr<Module> /*optimized*/,
                                     absl::string_view /*folder*/, const Watch& /*watch*/) const {
    return absl::UnimplementedError("this platform has no kernels to export");
  }
  // As JSON, with what depends only on the given dynamic sizes evaluated.
  virtual absl::StatusOr<std::string> PrintLaunchConfig(std::unique_ptr<Module> optimized,
                                                        const std::map<std::string, int64_t>& sizes,
                                                        const Watch& watch) const = 0;
  // Adds to the report of a run what a page shows of each kernel.
  virtual absl::Status Explain(std::unique_ptr<Module> /*optimized*/, Report& /*report*/,
                               const Watch& /*watch*/) const {
    return absl::OkStatus();
  }
  // Times more plans for the named kernels than a compilation can afford. Gives pins for those
  // that beat the planner's, or nothing.
  virtual absl::StatusOr<std::string> FindFasterPins(std::unique_ptr<Module> /*optimized*/,
                                                     absl::Span<const std::string> /*kernels*/,
                                                     const Watch& /*watch*/) const {
    return "";
  }
};

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_BACKEND_H_
