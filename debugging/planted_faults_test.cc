// Faults are planted through the public interfaces of passes and backends. Each must be blamed on
// its author, and reduced from a model of hundreds of instructions.

#include <functional>
#include <limits>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "backends/report.h"
#include "backends/tensix/backend.h"
#include "debugging/blame.h"
#include "debugging/reducer.h"
#include "gmock/gmock.h"
#include "hlo/builder.h"
#include "hlo/evaluator/checking/seeded_inputs.h"
#include "hlo/module_reader.h"
#include "passes/pipeline.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using enum Opcode;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

constexpr absl::string_view kLayer = R"(
  w@ = f32[33,33] parameter(@)
  dot@ = f32[40,33] dot(x@, w@), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  tanh@ = f32[40,33] tanh(dot@)
  same@ = f32[40,33] multiply(tanh@, ones)
  minus@ = f32[40,33] negate(x@)
  square@ = f32[40,33] multiply(same@, same@)
  update@ = f32[40,33] multiply(square@, same@)
  y@ = f32[40,33] add(update@, minus@))";

// What the faults lie in wait for.
constexpr absl::string_view kOddLayer = R"(
  gate = f32[40,33] logistic(y@)
  gated = f32[40,33] multiply(tanh@, gate)
  below = f32[40,33] subtract(gated, threes)
  lowest = f32[] constant(-inf)
  peak = f32[40] reduce(below, lowest), dimensions={1}, to_apply=max
  peaks = f32[40,33] broadcast(peak), dimensions={0}
  shifted = f32[40,33] add(below, peaks)
  third = f32[40,33] divide(shifted, threes)
  flipped = f32[40,33] reverse(third), dimensions={0})";

TestCase Model() {
  constexpr int kLayers = 25;
  std::string text = R"(HloModule model
max { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] maximum(a, b) }
ENTRY main {
  x1 = f32[40,33] parameter(0)
  one = f32[] constant(1)
  ones = f32[40,33] broadcast(one), dimensions={}
  three = f32[] constant(3)
  threes = f32[40,33] broadcast(three), dimensions={})";
  for (int i = 1; i <= kLayers; ++i) {
    const bool is_odd = i == kLayers - 4;
    text += absl::StrReplaceAll(absl::StrCat(kLayer, is_odd ? kOddLayer : "", "\n  x", i + 1,
                                             " = f32[40,33] copy(", is_odd ? "flipped" : "y@", ")"),
                                {{"@", absl::StrCat(i)}});
  }
  TestCase test = {ReadModule(text + "\n}", "model.hlo").value().module};
  test.arguments = MakeSeededInputs(*test.module).value();
  test.options.tensix_grid = {2, 2};
  return test;
}

// Returns what is to take the place of an instruction, or null.
using Edit = std::function<Instruction*(Instruction&, Rewriter&)>;

class PlantedPass final : public Pass {
 public:
  explicit PlantedPass(Edit edit) : edit_(std::move(edit)) {}

  absl::string_view name() const override { return "planted"; }
  std::vector<RewriteInfo> rewrites() const override {
    return {{"drop-copy", Numerics::kExact, ""}, {"risky", Numerics::kExact, ""}};
  }

  absl::Status Run(Module& module, Rewriter& rewriter) const override {
    for (Computation* computation : module.PostOrder()) {
      for (Instruction* old : computation->PostOrder()) {
        Instruction* replacement = computation->Contains(*old) ? edit_(*old, rewriter) : nullptr;
        if (replacement != nullptr) RETURN_IF_ERROR(rewriter.Replace(*old, *replacement));
      }
    }
    return absl::OkStatus();
  }

 private:
  Edit edit_;
};

// Its kernels do something other than the fusions that they claim to be.
class PlantedExecutable final : public Executable {
 public:
  PlantedExecutable(std::unique_ptr<Module> claimed, std::unique_ptr<Executable> actual)
      : claimed_(std::move(claimed)), actual_(std::move(actual)) {
    for (const Instruction* i : claimed_->entry().PostOrder()) by_name_[i->name()] = i;
  }

