#include "backends/tensix/target/target.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/tensix/nest/from_hlo/arithmetic.h"
#include "backends/tensix/nest/from_hlo/reducers.h"
#include "backends/tensix/target/plan_memory.h"
#include "hlo/index/index_map.h"
#include "hlo/text/printer.h"
#include "xla/float_formats.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

using enum Opcode;

constexpr ElementType kFloatTypes[] = {ElementType::kF16, ElementType::kBf16, ElementType::kF32};

// Fusion asks before any tensor has a distribution. One of a page is sure to find room in L1, and
// pricing all cores' reads of it at one bank would make a kernel that reads a statistic look slow.
// The kernel must still run if all are `in_dram`.
RankedPlan FirstPlan(const Nests& nests, const Resources& in_dram) {
  Resources likely = in_dram;
  for (Placement& tensor : likely.tensors) {
    if (const PageGrid pages = tensor.distribution.pages; pages.count() == 1)
      tensor.distribution = Distribution::Interleaved(pages, MemoryKind::kL1, 1);
  }
  if (likely.tensors != in_dram.tensors) {
    const RankedPlan first = SearchPlans(nests, likely, {.breadth = 1})[0];
    const PlacedNest placed(nests.For(first.plan.holding), in_dram);
    if (first.fits && !Schedule(placed, first.plan).FindShortage()) return first;
  }
  return SearchPlans(nests, in_dram, {.breadth = 1})[0];
}

// A reader's processor holds 16 KiB of code, of which its own loops take about one. Each input adds
// roughly this much, by TileAccess::Mode. scripts/check_metalium.py measures the real size.
constexpr int64_t kReaderCodeForInputs = 15 << 10;
constexpr int64_t kCodeOfAnInput[] = {150, 250, 400, 400, 900};

bool HasRoomForItsReader(const Nest& nest, const Resources& resources) {
  const auto is_input = [](const Value& value) { return value.source == Value::Source::kInput; };
  if (std::ranges::count_if(nest.values, is_input) * std::ranges::max(kCodeOfAnInput) <=
      kReaderCodeForInputs)
    return true;
  const PlacedNest placed(nest, resources);
  int64_t bytes = 0;
  for (size_t i = 0; i < nest.values.size(); ++i) {
    if (is_input(nest.values[i]))
      bytes += kCodeOfAnInput[static_cast<int>(placed.accesses[i].mode)];
  }
  return bytes <= kReaderCodeForInputs;
}

bool CanBeSplit(const Computation& body) {
  return std::ranges::count_if(body.PostOrder(), [](const Instruction* instruction) {
           return !IsStructural(*instruction);
         }) > 1;
}

// What a kernel can contain, besides the elementwise operations that have a vector form.
struct Capability {
  Opcode opcode;
  bool takes_dynamic_sizes = false;
};
constexpr Capability kCapabilities[] = {
    {kBroadcast, true},    {kConcatenate},   {kConvolution}, {kDot, true}, {kDynamicSlice},
    {kDynamicUpdateSlice}, {kGather},        {kIota, true},  {kPad},       {kReduce, true},
    {kReduceWindow},       {kReshape, true}, {kReverse},     {kScatter},   {kSlice},
    {kTranspose, true},
};

// The dimensions that are not just a static 1, with a dynamic one negated.
Dims RealDimensions(const Shape& shape) {
  Dims dims;
  for (int64_t d = 0; d < shape.rank(); ++d) {
    if (shape.dim(d) != 1 || shape.is_dynamic(d))
      dims.push_back(shape.is_dynamic(d) ? -shape.dim(d) : shape.dim(d));
  }
  return dims;
}

// Whether each dynamic dimension stays a loop of its own. One with a bound of 1 would vanish in the
// reshape's index, though its size may be 0.
bool KeepsItsLoops(const Instruction& reshape) {
  const Dims dims = RealDimensions(reshape.shape());
  return dims == RealDimensions(reshape.operand(0).shape()) && std::ranges::count(dims, -1) == 0;
}

// The operands that say where a slice, a gather or a scatter goes.
absl::Span<Instruction* const> IndicesOf(const Instruction& instruction) {
  const absl::Span<Instruction* const> operands = instruction.operands();
  switch (instruction.opcode()) {
    case kGather:
    case kDynamicSlice:
      return operands.subspan(1);
    case kDynamicUpdateSlice:
      return operands.subspan(2);
    case kScatter:
      return operands.subspan(operands.size() / 2, 1);
    default:
      return {};
  }
}

