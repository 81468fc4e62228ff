#include "debugging/fuzzing/trial.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "backends/report.h"
#include "backends/tensix/backend.h"
#include "backends/tensix/pins/pins.h"
#include "backends/tensix/runtime/client.h"
#include "backends/tensix/runtime/reporting.h"
#include "debugging/blame.h"
#include "debugging/fuzzing/oracle.h"
#include "debugging/fuzzing/random_pins.h"
#include "debugging/fuzzing/random_shardings.h"
#include "hlo/annotations.h"
#include "hlo/evaluator/checking/check.h"
#include "hlo/evaluator/checking/difference.h"
#include "hlo/module_reader.h"
#include "hlo/proto/writer.h"
#include "hlo/text/printer.h"
#include "passes/pipeline.h"
#include "passes/registry.h"
#include "xla/status.h"

namespace tilewright::fuzzing {
namespace {

using tensix::PlannedKernel;
using Kernel = const PlannedKernel&;

template <auto kWork>
bool HasStage(Kernel k) {
  return std::ranges::any_of(k.nest().stages, kWork);
}

bool SharesWindows(Kernel k) {
  return std::ranges::any_of(k.nest().values, [](const auto& v) { return !v.slides.empty(); });
}

bool ReadsHalfPages(Kernel k) {
  const tensix::PlacedNest placed(k.nest(), k.resources);
  return std::ranges::count(placed.accesses, tensix::TileAccess::Mode::kHalfPages,
                            &tensix::TileAccess::mode) > 0;
}

bool AddsOnTheMatrixUnit(Kernel k) {
  using Operation = tensix::Body::Operation;
  return std::ranges::any_of(k.nest().stages, [](const tensix::Stage& stage) {
    return stage.tile_code() != nullptr &&
           std::ranges::count(stage.tile_code()->interior.operations,
                              Operation::Kind::kOnMatrixUnit, &Operation::kind) > 0;
  });
}

struct PlanKind {
  absl::string_view name;
  bool (*describes)(Kernel);
};

constexpr PlanKind kPlanKinds[] = {
    {"reduction", HasStage<&tensix::Stage::reduction>},
    {"product", HasStage<&tensix::Stage::contraction>},
    {"shared-windows", SharesWindows},
    {"half-pages", ReadsHalfPages},
    {"sums-on-matrix-unit", AddsOnTheMatrixUnit},
    {"many-stages", [](Kernel k) { return k.nest().stages.size() > 3; }},
    {"many-results", [](Kernel k) { return k.nest().graph.stores.size() > 1; }},
    {"lookup", [](Kernel k) { return !k.nest().graph.lookups.empty(); }},
    {"carried-state", [](Kernel k) { return !k.nest().graph.carried.carries.empty(); }},
    {"skipped-blocks", [](Kernel k) { return k.nest().graph.carried.skips_blocks(); }},
    {"groups-of-cores", [](Kernel k) { return k.plan().members() > 1; }},
    {"split-reduction",
     [](Kernel k) {
       return k.plan().members() > 1 && (k.nest().shared >> k.plan().split & 1) == 0;
     }},
    {"multicast-in-group", [](Kernel k) { return k.plan().multicast_in_group; }},
    {"multicast-across-groups", [](Kernel k) { return k.plan().multicast_across_groups; }},
    {"promoted-input", [](Kernel k) { return k.plan().promoted != 0; }},
    {"recomputation", [](Kernel k) { return k.plan().holding != tensix::Holding::kWorthwhile; }},
    {"single-buffers", [](Kernel k) { return k.plan().depth == 1; }},
    {"followers", [](Kernel k) { return k.emitted.kernel.jobs.size() > 1; }},
    {"shard-as-buffer",
     [](Kernel k) {
       return std::ranges::any_of(k.emitted.kernel.buffers, [](const tensix::CircularBuffer& b) {
         return b.address_argument.has_value();
       });
     }},
    {"tensor-in-l1",
     [](Kernel k) { return std::ranges::any_of(k.resources.tensors, &tensix::Placement::in_l1); }},
};

// Each of these should meet each other one, as its producer and as its consumer.
// clang-format off
constexpr Opcode kPaired[] = {
    Opcode::kAdd, Opcode::kConvert, Opcode::kSelect, Opcode::kBroadcast, Opcode::kReshape,
    Opcode::kTranspose, Opcode::kReverse, Opcode::kSlice, Opcode::kPad, Opcode::kConcatenate,
    Opcode::kDynamicSlice, Opcode::kDynamicUpdateSlice, Opcode::kGather, Opcode::kScatter,
    Opcode::kReduce, Opcode::kReduceWindow, Opcode::kSelectAndScatter, Opcode::kSort, Opcode::kDot,
    Opcode::kConvolution, Opcode::kWhile};
// clang-format on

std::string PairName(Opcode producer, Opcode consumer) {
  return absl::StrCat(Name(producer), ">", Name(consumer));
}

// Tuples only hand values on.
void NotePairs(const Instruction& producer, Opcode consumer, Coverage& coverage) {
  if (producer.opcode() != Opcode::kTuple && producer.opcode() != Opcode::kGetTupleElement)
    return coverage.Note("pairs", PairName(producer.opcode(), consumer));
  for (const Instruction* source : producer.operands()) NotePairs(*source, consumer, coverage);
}

constexpr uint64_t kOneInIsPinned = 3;
constexpr uint64_t kOneInIsSharded = 5;

EvaluationOptions OneThread() { return {.threads = 1}; }

absl::Status Differs(absl::string_view how) { return absl::DataLossError(how); }

absl::Status SurvivesText(const Module& module) {
  const std::string text = Print(module);
  ASSIGN_OR_RETURN(const LoadedModule read, ReadModule(text, "text"));
  return Print(*read.module) == text ? absl::OkStatus() : Differs("it prints differently");
}

absl::Status SurvivesProto(const Module& module) {
  ASSIGN_OR_RETURN(const std::string bytes, WriteHloModuleProto(module, ProtoEncoding::kBinary));
  ASSIGN_OR_RETURN(const LoadedModule read, ReadModule(bytes, "proto", ModuleFormat::kBinaryProto));
  return Print(*read.module, {.canonical = true}) == Print(module, {.canonical = true})
             ? absl::OkStatus()
             : Differs("it prints differently");
}

// The generator leaves it in the name, which lasts through reduction.
uint64_t SeedOf(const Module& module) {
  uint64_t seed = 0;
  return absl::SimpleAtoi(absl::StripPrefix(module.name(), "seed_"), &seed) ? seed : 0;
}

// Patterns see only metadata, since passes rename instructions.
void ShowNamesToPatterns(Module& module) {
  for (const Computation* computation : module.PostOrder()) {
    for (Instruction* instruction : computation->PostOrder()) {
      Annotations annotations = instruction->annotations();
      annotations.metadata.op_name = instruction->name();
      instruction->set_annotations(std::move(annotations));
    }
  }
}

Report ReportOf(const tensix::DeviceProgram& program, const tensix::Execution& run) {
  Report report;
  Describe({MakeImage(program), *program.target}, run, {}, report);
  return report;
}

// As the report says, so one that it leaves out shows as a mismatch.
bool LeftTheContract(const Report& report) {
  return AllowanceForLiberties(report) > 0 || !report.hazards().empty();
}

class Trial {
 public:
  Trial(const TestCase& test, Facts facts, Coverage& coverage)
      : test_(test), facts_(std::move(facts)), coverage_(coverage) {}

