#ifndef TILEWRIGHT_JIT_COMPILER_H_
#define TILEWRIGHT_JIT_COMPILER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "backends/backend.h"
#include "flags/options.h"
#include "hlo/module.h"
#include "xla/literal.h"

// The way from a module to its results:
//
//   ASSIGN_OR_RETURN(const Compiler compiler, Compiler::Create("tensix", Options()));
//   ASSIGN_OR_RETURN(const Program program, compiler.Compile(hlo_text, "model.hlo"));
//   Report report;
//   ASSIGN_OR_RETURN(const Literal result, program.Run(arguments, RunOptions(), report));

namespace tilewright {

struct PassStatistics;

// A compiled module. It may outlive its compiler, and run on several threads at once.
class Program {
 public:
  const ProgramShape& signature() const { return signature_; }

  // Takes a value for each parameter; for time alone, none will do. Replaces `report`. With
  // --xla_verify_pass_results, a wrong result is a kDataLoss error that names the pass or kernel.
  absl::StatusOr<Literal> Run(absl::Span<const Literal> arguments, const RunOptions& options,
                              Report& report) const;

 private:
  friend class Compiler;
  struct Verification;
  Program() = default;

  std::string name_;
  std::string platform_;
  ProgramShape signature_;
  double compile_seconds_ = 0;
  std::shared_ptr<const Backend> backend_;
  std::shared_ptr<const Executable> executable_;
  std::shared_ptr<const Verification> verification_;  // Null unless the options ask.
};

// One platform, with one set of options. The modules that it is given must have been verified.
class Compiler {
 public:
  enum class Passes : bool { kSkip, kRun };

  static std::vector<std::string> Platforms();
  // The case of the platform's name does not matter.
  static absl::StatusOr<Compiler> Create(absl::string_view platform, Options options);

  const std::string& platform() const { return platform_; }
  const Options& options() const { return options_; }
  // Null for the interpreter, whose passes are those that need no device.
  const Target* target() const { return backend_->target(); }

  // Takes a module in any form that ReadModule() does.
  absl::StatusOr<Program> Compile(absl::string_view bytes, absl::string_view file_name,
                                  const Watch& watch = {}) const;
  // Skip the passes only for the interpreter, or for a module that has been through them.
  absl::StatusOr<Program> Compile(std::unique_ptr<Module> module, Passes passes = Passes::kRun,
                                  const Watch& watch = {}) const;

  // "parsed", "hlo", and then the backend's own.
  std::vector<std::string> Stages() const;
  absl::StatusOr<std::string> PrintStage(std::unique_ptr<Module> module, absl::string_view stage,
                                         PassStatistics* statistics = nullptr) const;

 private:
  Compiler() = default;

  std::string platform_;
  Options options_;
  std::shared_ptr<const Backend> backend_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_COMPILER_H_
