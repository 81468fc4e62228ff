#include "backends/interpreter/backend.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/evaluator/evaluator.h"
#include "xla/status.h"

namespace tilewright {
namespace {

class InterpreterExecutable final : public Executable {
 public:
  explicit InterpreterExecutable(std::unique_ptr<Module> module) : module_(std::move(module)) {}

  absl::StatusOr<Literal> Run(absl::Span<const Literal> arguments, const RunOptions& options,
                              Report& /*report*/) const override {
    if (options.timing_only) {
      return Error(absl::StatusCode::kInvalidArgument, "--timing_only",
                   "the interpreter has no clock", "choose a device, such as --platform=tensix");
    }
    return Evaluate(module_->entry(), arguments, options.ForEvaluator());
  }

 private:
  std::unique_ptr<Module> module_;
};

class InterpreterBackend final : public Backend {
 public:
  const Target* target() const override { return nullptr; }

  absl::StatusOr<std::unique_ptr<Executable>> Compile(std::unique_ptr<Module> optimized,
                                                      const Watch& /*watch*/) const override {
    return std::make_unique<InterpreterExecutable>(std::move(optimized));
  }

  std::vector<std::string> stages() const override { return {}; }

  absl::StatusOr<std::string> PrintStage(std::unique_ptr<Module> /*optimized*/,
                                         absl::string_view stage) const override {
    return absl::InternalError(absl::StrCat("the interpreter has no stage ", stage));
  }
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> MakeInterpreterBackend(const Options& /*options*/) {
  return std::make_unique<InterpreterBackend>();
}

}  // namespace tilewright