  absl::string_view step() const { return step_; }
  const std::string& pins() const { return pins_; }

  absl::Status Run() {
    for (const Instruction* consumer : test_.module->entry().PostOrder()) {
      for (const Instruction* operand : consumer->operands())
        NotePairs(*operand, consumer->opcode(), coverage_);
    }
    RETURN_IF_ERROR(RoundTrips(*test_.module));
    step_ = "passes";
    ASSIGN_OR_RETURN(const std::shared_ptr<const tensix::TensixTarget> target,
                     tensix::TensixTarget::Create(test_.options));
    std::unique_ptr<Module> module = test_.module->Clone();
    if (!test_.options.InstructionPatterns().empty()) ShowNamesToPatterns(*module);
    PassStatistics statistics;
    RETURN_IF_ERROR(Optimize(*module, target.get(), test_.options, &statistics));
    for (const auto& [name, count] : statistics.rewrites) coverage_.Note("rewrites", name);
    ASSIGN_OR_RETURN(const Literal evaluated,
                     Evaluate(module->entry(), test_.arguments, OneThread()));
    absl::Status judged = Judge(evaluated);
    // Slices stand for the matrix unit, and so do not keep an infinity either.
    if (!judged.ok() &&
        !(statistics.rewrites.contains("product-slicer") && NamesAHazard(*module, target)))
      return judged;
    if (judged.ok() && test_.options.verify_pass_results)
      RETURN_IF_ERROR(BlamePasses(test_, WholePipeline(target.get()), OneThread()));
    RETURN_IF_ERROR(RoundTrips(*module));
    step_ = "backend";
    ASSIGN_OR_RETURN(const tensix::DeviceProgram program,
                     tensix::CompileProgram(module->Clone(), target));
    RETURN_IF_ERROR(OnDevice(program));
    const uint64_t seed = SeedOf(*module);
    if (seed % kOneInIsSharded == 0) RETURN_IF_ERROR(OnSeveralChips(seed));
    if (seed % kOneInIsPinned != 0) return absl::OkStatus();

    step_ = "pins";
    pins_ = RandomPins(program, seed);
    ASSIGN_OR_RETURN(const tensix::Pins pins, tensix::ParsePins(pins_, "pins"));
    const absl::StatusOr<tensix::DeviceProgram> pinned =
        tensix::CompileProgram(std::move(module), target, pins);
    if (!pinned.ok()) return absl::IsInternal(pinned.status()) ? pinned.status() : absl::OkStatus();
    coverage_.Note("modes", "pinned");
    return OnDevice(*pinned);
  }

