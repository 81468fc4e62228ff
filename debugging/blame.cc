#include "debugging/blame.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "backends/report.h"
#include "hlo/evaluator/checking/difference.h"
#include "hlo/evaluator/checking/precision.h"
#include "hlo/evaluator/checking/seeded_inputs.h"
#include "passes/dumper.h"
#include "xla/limit_table.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr absl::string_view kReduceIt = "shrink the module to a test with hlo-reduce";

bool MadeOnlyExactRewrites(const Pass& pass, const Rewriter::Counts& before,
                           const Rewriter::Counts& after) {
  const std::vector<RewriteInfo> declared = pass.rewrites();
  return after != before && std::ranges::all_of(after, [&](const auto& count) {
           const auto old = before.find(count.first);
           if (old != before.end() && old->second == count.second) return true;
           const auto info = std::ranges::find(declared, count.first, &RewriteInfo::name);
           return info != declared.end() && info->numerics == Numerics::kExact;
         });
}

// A pass can make a loop endless, but a deadline or a lack of memory says nothing against it.
bool MayBeThePassesFault(const absl::Status& error) {
  if (absl::IsResourceExhausted(error))
    return absl::StrContains(error.message(), InfoOf(&Limits::steps).option);
  return !absl::IsCancelled(error) && !absl::IsDeadlineExceeded(error);
}

const Instruction* FindInstruction(const Module& module, const std::string& name) {
  for (const Computation* computation : module.PostOrder()) {
    for (const Instruction* instruction : computation->PostOrder()) {
      if (instruction->name() == name) return instruction;
    }
  }
  return nullptr;
}

// What a value has in common with those that passes make of it.
std::string OriginOf(const Instruction& instruction) {
  return instruction.position().line > 0 ? instruction.location() : instruction.name();
}

// The first instruction of the entry of `before` whose heir in `after` has another value.
const Instruction* FirstChangedValue(const TestCase& before, const TestCase& after) {
  const std::vector<Instruction*> old_order = before.module->entry().PostOrder();
  const std::vector<Instruction*> new_order = after.module->entry().PostOrder();
  const auto old_values = EvaluateEach(before, old_order);
  const auto new_values = EvaluateEach(after, new_order);
  if (!old_values.ok() || !new_values.ok()) return nullptr;
  // Of the instructions that come from one, the last stands for it.
  std::map<std::string, std::pair<const Instruction*, const Instruction*>> heirs;
  for (const Instruction* i : old_order) heirs[OriginOf(*i)].first = i;
  for (const Instruction* i : new_order) heirs[OriginOf(*i)].second = i;
  const auto changed = std::ranges::find_if(old_order, [&](const Instruction* old) {
    const auto [last, heir] = heirs[OriginOf(*old)];
    if (last != old || heir == nullptr || !old->shape().is_array()) return false;
    const Literal& was = (*old_values)[old->id()];
    const Literal& is = (*new_values)[heir->id()];
    if (!Compatible(was.shape(), is.shape())) return false;
    const Difference difference = MeasureDifference(is, was);
    return difference.wrong_count > 0 || difference.relative_l2 > UsualErrorBound(old->type());
  });
  return changed == old_order.end() ? nullptr : *changed;
}

class PassBlame {
 public:
  PassBlame(const TestCase& test, const Stage& pipeline, const EvaluationOptions& evaluation)
      : test_(test), pipeline_(pipeline), evaluation_(evaluation) {}

  absl::Status Run() {
    ASSIGN_OR_RETURN(accepted_.result,
                     Evaluate(test_.module->entry(), test_.arguments, evaluation_));
    std::optional<State> faulty;
    const absl::Status status = Watch(test_.options.max_rewrites, [&](State state) {
      if (!state.changed) return absl::OkStatus();
      RETURN_IF_ERROR(Judge(state));
      if (state.complaint) {
        faulty = std::move(state);
        return absl::CancelledError();
      }
      accepted_ = std::move(state);
      return absl::OkStatus();
    });
    return faulty ? Bisect(*std::move(faulty)) : status;
  }

