#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/emit/scratch.h"
#include "backends/tensix/nest/storage.h"
#include "backends/tensix/program/kv_caches.h"
#include "backends/tensix/program/phases.h"
#include "backends/tensix/program/weights.h"
#include "passes/slices.h"

namespace tilewright::tensix {
namespace {

using Format = Options::Format;

// What the options ask of a tensor.
struct Wish {
  Format format = Format::kTyped;
  // Rows of a face are slow to move as block floats, since each has its exponent elsewhere.
  bool despite_face_rows = false;
};

// A constant as large as this is taken for a mask. It would flush the values beside it to zero.
constexpr double kLeastMask = 1e4;

bool MayHoldMask(const Instruction& result) {
  std::vector<const Instruction*> pending = {&result};
  absl::flat_hash_set<const Instruction*> seen;
  while (!pending.empty()) {
    const Instruction& value = *pending.back();
    pending.pop_back();
    if (!IsFloat(value.type()) || !seen.insert(&value).second) continue;
    if (const auto* constant = value.attributes_if<ConstantValue>()) {
      if (value.shape().element_count() == 1 &&
          std::abs(constant->literal.GetDouble(0)) >= kLeastMask)
        return true;
    }
    const Opcode opcode = value.opcode();
    if (Forwards(value, 0) || opcode == Opcode::kSelect || opcode == Opcode::kAdd ||
        opcode == Opcode::kSubtract || opcode == Opcode::kMultiply) {
      pending.insert(pending.end(), value.operands().begin(), value.operands().end());
    }
  }
  return false;
}

void WantWeightFormats(const DeviceProgram& program, const std::vector<Weight>& weights,
                       std::vector<Wish>& wishes) {
  for (const Weight& weight : weights) {
    wishes[weight.tensor] = {Format::kBfp4, weight.is_gathered};
    Format& widest = wishes[weight.tensor].format;
    for (const Instruction* product : weight.products)
      widest = std::min(widest, program.target->precision().OfWeight(*weight.source, *product));
  }
}

void WarnOfWeights(const DeviceProgram& program, const std::vector<Weight>& weights) {
  constexpr size_t kListed = 5;
  std::vector<std::string> guessed;
  for (const Weight& weight : weights) {
    const Tensor& tensor = program.tensors[weight.tensor];
    if (weight.is_guess && IsBlockFloat(tensor.placement.format))
      guessed.push_back(absl::StrCat("%", tensor.name, " ", tensor.shape.ToString()));
  }
  if (guessed.size() > kListed) {
    guessed[kListed] = absl::StrCat("and ", guessed.size() - kListed, " more");
    guessed.resize(kListed + 1);
  }
  const auto warn = [&](absl::string_view finding) {
    program.module->Warn(absl::StrCat("--xla_tensix_weight_format: ", finding));
  };
  if (!guessed.empty()) {
    warn(
        absl::StrCat("took ", absl::StrJoin(guessed, ", "),
                     " for weights; if that is wrong, name the weights with --xla_tensix_weights"));
  } else if (weights.empty()) {
    warn(
        "found no weights; a parameter or constant that feeds only dots and convolutions can be "
        "named "
        "as one with --xla_tensix_weights");
  }
}

// Its scales and slices must stay exact.
bool WorksOnSlices(const Computation& body) {
  return std::ranges::any_of(body.PostOrder(), [](const Instruction* instruction) {
    return SlicingRoleOf(*instruction).has_value();
  });
}

// Each row of a face shares an exponent, in which padding must have no say.
bool CanBePacked(const Tensor& tensor) {
  return tensor.pages() > 0 && tensor.shape.is_static() &&
         Storage(tensor.shape).columns() % kFaceSide == 0;
}

bool SuitsBlockFloat(const DeviceProgram& program, const Step& step, size_t output) {
  const Tensor& tensor = program.tensors[step.outputs[output]];
  return tensor.kind == Tensor::Kind::kScratch && CanBePacked(tensor) && !step.updates_in_place &&
         !WorksOnSlices(step.instruction->callee()) &&
         !MayHoldMask(ResultOf(step.instruction->callee(), output));
}

void WantActivationFormats(const DeviceProgram& program, std::vector<Wish>& wishes) {
  const PrecisionRules& rules = program.target->precision();
  std::vector<bool> is_written(program.tensors.size());
  for (const Step& step : program.steps) {
    if (step.kind != Step::Kind::kKernel) continue;
    const Computation& body = step.instruction->callee();
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      const int number = step.outputs[i];
      const Format format =
          SuitsBlockFloat(program, step, i) ? rules.OfResults(body) : Format::kTyped;
      Wish& wish = wishes[number];
      wish.format = is_written[number] ? std::min(wish.format, format) : format;
      wish.despite_face_rows |= format != Format::kTyped && rules.NamesResults(body);
      is_written[number] = true;
    }
  }
}

void WantKvCacheFormats(DeviceProgram& program, std::vector<Wish>& wishes) {
  const std::vector<KvCache> caches = FindKvCaches(program);
  for (const KvCache& cache : caches) {
    const Format format = program.target->precision().OfKvCache(cache.instructions);
    for (const int number : cache.tensors) {
      Tensor& tensor = program.tensors[number];
      if (format == Format::kTyped || !CanBePacked(tensor)) continue;
      tensor.is_kv_cache = true;
      wishes[number] = {format, /*despite_face_rows=*/true};
    }
  }
  if (!caches.empty()) return;
  program.module->Warn(
      "--xla_tensix_kv_cache_format: found no KV cache; an argument that feeds dots is taken for "
      "one if its name has the word cache");
}

DataFormat BlockFloat(Format format) {
  return format == Format::kBfp8 ? DataFormat::kBfp8 : DataFormat::kBfp4;
}

// What one kernel's way of reaching a tensor allows.
struct Reach {
  int position = 0;  // Among the kernel's tensors.
  Format narrowest = Format::kTyped;
  bool is_by_face_rows = false;
};

// An element of a block float means nothing apart from its row of a face.
std::vector<Reach> ReachesOf(const Lowered& lowered, const Resources& resources) {
  using Mode = TileAccess::Mode;
  const Device& device = *resources.device;
  // Half a page's exponents are a transfer of their own.
  const bool can_halve = std::max({device.l1_alignment, device.dram_read_alignment,
                                   device.dram_write_alignment}) <= kTileSide;
  std::vector<Reach> reaches;
  const auto add = [&](const Access& access, Mode mode, bool is_cleared) {
    const auto allows = [&](Format format) {
      // An edge may pass between the two bfp4 elements of a byte.
      return CanFillWith(access.fill.value_or(0), BlockFloat(format)) &&
             (!is_cleared || format != Format::kBfp4);
    };
    const bool keeps_blocks =
        mode == Mode::kPages || mode == Mode::kFaceRows || (mode == Mode::kHalfPages && can_halve);
    const Format narrowest = !keeps_blocks || !allows(Format::kBfp8) ? Format::kTyped
                             : allows(Format::kBfp4)                 ? Format::kBfp4
                                                                     : Format::kBfp8;
    reaches.push_back({access.tensor, narrowest, mode == Mode::kFaceRows});
  };
  for (const auto& [holding, nest] : lowered.nests.variants) {
    const PlacedNest placed(nest, resources);
    for (const Lookup& lookup : nest.graph.lookups) reaches.push_back({lookup.access.tensor});
    for (size_t i = 0; i < nest.values.size(); ++i) {
      const Value& value = nest.values[i];
      if (value.source == Value::Source::kInput)
        add(nest.graph.access(value.node), value.access.mode, placed.cleared[i] != 0);
    }
    for (const Stage& stage : nest.stages) {
      if (const Output* output = stage.output())
        add(nest.graph.stores[output->store].access, output->access.mode, false);
    }
  }
  return reaches;
}

void LimitToWhatKernelsCanMove(const DeviceProgram& program, std::vector<Wish>& wishes) {
  for (const Step& step : program.steps) {
    const std::vector<int> tensors = step.AllTensors();
    if (std::ranges::all_of(tensors, [&](int t) { return wishes[t].format == Format::kTyped; }))
      continue;
    const absl::StatusOr<std::shared_ptr<const Lowered>> lowered =
        step.kind == Step::Kind::kKernel ? program.target->Lower(step.instruction->callee())
                                         : absl::NotFoundError("the host runs it");
    if (!lowered.ok()) {
      for (const int tensor : tensors) wishes[tensor] = {};
      continue;
    }
    Resources resources = program.target->resources();
    for (const int tensor : tensors) resources.tensors.push_back(program.tensors[tensor].placement);
    for (const Reach& reach : ReachesOf(**lowered, resources)) {
      Wish& wish = wishes[tensors[reach.position]];
      wish.format = std::min(wish.format, reach.narrowest);
      if (reach.is_by_face_rows && !wish.despite_face_rows) wish = {};
    }
  }
}

bool IsTiledFloat(const Tensor& tensor) {
  const DataFormat format = tensor.placement.format;
  return (format == DataFormat::kBf16 || format == DataFormat::kF32) &&
         Storage(tensor.shape).is_tiled();
}

void Narrow(DeviceProgram& program) {
  const Options& options = program.target->options();
  std::vector<Wish> wishes(program.tensors.size());
  const bool narrows_weights = options.tensix_weight_format != Options().tensix_weight_format;
  const std::vector<Weight> weights =
      narrows_weights ? FindWeights(program) : std::vector<Weight>();
  WantWeightFormats(program, weights, wishes);
  if (options.tensix_activation_format != Options().tensix_activation_format)
    WantActivationFormats(program, wishes);
  if (options.tensix_kv_cache_format != Options().tensix_kv_cache_format)
    WantKvCacheFormats(program, wishes);
  LimitToWhatKernelsCanMove(program, wishes);
  for (size_t i = 0; i < wishes.size(); ++i) {
    Tensor& tensor = program.tensors[i];
    if (wishes[i].format != Format::kTyped && IsTiledFloat(tensor))
      tensor.placement.format = BlockFloat(wishes[i].format);
  }
  if (narrows_weights) WarnOfWeights(program, weights);
}

}  // namespace

