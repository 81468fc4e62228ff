#ifndef TILEWRIGHT_JIT_COMPILER_H_
#define TILEWRIGHT_JIT_COMPILER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/report.h"
#include "flags/options.h"
#include "hlo/module.h"
#include "jit/cache.h"
#include "jit/cancellation.h"
#include "jit/program.h"

// The way from a module to its results:
//
//   ASSIGN_OR_RETURN(const Compiler compiler, Compiler::Create("tensix", Options()));
//   ASSIGN_OR_RETURN(const Program program, compiler.Compile(hlo_text, "model.hlo"));
//   Report report;
//   ASSIGN_OR_RETURN(const Literal result, program.Run(arguments, RunOptions(), report));

namespace tilewright {

class Backend;
class Pass;
class Target;
struct PassStatistics;
struct Setup;
struct Source;

// One platform, with one set of options. It never changes, so threads may share it, and the With
// functions are cheap enough to use for each call.
class Compiler {
 public:
  enum class Passes : bool { kSkip, kRun };
  // What a stranger sends may not name a file or raise a limit (kPermissionDenied).
  enum class Sender : bool { kOwner, kStranger };

  static std::vector<std::string> Platforms();
  // The case of the platform's name does not matter. Device and pin files are read now.
  static absl::StatusOr<Compiler> Create(absl::string_view platform, Options options);

  // With more options, written as in XLA_FLAGS. Those of real XLA each add a warning.
  absl::StatusOr<Compiler> WithFlags(absl::string_view flags, Sender sender = Sender::kOwner,
                                     std::vector<std::string>* warnings = nullptr) const;
  Compiler WithCache(const Cache& cache) const;
  // With a pass of the caller's, which runs ahead of the pipeline and of the cache.
  Compiler WithPass(std::shared_ptr<const Pass> pass) const;
  // For compiling one module in many ways. The result, and every compiler made from it, plans a
  // kernel only once if their options leave it as it was. What they compile is the same.
  Compiler WithSharedPlans() const;

  absl::string_view platform() const;
  const Options& options() const;
  // Null for the interpreter, whose passes are those that need no device.
  const Target* target() const;

  // Takes HLO or StableHLO, in any form that users save. `file_name` only names places.
  absl::StatusOr<Program> Compile(absl::string_view bytes, absl::string_view file_name,
                                  const Watch& watch = {}) const;
  // Skip the passes only for the interpreter, or for a module that has been through them.
  absl::StatusOr<Program> Compile(std::unique_ptr<Module> module, Passes passes = Passes::kRun,
                                  const Watch& watch = {}) const;
  // Takes what Program::Save() gave, with its own platform, options and device but with this
  // compiler's limits and cache. It touches no file but the cache's. What another build saved, or
  // a stranger sent, is compiled again from the module that it holds.
  absl::StatusOr<Program> Load(absl::string_view bytes, absl::string_view file_name,
                               Sender sender = Sender::kOwner, const Watch& watch = {}) const;

  // "parsed", "hlo", and then the backend's own.
  std::vector<std::string> Stages() const;
  absl::StatusOr<std::string> PrintStage(std::unique_ptr<Module> module, absl::string_view stage,
                                         PassStatistics* statistics = nullptr,
                                         const Watch& watch = {}) const;
  // Writes the stage "metalium" as files, with a manifest and the host code.
  absl::Status ExportKernels(std::unique_ptr<Module> module, absl::string_view folder,
                             PassStatistics* statistics = nullptr, const Watch& watch = {}) const;

 private:
  friend class Client;
  Compiler() = default;

  absl::StatusOr<Compiler> With(Setup setup) const;
  absl::StatusOr<Source> SourceOf(std::unique_ptr<Module> module, Passes passes) const;
  static absl::StatusOr<Program> Timed(absl::FunctionRef<absl::StatusOr<Compilation>()> compile);

  std::shared_ptr<const Setup> setup_;
  std::shared_ptr<const Backend> backend_;
  std::shared_ptr<CacheStore> cache_;  // May be null.
  std::vector<std::shared_ptr<const Pass>> passes_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_COMPILER_H_
