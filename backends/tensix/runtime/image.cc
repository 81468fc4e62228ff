#include "backends/tensix/runtime/image.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "backends/tensix/diagnosis/work.h"
#include "backends/tensix/program/pinning.h"
#include "backends/tensix/runtime/overlap.h"
#include "hlo/annotations.h"
#include "hlo/builder.h"
#include "hlo/index/tiling.h"
#include "hlo/spmd/partitioned.h"
#include "passes/layout/layout_assignment.h"

namespace tilewright::tensix {
namespace {

// The value of `index` where every variable is at its last.
LaunchExpr LastOf(const IndexExpr& index, const Graph& graph) {
  using Kind = IndexExpr::Term::Kind;
  LaunchExpr sum = index.constant();
  for (const IndexExpr::Term& term : index.terms()) {
    if (term.kind == Kind::kVariable) {
      sum = sum + (SizeAtLaunch(graph, term.variable) - 1) * term.coefficient;
      continue;
    }
    const LaunchExpr dividend = LastOf(*term.dividend, graph);
    const LaunchExpr quotient = DivideUp(dividend - (term.size - 1), term.size);
    sum = sum +
          (term.kind == Kind::kMod ? dividend - quotient * term.size : quotient) * term.coefficient;
  }
  return sum;
}

ImageKernel::Output OutputOf(const Store& store, const Graph& graph) {
  ImageKernel::Output output = {store.access.tensor, {}};
  const Shape& shape = graph.tensors[output.tensor];
  for (int64_t d = 0; d < shape.rank(); ++d) {
    output.sizes.Append(shape.is_dynamic(d) ? LastOf(store.access.index[d], graph) + 1
                                            : shape.dim(d));
  }
  return output;
}

std::vector<ImageKernel::Liberty> LibertiesOf(const PlannedKernel& kernel) {
  // By fidelity. These and the others follow from the mantissa bits that are dropped.
  constexpr double kFidelityErrors[] = {0, 3e-2, 6e-3, 4e-4};
  constexpr double kOnePassError = 1e-3;
  constexpr double kNarrowDstError = 1e-2;
  const Lowered& lowered = *kernel.lowered;
  const Nest& nest = kernel.nest();
  std::vector<ImageKernel::Liberty> liberties;
  if (std::ranges::any_of(nest.stages, [](const Stage& stage) {
        return stage.contraction() != nullptr && stage.contraction()->lesser_products == 0;
      })) {
    if (lowered.fidelity < kernel.resources.device->compute.default_fidelity) {
      liberties.push_back({absl::StrCat(Name(lowered.fidelity), " products"),
                           kFidelityErrors[static_cast<int>(lowered.fidelity)]});
    }
    if (lowered.one_pass_products) liberties.push_back({"tf32 products", kOnePassError});
  }
  if (!kernel.plan().wide_dst) liberties.push_back({"16-bit DST", kNarrowDstError});
  return liberties;
}

ImageKernel ImageOf(const PlannedKernel& planned, const Computation& body) {
  const Graph& graph = planned.nest().graph;
  ImageKernel image;
  image.kernel = planned.emitted.kernel;
  for (size_t core = 0; core < image.kernel.workers.size(); ++core) {
    for (const RuntimeArgument& argument : planned.emitted.arguments)
      image.arguments.Append(argument.by_core[core]);
  }
  for (const LaunchExpr::Term& term : image.arguments.code) {
    if (term.operation == LaunchExpr::Operation::kSymbol &&
        term.symbol.kind != LaunchSymbol::Kind::kAddress &&
        std::ranges::count(image.circumstances, term.symbol) == 0) {
      image.circumstances.push_back(term.symbol);
    }
  }
  for (const Store& store : graph.stores) image.outputs.push_back(OutputOf(store, graph));
  for (const Lookup& lookup : graph.lookups) {
    image.lookups.push_back(
        {lookup.access.tensor,
         graph.VariablesOf(lookup.access) == 0 &&
             std::ranges::all_of(lookup.access.index, &IndexExpr::is_constant)});
  }
  for (const Stage& stage : planned.nest().stages) {
    if (stage.contraction() == nullptr) continue;
    LaunchExprList& sizes = image.contractions.emplace_back();
    for (const int v : stage.order) sizes.Append(SizeAtLaunch(graph, v));
  }
  image.l1_bytes = planned.plans[0].l1_bytes;
  image.estimated_cycles = planned.plans[0].estimate.cycles;
  image.liberties = LibertiesOf(planned);
  image.traits = TraitsOf(body);
  return image;
}

std::vector<ImageStep::LayoutChange> LayoutChangesIn(const Computation& body,
                                                     const Options& options) {
  std::vector<ImageStep::LayoutChange> changes;
  for (const Instruction* instruction : body.PostOrder()) {
    const bool is_pinned =
        instruction->opcode() == Opcode::kTranspose && !options.gpu_transpose_to_bitcast;
    if (!is_pinned &&
        (instruction->opcode() != Opcode::kCopy ||
         Tiling::Of(instruction->shape()) == Tiling::Of(instruction->operand(0).shape())))
      continue;
    changes.push_back({Site::Of(*instruction), instruction->operand(0).shape().ToString(true),
                       instruction->shape().ToString(true), body.instruction_count() > 2, ""});
    for (const auto& [key, value] : instruction->annotations().frontend_attributes) {
      if (key == kCausedByTranspose) changes.back().transpose = value;
    }
  }
  return changes;
}

// Each operand of each instruction is a parameter, and the root lists the instructions.
std::unique_ptr<Module> HostModule(const Module& source,
                                   absl::Span<const Instruction* const> instructions) {
  auto host = std::make_unique<Module>(source.name());
  host->set_file_name(source.file_name());
  if (!instructions.empty()) host->mutable_annotations().sources = source.annotations().sources;
  if (IsPartitioned(source)) {
    ModuleAnnotations& header = host->mutable_annotations();
    header.replica_count = source.annotations().replica_count;
    header.num_partitions = source.annotations().num_partitions;
    header.frontend_attributes = source.annotations().frontend_attributes;
  }
  Builder builder(host->AddComputation("host"));
  Computation& entry = builder.computation();
  std::vector<Instruction*> copies;
  for (const Instruction* instruction : instructions) {
    Operands operands;
    for (const Instruction* operand : instruction->operands()) {
      operands.push_back(
          &builder.Parameter(std::ssize(entry.parameters()), operand->shape(), "operand"));
    }
    Instruction& copy = *copies.emplace_back(&entry.AddCopy(*instruction, std::move(operands)));
    for (int64_t i = 0; i < std::ssize(copy.callees()); ++i)
      copy.set_callee(i, host->AddCopy(instruction->callee(i)));
  }
  entry.set_root(builder.Tuple(copies));
  host->set_entry(entry);
  return host;
}

bool HostMayEvaluate(const Step& step, const DeviceProgram& program) {
  const auto may_steer = [&](int t) {
    return program.tensors[t].shape.byte_size() <= kSteeringBytes;
  };
  return !step.is_copy &&
         (step.kind == Step::Kind::kHost || step.kind == Step::Kind::kCollective ||
          (step.kernel != nullptr && std::ranges::any_of(step.outputs, may_steer)));
}

}  // namespace

Image MakeImage(const DeviceProgram& program) {
  Image image;
  image.tensors = program.tensors;
  image.arguments = program.arguments;
  image.results = program.results;
  image.result_shape = program.module->entry_layout().result;
  image.dram_bytes_per_bank = program.dram_bytes_per_bank;
  image.peak_l1_bytes = program.peak_l1_bytes;
  absl::flat_hash_map<const PlannedKernel*, int> kernel_numbers;
  std::vector<const Instruction*> on_host;
  const std::vector<TensorBytes> tensor_bytes = TensorBytesByStep(program);
  const bool may_overlap =
      IsPartitioned(*program.module) && program.target->options().tensix_overlap_collectives;
  for (const Step& step : program.steps) {
    const Instruction& instruction = *step.instruction;
    ImageStep& made = image.steps.emplace_back();
    made.kind = step.kind;
    made.site = Site::Of(instruction);
    made.inputs = step.inputs;
    made.outputs = step.outputs;
    made.targets = step.targets;
    made.updates_in_place = step.updates_in_place;
    made.is_copy = step.is_copy;
    made.tensor_bytes = tensor_bytes[image.steps.size() - 1];
    made.is_loop = instruction.opcode() == Opcode::kWhile;
    made.trips = step.trips;
    if (step.kind == Step::Kind::kGetSize || step.kind == Step::Kind::kSetSize)
      made.dimension = instruction.dimensions()[0];
    if (HostMayEvaluate(step, program)) {
      made.on_host = static_cast<int>(on_host.size());
      on_host.push_back(&instruction);
    }
    if (step.kernel == nullptr) continue;
    const auto [known, is_new] =
        kernel_numbers.try_emplace(step.kernel.get(), image.kernels.size());
    if (is_new) {
      ImageKernel& kernel = image.kernels.emplace_back(ImageOf(*step.kernel, instruction.callee()));
      if (may_overlap && kernel.traits.has_product) kernel.turns = TurnsOf(*step.kernel);
    }
    made.kernel = known->second;
    made.reaches = ReachesOf(instruction.callee());
    // A copy that the planner has added is none of the module's work.
    if (!step.is_copy) {
      for (const Instruction* working : WorkingInstructions(instruction.callee()))
        made.work.push_back(Site::Of(*working));
    }
    made.layout_changes = LayoutChangesIn(instruction.callee(), program.target->options());
  }
  image.warnings = program.target->device().warnings;
  std::ranges::copy(program.module->warnings(), std::back_inserter(image.warnings));
  image.host = HostModule(*program.module, on_host);
  return image;
}

std::vector<std::string> KernelNames(const Image& image) {
  std::vector<absl::string_view> fusions;
  fusions.reserve(image.steps.size());
  for (const ImageStep& step : image.steps)
    fusions.push_back(step.kind == Step::Kind::kKernel ? step.site.name : absl::string_view());
  return NumberRepeats(fusions);
}

void PutLabels(const Labels& labels, Image& image) {
  for (Tensor& tensor : image.tensors) labels.PutOnName(tensor.name);
  for (ImageStep& step : image.steps) {
    labels.PutOn(step.site);
    for (Site& site : step.work) labels.PutOn(site);
    for (ImageStep::LayoutChange& change : step.layout_changes) {
      labels.PutOn(change.site);
      labels.PutOnName(change.transpose);
    }
  }
  labels.PutOn(*image.host);
}

absl::Status InconsistentImage(absl::string_view what) {
  return absl::InternalError(absl::StrCat("the executable contradicts itself on ", what));
}

}  // namespace tilewright::tensix