bool MovesOrWidens(const Instruction& instruction) {
  constexpr Opcode kMoving[] = {kConcatenate, kDynamicSlice, kDynamicUpdateSlice, kGather, kPad};
  const Opcode opcode = instruction.opcode();
  return IsIndexMap(opcode) || std::ranges::count(kMoving, opcode) > 0 ||
         (opcode == kConvert && !IsTinyFloat(instruction.type()));
}

// An update in place writes only its updates.
bool WritesNothing(const Instruction& root) {
  const Instruction& written = root.opcode() == kDynamicUpdateSlice ? root.operand(1)
                               : root.opcode() == kScatter          ? *root.operands().back()
                                                                    : root;
  return written.shape().byte_size() == 0 || root.shape().byte_size() == 0;
}

// Without the options that decide only which bodies there are, or that show in a body's key.
Options WhatShapesEveryNest(Options options) {
  const Options usual;
  options.gpu_transpose_to_bitcast = usual.gpu_transpose_to_bitcast;
  options.tensix_split_fusions = usual.tensix_split_fusions;
  options.tensix_pin_file = usual.tensix_pin_file;
  options.tensix_pins = usual.tensix_pins;
  options.tensix_promotion = usual.tensix_promotion;
  options.tensix_math_fidelity = usual.tensix_math_fidelity;
  options.tensix_weight_format = usual.tensix_weight_format;
  options.tensix_activation_format = usual.tensix_activation_format;
  options.tensix_f32_matmul = usual.tensix_f32_matmul;
  options.disable_hlo_passes = usual.disable_hlo_passes;
  options.disable_rewrites = usual.disable_rewrites;
  return options;
}

}  // namespace

TensixTarget::TensixTarget(Options options, Device device, PrecisionRules precision)
    : options_(std::move(options)),
      memory_(std::make_shared<PlanMemory>(std::move(device))),
      precision_(std::move(precision)) {
  const Device& chip = memory_->device();
  resources_.device = &chip;
  std::tie(resources_.grid_x, resources_.grid_y) =
      options_.tensix_grid.value_or(std::pair(chip.grid_x, chip.grid_y));
  resources_.l1_bytes =
      FloorDivide(options_.tensix_l1_bytes.value_or(chip.l1_bytes), kL1Granule) * kL1Granule -
      FirstFreeL1Address(chip);
}

void TensixTarget::SharePlansWith(const TensixTarget& other) {
  if (WhatShapesEveryNest(options_) != WhatShapesEveryNest(other.options_)) return;
  memory_ = other.memory_;
  resources_.device = &memory_->device();
}

absl::StatusOr<std::unique_ptr<TensixTarget>> TensixTarget::Create(const Options& options) {
  ASSIGN_OR_RETURN(Device device, LoadDevice(options.tensix_device));
  return Create(options, std::move(device));
}

absl::StatusOr<std::unique_ptr<TensixTarget>> TensixTarget::Create(const Options& options,
                                                                   Device device) {
  if (options.tensix_grid) {
    const auto [x, y] = *options.tensix_grid;
    if (x < 1 || y < 1 || x > device.grid_x || y > device.grid_y) {
      return Error(absl::StatusCode::kInvalidArgument, "--xla_tensix_grid",
                   absl::StrCat(x, "x", y, " is not a part of the ", device.grid_x, "x",
                                device.grid_y, " grid of ", device.name),
                   absl::StrCat("choose from 1x1 to ", device.grid_x, "x", device.grid_y));
    }
  }
  const int64_t least = FirstFreeL1Address(device) + kLeastBufferBytes;
  if (const int64_t bytes = options.tensix_l1_bytes.value_or(device.l1_bytes);
      bytes < least || bytes > device.l1_bytes) {
    return Error(absl::StatusCode::kInvalidArgument,
                 options.tensix_l1_bytes ? "--xla_tensix_l1_bytes" : options.tensix_device,
                 bytes < least
                     ? absl::StrCat(bytes, " bytes of L1 are below the minimum of ", least,
                                    ", of which firmware takes ", device.l1_reserved_bytes)
                     : absl::StrCat(device.name, " has ", device.l1_bytes,
                                    " bytes of L1 on each core, not ", bytes),
                 absl::StrCat("choose from ", least, " to ", std::max(least, device.l1_bytes)));
  }
  ASSIGN_OR_RETURN(PrecisionRules precision,
                   PrecisionRules::Create(options, device.compute.default_fidelity));
  return std::unique_ptr<TensixTarget>(
      new TensixTarget(options, std::move(device), std::move(precision)));
}