 private:
  bool NamesAHazard(const Module& optimized,
                    const std::shared_ptr<const tensix::TensixTarget>& target) const {
    const absl::StatusOr<tensix::DeviceProgram> program =
        tensix::CompileProgram(optimized.Clone(), target);
    if (!program.ok()) return false;
    const absl::StatusOr<tensix::Execution> run =
        Execute(*program, test_.arguments, {.host_threads = 1});
    return run.ok() && !ReportOf(*program, *run).hazards().empty();
  }

  absl::Status RoundTrips(const Module& module) {
    for (const Computation* computation : module.PostOrder()) {
      for (const Instruction* instruction : computation->PostOrder())
        coverage_.Note("opcodes", Name(instruction->opcode()));
    }
    step_ = "text";
    RETURN_IF_ERROR(SurvivesText(module));
    step_ = "proto";
    return SurvivesProto(module);
  }

  absl::Status OnDevice(const tensix::DeviceProgram& program) {
    for (const tensix::Step& step : program.steps) {
      for (const auto& [name, describes] : kPlanKinds) {
        if (step.kernel != nullptr && describes(*step.kernel)) coverage_.Note("plans", name);
      }
    }
    step_ = "device";
    ASSIGN_OR_RETURN(const tensix::Execution run,
                     Execute(program, test_.arguments, {.host_threads = 1}));
    RETURN_IF_ERROR(LeftTheContract(ReportOf(program, run)) ? Repeat(program, run.result)
                                                            : Judge(run.result));
    step_ = "timing";
    ASSIGN_OR_RETURN(const tensix::Execution timed,
                     Execute(program, test_.arguments, {.timing_only = true, .host_threads = 1}));
    if (timed.certainty != tensix::Certainty::kExact ||
        std::ranges::any_of(timed.steps, &tensix::StepRecord::assumed_data)) {
      return absl::OkStatus();
    }
    for (size_t s = 0; s < run.steps.size(); ++s) {
      if (run.steps[s].cycles == timed.steps[s].cycles) continue;
      return Differs(absl::StrCat("%", program.steps[s].instruction->name(), " takes ",
                                  run.steps[s].cycles, " cycles with values, and ",
                                  timed.steps[s].cycles, " without"));
    }
    return absl::OkStatus();
  }

  absl::Status OnSeveralChips(uint64_t seed) {
    step_ = "shardings";
    Options options = test_.options;
    // No system of Blackholes has eight.
    options.tensix_device = "wormhole";
    options.tensix_grid.reset();
    options.tensix_l1_bytes.reset();
    ASSIGN_OR_RETURN(const std::unique_ptr<Backend> backend, MakeTensixBackend(options, {}));
    std::unique_ptr<Module> module = WithRandomShardings(*test_.module, seed);
    RETURN_IF_ERROR(Optimize(*module, backend->target(), options));
    ASSIGN_OR_RETURN(const auto compiled, backend->Compile(std::move(module), {}));
    Report report;
    ASSIGN_OR_RETURN(const Literal result,
                     compiled->Run(test_.arguments, {.host_threads = 1}, report));
    coverage_.Note("modes", "sharded");
    return LeftTheContract(report) ? absl::OkStatus() : Judge(result);
  }