 private:
  // How things stand after one run of a pass.
  struct State {
    int64_t run = -1;
    const Pass* pass = nullptr;
    const Module* module = nullptr;  // Only while the pipeline waits.
    bool changed = false;
    int64_t permitted = 0;
    Rewriter::Counts counts = {};
    Rewriter::Rewrite last = {};
    Literal result = {};
    std::optional<std::string> complaint = {};
  };

  absl::Status Watch(std::optional<int64_t> max_rewrites,
                     absl::FunctionRef<absl::Status(State)> visit) const {
    Options options = WithoutDumps(test_.options);
    options.max_rewrites = max_rewrites;
    const std::unique_ptr<Module> module = test_.module->Clone();
    int64_t run = 0;
    return RunPipeline(*module, pipeline_, options, nullptr, {},
                       [&](const Pass& pass, bool changed, const Rewriter& rewriter) {
                         return visit({run++, &pass, module.get(), changed, rewriter.permitted(),
                                       rewriter.permitted_by_name(), rewriter.last_permitted()});
                       });
  }

  absl::Status Judge(State& state) const {
    absl::StatusOr<Literal> result = Evaluate(state.module->entry(), test_.arguments, evaluation_);
    if (!result.ok()) {
      if (!MayBeThePassesFault(result.status())) return result.status();
      state.complaint = absl::StrCat("it no longer runs: ", result.status().message());
      return absl::OkStatus();
    }
    state.result = *std::move(result);
    if (state.result == accepted_.result) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Verdict verdict,
                     CheckResult(*test_.module, test_.arguments, state.result, {}, evaluation_));
    if (verdict.kind == Verdict::Kind::kMismatch) {
      state.complaint = verdict.detail;
    } else if (MadeOnlyExactRewrites(*state.pass, accepted_.counts, state.counts)) {
      if (const std::optional<std::string> how = FindInequality(state.result, accepted_.result))
        state.complaint = absl::StrCat("it is declared exact, yet ", *how);
    }
    return absl::OkStatus();
  }

  // Goes through the pipeline again, as far as that run.
  absl::Status Replay(int64_t run, int64_t max_rewrites,
                      absl::FunctionRef<absl::Status(State&)> visit) const {
    bool visited = false;
    const absl::Status status = Watch(max_rewrites, [&](State state) {
      if (state.run != run) return absl::OkStatus();
      RETURN_IF_ERROR(visit(state));
      visited = true;
      return absl::CancelledError();
    });
    return visited ? absl::OkStatus() : status;
  }

  absl::StatusOr<TestCase> Snapshot(int64_t run, int64_t max_rewrites) const {
    TestCase copy = test_.Clone();
    if (run < 0) return copy;
    RETURN_IF_ERROR(Replay(run, max_rewrites, [&](State& state) {
      copy.module = state.module->Clone();
      return absl::OkStatus();
    }));
    return copy;
  }

  absl::Status Bisect(State faulty) const {
    // The pass may go wrong even with none of its optional rewrites.
    for (int64_t good = accepted_.permitted - 1; faulty.permitted - good > 1;) {
      const int64_t middle = good + (faulty.permitted - good) / 2;
      bool goes_wrong = false;
      RETURN_IF_ERROR(Replay(faulty.run, middle, [&](State& state) {
        RETURN_IF_ERROR(Judge(state));
        goes_wrong = state.complaint.has_value();
        if (goes_wrong) faulty = std::move(state);
        return absl::OkStatus();
      }));
      if (!goes_wrong) good = middle;
    }
    return faulty.permitted > accepted_.permitted ? AccuseRewrite(faulty) : AccusePass(faulty);
  }

  absl::Status AccuseRewrite(const State& faulty) const {
    ASSIGN_OR_RETURN(const TestCase before, Snapshot(faulty.run, faulty.permitted - 1));
    return Accusation(
        FindInstruction(*before.module, faulty.last.instruction), faulty,
        absl::StrCat("pass ", faulty.pass->name(), ", by its rewrite ", faulty.last.name, ","),
        absl::StrCat("turn it off with --xla_disable_rewrites=", faulty.last.name,
                     "; see it as the last of --xla_max_rewrites=", faulty.permitted));
  }

  absl::Status AccusePass(const State& faulty) const {
    ASSIGN_OR_RETURN(const TestCase before, Snapshot(accepted_.run, faulty.permitted));
    ASSIGN_OR_RETURN(const TestCase after, Snapshot(faulty.run, faulty.permitted));
    return Accusation(FirstChangedValue(before, after), faulty,
                      absl::StrCat("pass ", faulty.pass->name()),
                      absl::StrCat("skip it with --xla_disable_hlo_passes=", faulty.pass->name()));
  }

  absl::Status Accusation(const Instruction* place, const State& faulty, absl::string_view who,
                          absl::string_view remedy) const {
    return Error(absl::StatusCode::kDataLoss,
                 place == nullptr ? test_.module->name()
                                  : absl::StrCat(place->location(), ": %", place->name()),
                 absl::StrCat(who, " changes the result\n  cause: ", faulty.complaint.value_or("")),
                 absl::StrCat(remedy, "; ", kReduceIt));
  }

  const TestCase& test_;
  const Stage& pipeline_;
  const EvaluationOptions& evaluation_;
  State accepted_;  // After the last pass that changed the module, and did no harm.
};