  absl::StatusOr<Literal> Run(absl::Span<const Literal> arguments, const RunOptions& options,
                              Report& report) const override {
    RunOptions inner = options;
    if (options.after_kernel) {
      inner.after_kernel = [&](const KernelRun& run) {
        // The edit can make a fusion too much for one kernel, so that it is split.
        const auto claimed = by_name_.find(run.instruction.name());
        if (claimed == by_name_.end()) return absl::UnimplementedError("the kernel was split");
        return options.after_kernel({*claimed->second, run.operands, run.result, run.writer_of});
      };
    }
    return actual_->Run(arguments, inner, report);
  }

 private:
  std::unique_ptr<Module> claimed_;
  std::unique_ptr<Executable> actual_;
  std::map<std::string, const Instruction*> by_name_;
};

enum class Where : uint8_t { kBeforePasses, kAfterPasses, kInKernels };

absl::Status VerifyWith(const TestCase& test, Where where, const Edit& edit) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Backend> backend, MakeTensixBackend(test.options));
  const Stage planted = Stage::Of(std::make_unique<PlantedPass>(edit));
  Stage pipeline = WholePipeline(backend->target());
  if (where != Where::kInKernels) {
    std::vector<Stage>& stages = pipeline.stages;
    stages.insert(where == Where::kBeforePasses ? stages.begin() : stages.end(), planted);
  }
  RETURN_IF_ERROR(BlamePasses(test, pipeline));

  std::unique_ptr<Module> claimed = test.module->Clone();
  RETURN_IF_ERROR(RunPipeline(*claimed, pipeline, test.options));
  std::unique_ptr<Module> actual = claimed->Clone();
  if (where == Where::kInKernels) RETURN_IF_ERROR(RunPipeline(*actual, planted, test.options));
  ASSIGN_OR_RETURN(std::unique_ptr<Executable> compiled, backend->Compile(std::move(actual), {}));
  const PlantedExecutable executable(std::move(claimed), std::move(compiled));
  Report report;
  ASSIGN_OR_RETURN(const Literal result, executable.Run(test.arguments, {}, report));
  return BlameKernels(test, executable, result);
}

// Expects the fault to be found and reduced, and returns what was said of the whole model.
std::string Accusation(Where where, const Edit& edit) {
  const auto trial = [&](const TestCase& test) -> std::optional<Failure> {
    const absl::Status status = VerifyWith(test, where, edit);
    return status.ok() ? std::nullopt : std::optional(FailureOf(status));
  };
  EXPECT_GT(Model().module->instruction_count(), 200);
  std::optional<Failure> failure = trial(Model());
  if (!failure) return "nothing was found";
  std::string accusation = failure->detail;
  const TestCase reduced = Reduce(Model(), *failure, trial);
  EXPECT_LE(reduced.module->instruction_count(), 10);
  EXPECT_LE(reduced.module->entry().root().shape().byte_size(), 64);
  EXPECT_TRUE(trial(reduced).has_value());
  return accusation;
}

// A faulty rewrite among many sound ones of the same pass.
Edit Risky(Opcode opcode, Instruction& (*build)(Builder&, Instruction&)) {
  return [=](Instruction& old, Rewriter& rewriter) -> Instruction* {
    if (old.opcode() == kCopy && rewriter.Permit("drop-copy", old)) return &old.operand(0);
    if (old.opcode() != opcode || !rewriter.Permit("risky", old)) return nullptr;
    Builder b(old);
    return &build(b, old);
  };
}

TEST(PlantedFaults, NoneRaisesNoAlarm) {
  const Edit nothing = [](Instruction&, Rewriter&) { return nullptr; };
  EXPECT_EQ(VerifyWith(Model(), Where::kInKernels, nothing), absl::OkStatus());
}