  // The oracle does not vouch for less precision, or for a hazard. But any precision gives the same
  // bits on more threads, and whatever unwritten memory holds.
  absl::Status Repeat(const tensix::DeviceProgram& program, const Literal& result) {
    coverage_.Note("modes", "less-precision");
    Options options = test_.options;
    options.tensix_poison = !options.tensix_poison;
    ASSIGN_OR_RETURN(const auto target, tensix::TensixTarget::Create(options));
    tensix::Execution again;
    RETURN_IF_ERROR(
        Execute({MakeImage(program), *target}, test_.arguments, {.host_threads = 2}, again));
    const std::optional<std::string> how = FindInequality(again.result, result);
    return how ? Differs(absl::StrCat("--xla_tensix_poison changes the result: ", *how))
               : absl::OkStatus();
  }

  // What involves no rounding has to be equal, whatever its type.
  absl::Status Judge(const Literal& result) const {
    ASSIGN_OR_RETURN(const Verdict verdict,
                     CheckResult(*test_.module, test_.arguments, result, {}, OneThread()));
    if (verdict.kind == Verdict::Kind::kMismatch) return Differs(verdict.detail);
    const std::vector<Literal> leaves = result.Leaves();
    for (size_t i = 0; i < leaves.size(); ++i) {
      if (facts_[i].certainty == Certainty::kRounded) continue;
      if (const std::optional<std::string> how = FindInequality(leaves[i], facts_[i].value, i))
        return Differs(absl::StrCat("nothing rounds, yet ", *how));
    }
    return absl::OkStatus();
  }

  const TestCase& test_;
  Facts facts_;
  Coverage& coverage_;
  absl::string_view step_;
  std::string pins_;  // Empty until the run under pins.
};

}  // namespace

void Coverage::Note(absl::string_view topic, absl::string_view name) {
  reached_.emplace(topic, name);
}

std::string Coverage::Gaps() const {
  std::vector<absl::string_view> opcodes;
  opcodes.reserve(kOpcodeCount);
  for (int i = 0; i < kOpcodeCount; ++i) opcodes.push_back(Name(static_cast<Opcode>(i)));
  std::vector<absl::string_view> rewrites;
  for (const PassInfo& pass : PassTable()) {
    if (pass.needs_target) continue;
    for (const RewriteInfo& rewrite : pass.make(nullptr)->rewrites())
      rewrites.push_back(rewrite.name);
  }
  std::vector<absl::string_view> plans;
  for (const PlanKind& kind : kPlanKinds) plans.push_back(kind.name);
  std::vector<std::string> pairs;
  for (const Opcode producer : kPaired) {
    for (const Opcode consumer : kPaired) pairs.push_back(PairName(producer, consumer));
  }

  const auto line = [&](const std::string& topic, std::vector<absl::string_view> names) {
    const size_t all = names.size();
    const size_t reached = std::erase_if(names, [&](absl::string_view name) {
      return reached_.contains({topic, std::string(name)});
    });
    return absl::StrCat(topic, ": reached ", reached, " of ", all, names.empty() ? "" : "; never ",
                        absl::StrJoin(names, " "), "\n");
  };
  return line("opcodes", opcodes) + line("pairs", {pairs.begin(), pairs.end()}) +
         line("rewrites", rewrites) + line("plans", plans) +
         line("modes", {"pinned", "sharded", "less-precision"});
}

std::optional<Failure> RunTrial(const TestCase& test, Coverage& coverage) {
  std::vector<Facts> arguments;
  arguments.reserve(test.arguments.size());
  for (const Literal& argument : test.arguments) arguments.push_back(Given(argument));
  std::optional<Facts> facts = Oracle().Run(test.module->entry(), arguments);
  coverage.NoteTrial(facts.has_value());
  if (!facts) return std::nullopt;
  Trial trial(test, *std::move(facts), coverage);
  const absl::Status status = trial.Run();
  if (status.ok()) return std::nullopt;
  Failure failure = FailureOf(status);
  failure.kind = absl::StrCat(trial.step(), ": ", failure.kind);
  if (!trial.pins().empty()) absl::StrAppend(&failure.detail, "\n", kPinsMark, trial.pins());
  return failure;
}

}  // namespace tilewright::fuzzing