// An integer that is narrower than a byte takes a whole one.
bool TensixTarget::Holds(ElementType type) const {
  return type == ElementType::kPred || IsInteger(type) ||
         std::ranges::count(kFloatTypes, type) > 0 ||
         (IsTinyFloat(type) && FormatOf(type).has_sign());
}

std::string TensixTarget::Objection(const Instruction& instruction) const {
  const Opcode opcode = instruction.opcode();
  std::vector<const Shape*> shapes = instruction.shape().Leaves();
  for (const Instruction* operand : instruction.operands()) shapes.push_back(&operand->shape());
  bool is_static = true;
  for (const Shape* shape : shapes) {
    if (shape->is_array() && !Holds(shape->type()))
      return absl::StrCat("the chip has no ", Name(shape->type()));
    if (shape->is_array() && IsTinyFloat(shape->type()) && !MovesOrWidens(instruction))
      return absl::StrCat("the chip can only move ", Name(shape->type()), ", and convert from it");
    is_static &= shape->is_static();
  }
  if (instruction.operand_count() > 0 && instruction.shape().is_array() &&
      HasVectorForm(instruction))
    return "";
  const Capability* row = std::ranges::find(kCapabilities, opcode, &Capability::opcode);
  if (row == std::end(kCapabilities))
    return absl::StrCat("no kernel can do ", Name(opcode),
                        is_static ? "" : " with a dynamic dimension");
  if (!is_static &&
      (!row->takes_dynamic_sizes || (opcode == kReshape && !KeepsItsLoops(instruction)))) {
    return absl::StrCat("no kernel can do this ", Name(opcode), " with a dynamic dimension");
  }
  if (opcode == kScatter &&
      instruction.get<ScatterDimensions>().scatter_dims_to_operand_dims.empty())
    return "a kernel takes only a scatter that has an index";
  for (const Instruction* indices : IndicesOf(instruction)) {
    if (indices->type() != ElementType::kS32) return "a kernel takes only s32 indices";
  }
  for (const Computation* callee : instruction.callees()) {
    const bool has_own_types = std::ranges::all_of(callee->PostOrder(), [&](const Instruction* i) {
      return i->shape().is_tuple() || (Holds(i->type()) && !IsTinyFloat(i->type()));
    });
    if (!has_own_types || !IsLaneComputation(*callee))
      return absl::StrCat("%", callee->name(),
                          " is more than the vector unit's arithmetic on scalars");
  }
  return "";
}

// The vector unit takes the rest.
std::optional<Slicing> TensixTarget::SlicingFor(const Instruction& product) const {
  // With their signs, these are the bits that one phase takes of each factor.
  constexpr Slicing kForOnePhase = {.left = {8, 3}, .right = {6, 4}};
  // Below these, the passes over the factors take longer than the vector unit does.
  constexpr int64_t kLeastSide = 8;
  constexpr double kLeastTerms = 1 << 20;
  // Scores that are never stored may be far larger than this share of DRAM.
  constexpr int64_t kShareOfDram = 8;
  if (!precision_.IsExactInF32(product) || !IsFloat(product.type()) ||
      !IsFloat(product.operand(0).type()) || !IsFloat(product.operand(1).type()) ||
      !Objection(product).empty()) {
    return std::nullopt;
  }
  const Shape& right = product.operand(1).shape();
  const int64_t results = product.shape().element_count();
  int64_t batch = 1;
  int64_t columns = 1;
  if (const auto* dot = product.attributes_if<DotDimensions>()) {
    batch = Product(Pick(right.dims(), dot->rhs_batch));
    columns = right.element_count() /
              std::max<int64_t>(batch * Product(Pick(right.dims(), dot->rhs_contracting)), 1);
  } else {
    const auto& config = product.get<ConvolutionConfig>();
    if (config.feature_group_count > 1 || config.batch_group_count > 1) return std::nullopt;
    columns = right.dim(config.labels.kernel_output_feature);
  }
  if (batch * columns == 0) return std::nullopt;
  const int64_t depth = right.element_count() / (batch * columns);
  const bool is_large = std::min({results / (batch * columns), columns, depth}) >= kLeastSide &&
                        static_cast<double>(results) * static_cast<double>(depth) >= kLeastTerms;
  const bool fits = std::max(product.operand(0).shape().byte_size(), right.byte_size()) <=
                    device().dram_banks * device().dram_bank_bytes / kShareOfDram;
  return is_large && fits ? std::optional(kForOnePhase) : std::nullopt;
}

