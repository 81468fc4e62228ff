#include "backends/tensix/listings/launch_config.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/tensix/listings/listings.h"
#include "backends/tensix/program/pinning.h"
#include "xla/status.h"
#include "xla/suggest.h"

namespace tilewright::tensix {
namespace {

// Runs along rows, merged with equal ones just above them.
std::vector<LaunchConfig::CoreRange> RangesOf(std::vector<Core> cores) {
  std::ranges::sort(cores, {}, [](Core core) { return std::pair(core.y, core.x); });
  std::vector<LaunchConfig::CoreRange> ranges;
  for (size_t i = 0; i < cores.size(); ++i) {
    const Core first = cores[i];
    while (i + 1 < cores.size() && cores[i + 1] == Core{cores[i].x + 1, cores[i].y}) ++i;
    const auto above = std::ranges::find_if(ranges, [&](const LaunchConfig::CoreRange& range) {
      return range.first.x == first.x && range.last == Core{cores[i].x, first.y - 1};
    });
    if (above == ranges.end()) {
      ranges.push_back({first, cores[i]});
    } else {
      above->last = cores[i];
    }
  }
  return ranges;
}

// Follows dynamic dimensions from step to step, so that equal sizes get one name.
class Extractor {
 public:
  Extractor(const DeviceProgram& program, const std::map<std::string, int64_t>& given)
      : program_(program), given_(given), writers_(program.tensors.size()) {
    for (const int tensor : program.arguments) {
      ++writers_[tensor];
      const Shape& shape = program.tensors[tensor].shape;
      for (int64_t d = 0; d < shape.rank(); ++d) {
        if (shape.is_dynamic(d)) SizeOf({tensor, d});
      }
    }
    for (const Step& step : program.steps) {
      for (const int tensor : step.outputs) ++writers_[tensor];
      joins_.insert(step.targets.begin(), step.targets.end());
    }
  }

  LaunchConfig Run() && {
    const std::vector<std::string> names = KernelNames(program_);
    for (int s = 0; s < std::ssize(program_.steps); ++s) {
      const Step& step = program_.steps[s];
      // Which write came last now depends on the way that the run took.
      if (joins_.contains(s))
        std::erase_if(known_, [&](const auto& entry) { return writers_[entry.first.first] > 1; });
      if (step.kernel != nullptr) config_.kernels.push_back(LaunchOf(step, names[s]));
      PassSizesOn(step);
    }
    return std::move(config_);
  }

 private:
  using Dimension = std::pair<int, int64_t>;  // Of a tensor.

  size_t SizeOf(Dimension dimension) {
    const auto [it, is_new] = known_.try_emplace(dimension, config_.sizes.size());
    const Tensor& tensor = program_.tensors[dimension.first];
    if (is_new) {
      config_.sizes.push_back({absl::StrCat("n", it->second), tensor.name, dimension.second,
                               tensor.shape.dim(dimension.second)});
    }
    return it->second;
  }

  // The dimension of an operand whose size one of a result takes.
  static std::optional<Dimension> SourceOf(const Step& step, Dimension result) {
    if (step.is_copy) return Dimension(step.inputs[0], result.second);
    if (step.kernel == nullptr) return std::nullopt;
    const Graph& graph = step.kernel->nest().graph;
    for (const Store& store : graph.stores) {
      const Shape& shape = graph.tensors[store.access.tensor];
      if (step.TensorAt(store.access.tensor) != result.first || result.second >= shape.rank())
        continue;
      const VarList loops = Members(graph.VariablesOf(store.access.index[result.second]));
      if (loops.size() != 1) continue;
      const std::optional<Variable::Dynamic>& source = graph.variables[loops[0]].dynamic;
      if (source && source->tensor >= 0 &&
          graph.tensors[source->tensor].dim(source->dim) == shape.dim(result.second))
        return Dimension(step.TensorAt(source->tensor), source->dim);
    }
    return std::nullopt;
  }

  void PassSizesOn(const Step& step) {
    if (step.kind == Step::Kind::kSetSize)
      known_.erase({step.outputs[0], step.instruction->dimensions()[0]});
    if (step.updates_in_place) return;
    for (const int tensor : step.outputs) {
      for (int64_t d = 0; d < program_.tensors[tensor].shape.rank(); ++d) {
        known_.erase({tensor, d});
        const std::optional<Dimension> source = SourceOf(step, {tensor, d});
        if (source && (known_.contains(*source) || IsDynamic(*source))) {
          const size_t size = SizeOf(*source);
          known_[{tensor, d}] = size;
        }
      }
    }
  }

  bool IsDynamic(Dimension dimension) const {
    return program_.tensors[dimension.first].shape.is_dynamic(dimension.second);
  }