void ChooseFormats(DeviceProgram& program) {
  for (Tensor& tensor : program.tensors) {
    tensor.placement.format =
        tensor.shape.is_array() ? WordFormat(tensor.shape.type()) : DataFormat::kU8;
    tensor.placement.zero_padded =
        tensor.kind == Tensor::Kind::kArgument || tensor.kind == Tensor::Kind::kConstant;
  }
  for (const Step& step : program.steps) {
    for (const int output : step.outputs) program.tensors[output].placement.zero_padded = false;
  }
  Narrow(program);
}

std::vector<bool> NarrowableTensors(const DeviceProgram& program) {
  std::vector<bool> narrowable(program.tensors.size());
  for (size_t i = 0; i < narrowable.size(); ++i) {
    const Tensor& tensor = program.tensors[i];
    narrowable[i] = tensor.kind == Tensor::Kind::kScratch && IsTiledFloat(tensor);
  }
  std::vector<bool> is_gathered(program.tensors.size());
  for (const Weight& weight : FindWeights(program)) {
    narrowable[weight.tensor] = IsTiledFloat(program.tensors[weight.tensor]);
    is_gathered[weight.tensor] = weight.is_gathered;
  }
  absl::flat_hash_map<const PlannedKernel*, std::vector<Reach>> by_kernel;
  for (const Step& step : program.steps) {
    if (step.kernel == nullptr) {
      for (const int tensor : step.AllTensors()) narrowable[tensor] = false;
      continue;
    }
    const auto [reaches, is_new] = by_kernel.try_emplace(step.kernel.get());
    if (is_new) reaches->second = ReachesOf(*step.kernel->lowered, step.kernel->resources);
    for (const Reach& reach : reaches->second) {
      const int tensor = step.TensorAt(reach.position);
      if (reach.narrowest == Format::kTyped || (reach.is_by_face_rows && !is_gathered[tensor]))
        narrowable[tensor] = false;
    }
    for (size_t i = 0; i < step.outputs.size(); ++i)
      narrowable[step.outputs[i]] =
          narrowable[step.outputs[i]] && SuitsBlockFloat(program, step, i);
  }
  return narrowable;
}

}  // namespace tilewright::tensix
