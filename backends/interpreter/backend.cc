#include "backends/interpreter/backend.h"

#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/archive.h"
#include "backends/labels.h"
#include "hlo/evaluator/evaluator.h"
#include "hlo/spmd/partitioned.h"
#include "xla/limit_table.h"
#include "xla/literal_ops.h"
#include "xla/status.h"

namespace tilewright {
namespace {

// The host's own limits are checked as values are made.
constexpr int64_t kUnlimitedBytes = kCeilings.host_bytes;

std::vector<StoredForm> PlainForms(const Shape& shape) {
  std::vector<StoredForm> forms;
  for (const Shape* leaf : shape.Leaves()) forms.push_back({leaf->byte_size()});
  return forms;
}

class InterpretedModule final : public CompiledModule {
 public:
  static absl::StatusOr<std::unique_ptr<CompiledModule>> Of(std::unique_ptr<Module> module) {
    ASSIGN_OR_RETURN(const ShardedBoundary boundary,
                     ShardedBoundary::Of(*module, SignatureOf(module->entry())));
    return std::make_unique<InterpretedModule>(std::move(module), boundary.whole());
  }

  InterpretedModule(std::unique_ptr<Module> module, const ProgramShape& signature)
      : module_(std::move(module)),
        parameters_(Shape::Tuple(signature.parameters)),
        result_(signature.result) {}

  absl::StatusOr<Literal> Run(absl::Span<const Literal> arguments, const RunOptions& options,
                              Report& /*report*/) const override {
    if (options.timing_only) {
      return Error(absl::StatusCode::kInvalidArgument, "--timing_only",
                   "the interpreter has no clock", "choose a device, such as --platform=tensix");
    }
    if (!IsInstanceOf(Literal::Tuple({arguments.begin(), arguments.end()}).shape(), parameters_))
      return WrongArguments();
    return Evaluate(module_->entry(), arguments, options.ForEvaluator());
  }

  absl::StatusOr<std::shared_ptr<DeviceArray>> Put(int64_t /*argument*/,
                                                   const Literal& value) const override {
    return std::make_shared<HostArray>(Literal(value).Unshared());
  }

  absl::StatusOr<DeviceArrays> Execute(absl::Span<const DeviceArgument> arguments,
                                       const RunOptions& options, Report& report) const override {
    if (options.timing_only) return Run({}, options, report).status();
    if (arguments.size() != parameters_.Leaves().size()) return WrongArguments();
    std::vector<Literal> leaves;
    for (const DeviceArgument& argument : arguments) {
      ASSIGN_OR_RETURN(leaves.emplace_back(), argument.array->Read(options.host_threads));
    }
    ASSIGN_OR_RETURN(const Literal result,
                     Run(Literal::FromLeaves(parameters_, leaves).elements(), options, report));
    DeviceArrays results;
    for (Literal& leaf : result.Leaves())
      results.push_back(std::make_shared<HostArray>(std::move(leaf)));
    return results;
  }

  MemoryUse memory_use() const override {
    return {PlainForms(parameters_), PlainForms(result_), 0, kUnlimitedBytes};
  }

  absl::StatusOr<std::string> Serialize() const override {
    return ToArchive(std::tie(module_, warnings()));
  }
  const std::vector<std::string>& warnings() const override { return module_->warnings(); }

 private:
  absl::Status WrongArguments() const {
    return absl::InvalidArgumentError(
        absl::StrCat(module_->name(), ": its parameters are ", parameters_.ToString()));
  }

  std::unique_ptr<Module> module_;
  Shape parameters_;
  Shape result_;
};

class InterpreterBackend final : public Backend {
 public:
  const Target* target() const override { return nullptr; }
  std::string device_name() const override { return "interpreter"; }
  int64_t memory_bytes() const override { return kUnlimitedBytes; }

  absl::StatusOr<std::unique_ptr<CompiledModule>> Compile(std::unique_ptr<Module> optimized,
                                                          const Watch& /*watch*/) const override {
    return InterpretedModule::Of(std::move(optimized));
  }

  absl::StatusOr<std::unique_ptr<CompiledModule>> Restore(absl::string_view serialized,
                                                          const Labels* labels) const override {
    using Stored = std::pair<std::unique_ptr<Module>, std::vector<std::string>>;
    ASSIGN_OR_RETURN(Stored stored, FromArchive<Stored>(serialized));
    auto& [module, warnings] = stored;
    for (std::string& warning : warnings) module->Warn(std::move(warning));
    if (labels != nullptr) labels->PutOn(*module);
    return InterpretedModule::Of(std::move(module));
  }

  std::vector<std::string> stages() const override { return {}; }

  absl::StatusOr<std::string> PrintStage(std::unique_ptr<Module> /*optimized*/,
                                         absl::string_view stage,
                                         const Watch& /*watch*/) const override {
    return absl::InternalError(absl::StrCat("the interpreter has no stage ", stage));
  }

  absl::StatusOr<std::string> PrintLaunchConfig(std::unique_ptr<Module> optimized,
                                                const std::map<std::string, int64_t>& /*sizes*/,
                                                const Watch& /*watch*/) const override {
    return Error(absl::StatusCode::kInvalidArgument, optimized->name(),
                 "the interpreter launches no kernels", "choose a device, such as tensix");
  }
};

}  // namespace

std::unique_ptr<Backend> MakeInterpreterBackend() { return std::make_unique<InterpreterBackend>(); }

}  // namespace tilewright