bool TensixTarget::MayStoreBlockFloats(const Computation& body) const {
  // Which tensors are a KV cache is known only once the kernels are in order.
  return precision_.OfResults(body) != Options::Format::kTyped ||
         options_.tensix_kv_cache_format != Options().tensix_kv_cache_format;
}

absl::StatusOr<double> TensixTarget::EstimateCycles(const Computation& body) const {
  ASSIGN_OR_RETURN(const std::shared_ptr<const Lowered> lowered, Lower(body));
  return lowered->first_plan.estimate.cycles;
}

Resources TensixTarget::ResourcesFor(const Lowered& lowered) const {
  Resources resources = resources_;
  resources.fidelity = lowered.fidelity;
  for (const Shape& tensor : lowered.nests.variants[0].second.graph.tensors)
    resources.tensors.push_back(
        {WordFormat(tensor.type()), Distribution::InDram(PagesOf(tensor), device().dram_banks)});
  return resources;
}

absl::StatusOr<std::shared_ptr<const Lowered>> TensixTarget::Lower(const Computation& body) const {
  std::string key = Print(body, {.long_form = false, .canonical = true});
  const ProductPrecision precision = precision_.OfProducts(body);
  absl::StrAppend(&key, Name(precision.fidelity), precision.one_pass ? " in one pass" : "",
                  MayStoreBlockFloats(body) ? " to block floats" : "");
  for (const Instruction* instruction : body.PostOrder()) {
    const std::optional<SlicingRole> role = SlicingRoleOf(*instruction);
    key.push_back(role == SlicingRole::kSum ? '+' : role == SlicingRole::kCut ? '/' : ' ');
  }
  for (const Instruction* parameter : body.parameters())
    key.push_back(FollowsProduct(*parameter) ? '1' : '0');
  return memory_->Lower(std::move(key), [&] { return LowerAnew(body, precision); });
}

absl::StatusOr<std::shared_ptr<const Lowered>> TensixTarget::LowerAnew(
    const Computation& body, ProductPrecision precision) const {
  for (const Instruction* instruction : body.PostOrder()) {
    if (IsStructural(*instruction)) continue;
    if (const std::string objection = Objection(*instruction); !objection.empty())
      return absl::UnimplementedError(objection);
  }
  auto lowered = std::make_shared<Lowered>();
  if (WritesNothing(body.root())) return lowered;
  lowered->fidelity = precision.fidelity;
  lowered->one_pass_products = precision.one_pass;
  RankedPlan& plan = lowered->first_plan;
  Resources in_dram;
  // Summing groups under a mask holds a value for every channel, which may be more than fits.
  for (const bool masks_groups : {true, false}) {
    const NestOptions nest_options = {
        .graph = {.device = &device(),
                  .routines = &memory_->routines(),
                  .rounds_as_written = options_.exact_rewrites_only,
                  .one_pass_products = precision.one_pass,
                  .may_store_block_floats = MayStoreBlockFloats(body),
                  .guards_against_erratum = options_.tensix_erratum_guard &&
                                            device().architecture == Architecture::kWormhole,
                  .skips_masked_blocks = options_.tensix_skip_masked_blocks},
        .masks_groups = masks_groups};
    ASSIGN_OR_RETURN(lowered->nests, Nests::Of(body, nest_options));
    in_dram = ResourcesFor(*lowered);
    if (!HasRoomForItsReader(lowered->nests.variants[0].second, in_dram) && CanBeSplit(body))
      return absl::ResourceExhaustedError("its reader would have too much code");
    plan = FirstPlan(lowered->nests, in_dram);
    if (plan.fits) break;
  }
  if (plan.fits) return lowered;
  if (plan.l1_bytes <= resources_.l1_bytes) {
    const PlacedNest placed(lowered->nests.For(plan.plan.holding), in_dram);
    return absl::UnimplementedError(Schedule(placed, plan.plan).FindShortage()->ToString());
  }
  return absl::ResourceExhaustedError(absl::StrCat("its smallest blocks need ", plan.l1_bytes,
                                                   " bytes of L1 on each core, and ",
                                                   resources_.l1_bytes, " are free"));
}

}  // namespace tilewright::tensix