  std::optional<int64_t> ValueOf(const Step& step, const LaunchSymbol& symbol) {
    const int tensor = step.TensorAt(symbol.tensor);
    if (symbol.kind == LaunchSymbol::Kind::kAddress) return program_.tensors[tensor].address;
    // A run with values never looks at an assumed element.
    if (symbol.kind == LaunchSymbol::Kind::kElement) return 0;
    const auto it = given_.find(NameOf(step, symbol));
    return it == given_.end() ? std::nullopt : std::optional(it->second);
  }

  std::string NameOf(const Step& step, const LaunchSymbol& size) {
    const size_t number = SizeOf({step.TensorAt(size.tensor), size.position});
    return config_.sizes[number].name;
  }

  LaunchConfig::Number NumberOf(const Step& step, const LaunchExpr& expr) {
    bool is_known = true;
    const int64_t value = expr.Evaluate([&](const LaunchSymbol& symbol) {
      const std::optional<int64_t> known = ValueOf(step, symbol);
      is_known &= known.has_value();
      return known.value_or(0);
    });
    if (is_known) return value;
    return expr.ToString([&](const LaunchSymbol& symbol) {
      const std::optional<int64_t> known = ValueOf(step, symbol);
      return known ? absl::StrCat(*known) : NameOf(step, symbol);
    });
  }

  LaunchConfig::Launch LaunchOf(const Step& step, const std::string& name) {
    const auto& [kernel, arguments] = step.kernel->emitted;
    const Nest& nest = step.kernel->nest();
    LaunchConfig::Launch launch;
    launch.name = name;
    for (const Worker& worker : kernel.workers) launch.cores.push_back(worker.core);
    launch.core_ranges = RangesOf(launch.cores);
    for (const int v : Members(nest.shared | Only(step.kernel->plan().split))) {
      const LaunchExpr size = SizeAtLaunch(nest.graph, v);
      launch.axes.push_back(
          {LoopName(v), NumberOf(step, size),
           NumberOf(step, DivideUp(size, nest.graph.variables[v].tiled ? kTileSide : 1))});
    }
    launch.circular_buffers = kernel.buffers;
    for (CircularBuffer& buffer : launch.circular_buffers) {
      if (buffer.address_argument) {
        buffer.address =
            std::get<int64_t>(NumberOf(step, arguments[*buffer.address_argument].by_core[0]));
      } else {
        launch.l1_bytes += buffer.pages * TileBytes(buffer.format);
      }
    }
    launch.semaphores = kernel.semaphore_count;
    launch.arguments.resize(kernel.workers.size());
    for (const RuntimeArgument& argument : arguments) {
      launch.argument_names.push_back(argument.name);
      for (size_t core = 0; core < kernel.workers.size(); ++core)
        launch.arguments[core].push_back(NumberOf(step, argument.by_core[core]));
    }
    return launch;
  }

  const DeviceProgram& program_;
  const std::map<std::string, int64_t>& given_;
  std::vector<int> writers_;  // By tensor.
  std::set<int> joins_;       // The steps that are jumped to.
  std::map<Dimension, size_t> known_;
  LaunchConfig config_;
};

}  // namespace

absl::StatusOr<LaunchConfig> GetLaunchConfig(const DeviceProgram& program,
                                             const std::map<std::string, int64_t>& sizes) {
  LaunchConfig symbolic = Extractor(program, {}).Run();
  std::vector<std::string> names;
  names.reserve(symbolic.sizes.size());
  for (const LaunchConfig::Size& size : symbolic.sizes) names.push_back(size.name);
  for (const auto& [name, value] : sizes) {
    const auto size = std::ranges::find(symbolic.sizes, name, &LaunchConfig::Size::name);
    if (size == symbolic.sizes.end()) {
      return Error(absl::StatusCode::kInvalidArgument, program.module->name(),
                   absl::StrCat("it has no dynamic size named '", name, "'"),
                   DidYouMean(name, names, "use the names in the configuration's list of sizes"));
    }
    if (value < 0 || value > size->bound) {
      return Error(
          absl::StatusCode::kInvalidArgument, program.module->name(),
          absl::StrCat(name, ", dimension ", size->dimension, " of %", size->tensor, ", is ", value,
                       ", which is not between 0 and its bound of ", size->bound),
          "pass a smaller size, or raise the bound");
    }
  }
  if (sizes.empty()) return symbolic;
  return Extractor(program, sizes).Run();
}

absl::StatusOr<std::string> ListLaunchConfig(const DeviceProgram& program) {
  return ToJson(Extractor(program, {}).Run());
}

}  // namespace tilewright::tensix
