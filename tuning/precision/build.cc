#include "tuning/precision/build.h"

#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "backends/report.h"
#include "jit/compiler.h"
#include "passes/pipeline.h"
#include "passes/target.h"
#include "xla/status.h"

namespace tilewright::tuning {

absl::StatusOr<Build> Build::Of(const Module& module, const Options& options,
                                const InputSet& inputs, RunOptions run) {
  ASSIGN_OR_RETURN(const Compiler compiler, Compiler::Create("tensix", options));
  std::unique_ptr<Module> optimized = module.Clone();
  RETURN_IF_ERROR(Optimize(*optimized, compiler.target(), options, nullptr, run.watch));
  ASSIGN_OR_RETURN(Program program,
                   compiler.Compile(optimized->Clone(), Compiler::Passes::kSkip, run.watch));
  run.timing_only = true;
  run.details = true;
  Report report;
  RETURN_IF_ERROR(program.Run(inputs, run, report).status());

  absl::flat_hash_map<std::string, const Instruction*> by_name;
  for (const Computation* computation : ExecutedComputations(*optimized)) {
    for (const Instruction* instruction : computation->PostOrder()) {
      if (instruction->opcode() == Opcode::kFusion) by_name[instruction->name()] = instruction;
    }
  }
  std::vector<const Instruction*> fusions;
  for (const Report::Kernel& kernel : report.kernels()) fusions.push_back(by_name[kernel.name()]);
  return Build{std::move(program), std::move(optimized), std::move(report), std::move(fusions)};
}

double Build::seconds() const { return Seconds(TimedCycles(report)); }

}  // namespace tilewright::tuning