TEST(PlantedFaults, ADeadlineIsNoPassesFault) {
  const TestCase test = Model();
  int64_t calls = 0;
  int64_t allowed = std::numeric_limits<int64_t>::max();
  const EvaluationOptions options = {.watch = [&](const Progress&) {
    return ++calls > allowed ? absl::DeadlineExceededError("late") : absl::OkStatus();
  }};
  ASSERT_TRUE(Evaluate(test.module->entry(), test.arguments, options).ok());
  allowed = 2 * calls + 1;  // It runs out as the first pass is judged.
  EXPECT_EQ(BlamePasses(test, WholePipeline(nullptr), options),
            absl::DeadlineExceededError("late"));
}

TEST(PlantedFaults, ARewriteThatSwapsOperands) {
  const Edit swap = Risky(kSubtract, [](Builder& b, Instruction& old) -> Instruction& {
    return b.Binary(kSubtract, old.operand(1), old.operand(0));
  });
  EXPECT_THAT(
      Accusation(Where::kBeforePasses, swap),
      AllOf(ContainsRegex("^model.hlo:[0-9]+:3: %below: pass planted, by its rewrite risky"),
            HasSubstr("--xla_max_rewrites=21")));
}

TEST(PlantedFaults, ARewriteThatRoundsButClaimsToBeExact) {
  const Edit invert = Risky(kDivide, [](Builder& b, Instruction& old) -> Instruction& {
    return b.Binary(kMultiply, old.operand(0),
                    b.Binary(kDivide, b.Full(old.shape(), 1), old.operand(1)));
  });
  EXPECT_THAT(
      Accusation(Where::kBeforePasses, invert),
      AllOf(HasSubstr("%third: pass planted, by its rewrite risky"), HasSubstr("declared exact")));
}

TEST(PlantedFaults, ASplitThatDropsAFusedSigmoid) {
  const Edit split = [](Instruction& fusion, Rewriter&) -> Instruction* {
    if (fusion.opcode() != kFusion) return nullptr;
    Computation& body = fusion.callee();
    for (Instruction* inner : body.PostOrder()) {
      if (inner->opcode() != kLogistic) continue;
      body.ReplaceUses(*inner, inner->operand(0));
      body.Remove(*inner);
      return &Builder(fusion).Inline(body, fusion.operands());
    }
    return nullptr;
  };
  EXPECT_THAT(Accusation(Where::kAfterPasses, split),
              ContainsRegex("^model.hlo:[0-9]+:3: %[^ ]+: pass planted changes the result"));
}

TEST(PlantedFaults, AKernelThatDoesNotMaskItsPadding) {
  std::string kernel;
  const Edit unmask = [&](Instruction& reduce, Rewriter&) -> Instruction* {
    if (reduce.opcode() == kFusion && kernel.empty() &&
        std::ranges::count(reduce.callee().PostOrder(), kReduce, &Instruction::opcode) > 0) {
      kernel = absl::StrCat(reduce.location(), ": %", reduce.name(), ": this kernel");
    }
    if (reduce.opcode() != kReduce) return nullptr;
    Builder b(reduce);
    InstructionSpec spec = reduce.spec();
    const Shape& input = reduce.operand(0).shape();
    Padding padding{std::vector<PaddingDimension>(input.rank())};
    for (const int64_t d : reduce.dimensions()) padding.dims[d].high = -input.dim(d) & 31;
    spec.operands[0] = &b.Pad(reduce.operand(0), b.Full(reduce.operand(1).shape(), 0), padding);
    return &b.Add(std::move(spec));
  };
  const std::string accusation = Accusation(Where::kInKernels, unmask);
  EXPECT_THAT(accusation,
              AllOf(testing::StartsWith(kernel),
                    ContainsRegex(R"(out[0-9]\[[0-9,]+\] is .*, from core \([01],[01]\))")));
}

TEST(PlantedFaults, AKernelThatReadsForwardsWhereItShouldReverse) {
  const Edit forget = [](Instruction& old, Rewriter&) -> Instruction* {
    return old.opcode() == kReverse ? &Builder(old).Unary(kCopy, old.operand(0)) : nullptr;
  };
  EXPECT_THAT(Accusation(Where::kInKernels, forget),
              ContainsRegex("^model.hlo:(18[0-9]|19[0-9]|20[0-9]):3: %[^ ]+: this kernel"));
}

}  // namespace
}  // namespace tilewright
