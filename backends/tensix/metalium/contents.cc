#include "backends/tensix/metalium/contents.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "backends/tensix/metalium/text.h"
#include "backends/tensix/program/pinning.h"

namespace tilewright::tensix::metalium {
namespace {

std::string SizeOf(int tensor, int64_t dimension) {
  return absl::StrFormat("at.size(%d, %d)", tensor, dimension);
}

std::string Text(const LaunchExpr& expr) {
  return expr.ToString([](const LaunchSymbol& symbol) -> std::string {
    switch (symbol.kind) {
      case LaunchSymbol::Kind::kAddress:
        return absl::StrCat("at.address(", symbol.tensor, ")");
      case LaunchSymbol::Kind::kSize:
        return SizeOf(symbol.tensor, symbol.position);
      case LaunchSymbol::Kind::kElement:
        break;
    }
    return "0";  // Only a simulation without values reads it.
  });
}

// `index` at the last step of each of its loops, plus `offset`.
std::string AtLastStep(const Graph& graph, const IndexExpr& index, int64_t offset) {
  using Kind = IndexExpr::Term::Kind;
  LaunchExpr linear = index.constant() + offset;
  std::string divisions;
  for (const IndexExpr::Term& term : index.terms()) {
    if (term.kind != Kind::kVariable) {
      absl::StrAppendFormat(&divisions, " + %d * %s(%s, %d)", term.coefficient,
                            term.kind == Kind::kMod ? "floor_mod" : "floor_div",
                            AtLastStep(graph, *term.dividend, 0), term.size);
      continue;
    }
    linear = linear - term.coefficient + SizeAtLaunch(graph, term.variable) * term.coefficient;
  }
  return Text(linear) + divisions;
}

std::vector<ResultSizes> ResultSizesOf(const DeviceProgram& program, const Step& step) {
  std::vector<ResultSizes> results;
  if (step.updates_in_place) return results;
  const Graph& graph = step.kernel->nest().graph;
  for (const Store& store : graph.stores) {
    const int tensor = step.TensorAt(store.access.tensor);
    const Shape& shape = graph.tensors[store.access.tensor];
    if (shape.is_static() && program.tensors[tensor].shape.is_static()) continue;
    std::erase_if(results, [&](const ResultSizes& earlier) { return earlier.tensor == tensor; });
    std::vector<std::string> sizes(shape.rank());
    for (int64_t d = 0; d < shape.rank(); ++d) {
      sizes[d] = shape.is_dynamic(d) ? AtLastStep(graph, store.access.index[d], 1)
                 : step.is_copy      ? SizeOf(0, d)
                                     : absl::StrCat(shape.dim(d));
    }
    results.push_back({tensor, std::move(sizes)});
  }
  return results;
}

ExportedKernel Describe(const Step& step, const std::string& name, size_t number) {
  const auto& [kernel, arguments] = step.kernel->emitted;
  ExportedKernel exported{name, absl::StrFormat("kernels/%03d_%s", number, Slug(name)), &step};
  for (const RuntimeArgument& argument : arguments)
    exported.arguments.push_back({argument.name, {}});
  for (const auto& [duty, workers] : CoreSetsOf(kernel)) {
    const Job& job = kernel.jobs[duty.job];
    CoreGroup& group = exported.groups.emplace_back(
        CoreGroup{duty, exported.FileOf(duty.job, job.reader),
                  exported.FileOf(duty.job, job.compute), exported.FileOf(duty.job, job.writer)});
    for (const int32_t worker : workers) {
      group.cores.push_back(kernel.workers[worker].core);
      for (size_t i = 0; i < arguments.size(); ++i)
        exported.arguments[i].values.push_back(Text(arguments[i].by_core[worker]));
    }
  }
  for (auto& [unused, values] : exported.arguments) {
    if (std::ranges::count(values, values.front()) == std::ssize(values)) values.resize(1);
  }
  return exported;
}

}  // namespace

std::string ExportedKernel::FileOf(int job, const Program& program) const {
  if (program.statements.empty()) return "";
  const Job& programs = kernel().jobs[job];
  return absl::StrCat(folder,
                      &program == &programs.reader    ? "/reader"
                      : &program == &programs.compute ? "/compute"
                                                      : "/writer",
                      job == 0 ? "" : absl::StrCat(job), ".cpp");
}

Contents::Contents(const DeviceProgram& program) : program(program) {
  const std::vector<std::string> names = KernelNames(program);
  absl::flat_hash_map<const PlannedKernel*, int> numbers;
  for (size_t s = 0; s < program.steps.size(); ++s) {
    const Step& step = program.steps[s];
    if (step.kernel == nullptr) {
      steps.push_back({step.instruction == nullptr ? "" : step.instruction->name()});
      continue;
    }
    const auto [number, is_new] = numbers.try_emplace(step.kernel.get(), kernels.size());
    if (is_new) kernels.push_back(Describe(step, names[s], kernels.size()));
    steps.push_back({names[s], number->second, ResultSizesOf(program, step)});
  }
}

std::string Contents::FileOfConstant(int tensor) {
  return absl::StrCat("constants/", tensor, ".bin");
}

int64_t Contents::l1_begin() const { return FirstFreeL1Address(program.target->device()); }

int64_t Contents::l1_end() const { return l1_begin() + program.target->resources().l1_bytes; }

}  // namespace tilewright::tensix::metalium