absl::Status CheckKernel(const KernelRun& run, const Tolerance& tolerance,
                         const EvaluationOptions& options) {
  ASSIGN_OR_RETURN(const Verdict verdict, CheckResult(*Isolate(run.instruction), run.operands,
                                                      run.result, tolerance, options));
  if (verdict.kind != Verdict::Kind::kMismatch) return absl::OkStatus();
  const std::string core = run.writer_of(verdict.leaf, verdict.position);
  return run.instruction.Error(
      absl::StatusCode::kDataLoss,
      absl::StrCat("this kernel is the first whose output is wrong\n  cause: ", verdict.detail,
                   core.empty() ? "" : ", from core ", core),
      absl::StrCat("split it with --xla_tensix_split_fusions; ", kReduceIt));
}

}  // namespace

absl::Status BlamePasses(const TestCase& test, const Stage& pipeline,
                         const EvaluationOptions& options) {
  TestCase filled = test.Clone();
  if (filled.arguments.empty()) {
    ASSIGN_OR_RETURN(filled.arguments, MakeSeededInputs(*test.module, {.limits = options.limits}));
  }
  return PassBlame(filled, pipeline, options).Run();
}

absl::Status BlameKernels(const TestCase& test, const Executable& executable, const Literal& result,
                          const Tolerance& tolerance, RunOptions options) {
  const EvaluationOptions evaluation = options.ForEvaluator();
  ASSIGN_OR_RETURN(const Verdict verdict,
                   CheckResult(*test.module, test.arguments, result, tolerance, evaluation));
  if (verdict.kind != Verdict::Kind::kMismatch) return absl::OkStatus();
  options.after_kernel = [&](const KernelRun& run) {
    return CheckKernel(run, tolerance, evaluation);
  };
  Report unwanted;
  RETURN_IF_ERROR(executable.Run(test.arguments, options, unwanted).status());
  return Error(
      absl::StatusCode::kDataLoss, test.module->name(),
      absl::StrCat("each pass and each kernel is right by itself, yet the result is wrong"
                   "\n  cause: ",
                   verdict.detail),
      absl::StrCat("look for a tensor that is overwritten, with --xla_tensix_poison; ", kReduceIt));
}

}  // namespace tilewright
