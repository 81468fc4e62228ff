#ifndef TILEWRIGHT_JIT_PROGRAM_H_
#define TILEWRIGHT_JIT_PROGRAM_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "backends/memory_use.h"
#include "backends/run_options.h"
#include "flags/options.h"
#include "hlo/module.h"
#include "jit/buffer.h"
#include "xla/literal.h"

namespace tilewright {

class Report;
class ShardedBoundary;
struct Compilation;

// A compiled module. It may outlive its compiler, and run on several threads at once. Copies are
// cheap.
class Program {
 public:
  enum class Origin : uint8_t { kCompiled, kMemoryCache, kDiskCache, kLoaded };

  const std::string& name() const;
  Origin origin() const;
  const Options& options() const;
  const ProgramShape& signature() const;
  // Such as that a pattern in its options matches nothing. Each report repeats them.
  const std::vector<std::string>& warnings() const;
  // What it takes as a cache entry, and its text. It is for bounding how many are kept.
  int64_t memory_bytes() const;

  // Takes a value for each parameter; for time alone, none will do. Replaces `report`. A limit
  // that the run leaves at its default is the compiler's. With --xla_verify_pass_results, a wrong
  // result is a kDataLoss error that names the pass or kernel.
  absl::StatusOr<Literal> Run(absl::Span<const Literal> arguments, const RunOptions& options,
                              Report& report) const;

  // With buffers, tuples are flat: the arguments are the leaves of all parameters, depth first,
  // and the results are the leaves of the result.
  const std::vector<Shape>& argument_shapes() const;
  const std::vector<Shape>& result_shapes() const;
  // For each argument, the result that takes over its memory, if the module donates it.
  const std::vector<std::optional<int64_t>>& donations() const;

  const MemoryUse& memory_use() const;

  // Places a value on the device, as that argument is laid out.
  absl::StatusOr<Buffer> Put(int64_t argument, const Literal& value) const;
  // As Run(), but everything stays on the device. A buffer in another layout is converted for the
  // call. Donated arguments are used up once all arguments have been accepted. For time alone,
  // nothing is donated and there are no results.
  absl::StatusOr<std::vector<Buffer>> Execute(absl::Span<const Buffer> arguments,
                                              const RunOptions& options, Report& report) const;
  // Keeps time alone. The arguments that are given, by their numbers, may steer loops and branches.
  // `followed` receives the few small results that follow from those, by their numbers.
  absl::Status Estimate(const std::map<int64_t, Buffer>& given, RunOptions options, Report& report,
                        std::map<int64_t, Literal>* followed = nullptr) const;

  // The module as it was read.
  absl::StatusOr<std::unique_ptr<Module>> ReadModule() const;

  // These four may compile the module again.
  // One of Compiler::Stages(), such as "plan".
  absl::StatusOr<std::string> PrintStage(absl::string_view stage, const Watch& watch = {}) const;
  // As JSON, with what depends only on the given dynamic sizes evaluated.
  absl::StatusOr<std::string> LaunchConfig(const std::map<std::string, int64_t>& sizes = {},
                                           const Watch& watch = {}) const;
  // Adds what a page shows of the compilation to the report of one of this program's runs.
  absl::Status Explain(Report& report, const Watch& watch = {}) const;
  // Times more plans for the named kernels. Gives those that beat the planner's, as
  // --xla_tensix_pins takes them, or nothing.
  absl::StatusOr<std::string> FindFasterPins(absl::Span<const std::string> kernels,
                                             const Watch& watch = {}) const;

  // Bytes that Compiler::Load() takes, in this release and every later one.
  absl::StatusOr<std::string> Save() const;

  // How its arguments and results are cut. Null if it runs on one chip.
  const ShardedBoundary* boundary() const;
  // The same program for arrays that are cut already. It takes and gives all of the first chip's
  // shards, then all of the next one's.
  absl::StatusOr<Program> ByShard() const;
  // The number of chips whose arrays it takes: 1, unless it comes from ByShard().
  int64_t argument_lists() const;

  // Whether the two are copies of one program.
  bool operator==(const Program& other) const { return compilation_ == other.compilation_; }

 private:
  friend class Compiler;
  explicit Program(Compilation compilation);

  absl::StatusOr<std::vector<DeviceArgument>> Take(absl::Span<const Buffer> arguments,
                                                   bool donates) const;
  absl::Status Verify(absl::Span<const Buffer> arguments, const RunOptions& options) const;

  std::shared_ptr<const Compilation> compilation_;
};

// "compiled", "memory", "disk" or "loaded".
absl::string_view Name(Program::Origin origin);

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_PROGRAM_H_
