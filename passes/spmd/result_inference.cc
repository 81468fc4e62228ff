#include "passes/spmd/result_inference.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/evaluator/evaluator.h"
#include "passes/rules/queries.h"
#include "passes/spmd/sharding_graph.h"

namespace tilewright::spmd {
namespace {

using enum Opcode;

constexpr int64_t kMostKnownBytes = 4096;
// Nested loops are walked again for each change of the outer ones.
constexpr int64_t kMostVisits = 10'000'000;

// What is known of one array on all partitions.
struct Origin {
  bool operator==(const Origin&) const = default;

  Split split;
  uint32_t varying = 0;              // A bit for each axis along which it may differ.
  std::vector<Literal> values = {};  // By partition, if it is small and follows from constants.
};
using Origins = std::vector<Origin>;

uint32_t BitsOf(const Axes& axes) {
  uint32_t bits = 0;
  for (const int64_t axis : axes) bits |= 1U << axis;
  return bits;
}

// Gives `dimension` those axes, unless it has some or another dimension has them.
void Offer(Origin& origin, int64_t dimension, const Axes& axes) {
  if (dimension < std::ssize(origin.split) && origin.split[dimension].empty() &&
      std::ranges::none_of(axes, [&](int64_t axis) { return Uses(origin.split, axis); }))
    origin.split[dimension] = axes;
}

void Absorb(Origin& origin, const Origin& other) {
  origin.varying |= other.varying;
  if (other.split.size() != origin.split.size()) return;
  for (int64_t d = 0; d < std::ssize(other.split); ++d) Offer(origin, d, other.split[d]);
}

Origins Blank(const Shape& shape) {
  Origins leaves;
  for (const Shape* leaf : shape.Leaves()) leaves.push_back({Split(leaf->rank())});
  return leaves;
}

class Follower {
 public:
  explicit Follower(const AxisMesh& mesh) : mesh_(mesh), partitions_(mesh.grid().partitions) {}

  bool has_given_up() const { return visits_ > kMostVisits; }

  Origins Follow(const Computation& computation, const std::vector<Origins>& parameters) {
    std::vector<Origins> known(computation.id_bound());
    for (const Instruction* instruction : computation.PostOrder()) {
      ++visits_;
      std::vector<const Origins*> operands;
      for (const Instruction* operand : instruction->operands())
        operands.push_back(&known[operand->id()]);
      const auto* parameter = instruction->attributes_if<ParameterNumber>();
      known[instruction->id()] = parameter != nullptr ? parameters[parameter->number]
                                 : has_given_up()     ? Blank(instruction->shape())
                                                      : Visit(*instruction, operands);
    }
    return std::move(known[computation.root().id()]);
  }

 private:
  Origins Visit(const Instruction& instruction, const std::vector<const Origins*>& operands) {
    if (instruction.opcode() == kGetTupleElement) {
      auto first = operands[0]->begin();
      for (int64_t i = 0; i < instruction.get<TupleIndex>().index; ++i)
        first += std::ssize(instruction.operand(0).shape().elements()[i].Leaves());
      return {first, first + std::ssize(instruction.shape().Leaves())};
    }
    Origins all;
    for (const Origins* operand : operands) all.insert(all.end(), operand->begin(), operand->end());
    switch (instruction.opcode()) {
      case kTuple:
      case kOptBarrier:
      case kAllReduceDone:
        return all;
      case kWhile:
        return Loop(instruction, std::move(all));
      case kCall:
      case kFusion: {
        std::vector<Origins> parameters;
        parameters.reserve(operands.size());
        for (const Origins* operand : operands) parameters.push_back(*operand);
        return Follow(instruction.callee(), parameters);
      }
      case kConditional:
        return Branches(instruction, operands);
      default:
        return instruction.attributes_if<CollectiveConfig>() != nullptr
                   ? Exchanged(instruction, all)
                   : Computed(instruction, all);
    }
  }

  Origins Loop(const Instruction& loop, Origins state) {
    for (Origin& leaf : state) leaf.values.clear();
    for (Origins before; before != state;) {
      before = state;
      const uint32_t trips = Follow(loop.callee(1), {state})[0].varying;
      for (size_t i = 0; Origin & next : Follow(loop.callee(0), {state})) {
        next.varying |= trips;
        Absorb(state[i++], next);
      }
    }
    return state;
  }

  Origins Branches(const Instruction& conditional, const std::vector<const Origins*>& operands) {
    Origins results = Blank(conditional.shape());
    for (int64_t branch = 0; branch < std::ssize(conditional.callees()); ++branch) {
      for (size_t i = 0;
           Origin & leaf : Follow(conditional.callee(branch), {*operands[branch + 1]})) {
        leaf.varying |= operands[0]->front().varying;
        Absorb(results[i++], leaf);
      }
    }
    return results;
  }

  // Nothing unless `positions`, by partition, are those along some axes.
  Axes AxesOf(const Dims& positions) const {
    ShardMap map = {{0}, {}};
    for (const int64_t position : positions) map.positions.push_back({position});
    return mesh_.SplitOf(map).value_or(Split(1))[0];
  }

  Axes AxesOfGroups(const Instruction& collective) const {
    Dims positions(partitions_, 0);
    const std::vector<Dims> groups =
        GroupsOf(collective, mesh_.grid()).value_or(std::vector<Dims>());
    for (const Dims& group : groups) {
      for (int64_t i = 0; i < std::ssize(group); ++i)
        positions[mesh_.grid().PartitionOf(group[i])] = i;
    }
    const Axes axes = AxesOf(positions);
    const std::vector<Dims> expected = mesh_.GroupsAlong(axes);
    const auto is_listed = [&](const Dims& group) { return std::ranges::count(groups, group) > 0; };
    return std::ranges::all_of(expected, is_listed) ? axes : Axes();
  }

  Origins Exchanged(const Instruction& collective, const Origins& operands) const {
    const Opcode opcode = collective.opcode();
    const Axes axes = AxesOfGroups(collective);
    const auto& config = collective.get<CollectiveConfig>();
    Origins results = Blank(collective.shape());
    if (results.size() != operands.size()) return Unknown(collective, operands);
    const bool evens_out =
        opcode == kAllReduce || opcode == kAllReduceStart || opcode == kAllGather;
    for (size_t i = 0; i < results.size(); ++i) {
      Origin& result = results[i];
      Absorb(result, operands[i]);
      result.varying =
          evens_out ? result.varying & ~BitsOf(axes) : result.varying | Disturbed(collective, axes);
      if (opcode == kCollectivePermute) continue;
      // Where an all-to-all's blocks belong is only told by the reshapes around it.
      if (opcode == kAllToAll && Uses(result.split, axes.empty() ? -1 : axes[0])) continue;
      for (Axes& own : result.split) {
        const auto [first, last] =
            std::ranges::remove_if(own, [&](int64_t axis) { return Uses({axes}, axis); });
        own.erase(first, last);
      }
      if (opcode == kReduceScatter && !result.split.empty())
        result.split[config.dimensions[0]] = Join(result.split[config.dimensions[0]], axes);
    }
    return results;
  }

  // The axes along which a collective may make copies differ.
  uint32_t Disturbed(const Instruction& collective, const Axes& axes) const {
    if (collective.opcode() != kCollectivePermute) return axes.empty() ? ~0U : BitsOf(axes);
    uint32_t bits = 0;
    const auto& pairs = collective.get<CollectiveConfig>().source_target_pairs;
    for (int64_t axis = 0; axis < mesh_.rank(); ++axis) {
      // Along an axis that it leaves alone, the pairs of one layer are those of every other.
      const std::vector<Dims> lines = mesh_.GroupsAlong({axis});
      const int64_t stride = lines[0][1] - lines[0][0];
      const auto is_repeated = [&](const Dims& pair) {
        const int64_t layer = mesh_.Position(pair[0], {axis});
        const int64_t step = ((layer + 1) % mesh_.Count({axis}) - layer) * stride;
        return layer == mesh_.Position(pair[1], {axis}) &&
               std::ranges::count(pairs, Dims{pair[0] + step, pair[1] + step}) > 0;
      };
      if (!std::ranges::all_of(pairs, is_repeated)) bits |= 1U << axis;
    }
    return bits;
  }

  static Origins Unknown(const Instruction& instruction, const Origins& operands) {
    Origins results = Blank(instruction.shape());
    for (Origin& result : results) {
      result.varying = CollectiveOf(instruction) != nullptr ? ~0U : 0;
      for (const Origin& operand : operands) result.varying |= operand.varying;
    }
    return results;
  }

  Origins Computed(const Instruction& instruction, const Origins& operands) const {
    Origins results = Unknown(instruction, operands);
    if (results.empty() || std::ssize(operands) != instruction.operand_count()) return results;
    if (instruction.opcode() == kDynamicSlice) CutByOffsets(instruction, operands, results[0]);
    const FactorRule rule = RuleOf(instruction);
    for (size_t r = 0; r < results.size(); ++r) {
      const Dims& factors = rule.arrays[operands.size() + r];
      for (size_t a = 0; a < operands.size(); ++a) {
        for (int64_t d = 0; d < std::ssize(rule.arrays[a]); ++d) {
          const auto* const place = std::ranges::find(factors, rule.arrays[a][d]);
          const int64_t to = rule.arrays[a][d] != kNoFactor && place != factors.end()
                                 ? place - factors.begin()
                                 : LooseCounterpart(instruction, a, d);
          if (to >= 0) Offer(results[r], to, operands[a].split[d]);
        }
      }
    }
    if (instruction.shape().is_array()) Evaluate(instruction, operands, results[0]);
    return results;
  }

  // The result's dimension that an operand's becomes, though no factor joins them: its shard has
  // one element, or has been given a halo.
  static int64_t LooseCounterpart(const Instruction& instruction, size_t operand, int64_t d) {
    const auto place_in = [d](const Dims& dims) -> int64_t {
      return std::ranges::count(dims, d) > 0 ? std::ranges::find(dims, d) - dims.begin() : -1;
    };
    const Shape& from = instruction.operand(operand).shape();
    switch (instruction.opcode()) {
      case kBroadcast:
        return instruction.dimensions()[d];
      case kTranspose:
        return place_in(instruction.dimensions());
      case kReduce:
        return place_in(OtherDims(from.rank(), instruction.dimensions()));
      case kConvolution: {
        const ConvolutionLabels& labels = instruction.get<ConvolutionConfig>().labels;
        const int64_t i = place_in(Join({labels.input_batch}, labels.input_spatial));
        return operand == 0 && i >= 0 ? Join({labels.output_batch}, labels.output_spatial)[i] : -1;
      }
      case kDot: {
        const auto& dims = instruction.get<DotDimensions>();
        const Dims left =
            Join(dims.lhs_batch,
                 rules::FreeDims(instruction.operand(0), dims.lhs_batch, dims.lhs_contracting));
        if (operand == 0) return place_in(left);
        const int64_t i =
            place_in(rules::FreeDims(instruction.operand(1), dims.rhs_batch, dims.rhs_contracting));
        return i >= 0 ? std::ssize(left) + i : place_in(dims.rhs_batch);
      }
      case kReshape: {
        // To the first dimension that has as many elements before it.
        const int64_t before = Product(DimSpan(from.dims()).first(d));
        const Dims& to = instruction.shape().dims();
        for (int64_t i = 0; i < std::ssize(to); ++i) {
          if (Product(DimSpan(to).first(i)) == before && (to[i] > 1 || from.dim(d) == 1)) return i;
        }
        return -1;
      }
      case kGather:
        return -1;
      default:
        return instruction.shape().Leaves()[0]->rank() == from.rank() &&
                       (operand == 0 || instruction.opcode() == kConcatenate)
                   ? d
                   : -1;
    }
  }

  void CutByOffsets(const Instruction& slice, const Origins& operands, Origin& result) const {
    for (int64_t d = 0; d < slice.shape().rank(); ++d) {
      Dims positions;
      for (const Literal& offset : operands[d + 1].values)
        positions.push_back(offset.GetInteger(0) / std::max<int64_t>(slice.shape().dim(d), 1));
      if (!positions.empty() && operands[0].split[d].empty()) Offer(result, d, AxesOf(positions));
    }
  }

  void Evaluate(const Instruction& instruction, const Origins& operands, Origin& result) const {
    const Opcode opcode = instruction.opcode();
    if (opcode == kPartitionId) result.varying = ~0U;
    if ((!rules::IsSelfContained(instruction) && opcode != kPartitionId) ||
        instruction.shape().byte_size() > kMostKnownBytes ||
        std::ranges::any_of(operands, [](const Origin& operand) { return operand.values.empty(); }))
      return;
    std::vector<Literal> values;
    for (int64_t p = 0; p < partitions_; ++p) {
      std::vector<Literal> given;
      for (const Origin& operand : operands) given.push_back(operand.values[p]);
      absl::StatusOr<Literal> value =
          opcode == kPartitionId ? Literal::FromInteger(instruction.type(), p)
                                 : tilewright::Evaluate(instruction, given, {.threads = 1});
      if (!value.ok()) return;
      values.push_back(*std::move(value));
    }
    result.varying = 0;
    for (int64_t axis = 0; axis < mesh_.rank(); ++axis) {
      for (const Dims& line : mesh_.GroupsAlong({axis})) {
        if (std::ranges::any_of(line, [&](int64_t p) { return values[p] != values[line[0]]; }))
          result.varying |= 1U << axis;
      }
    }
    result.values = std::move(values);
  }

  const AxisMesh& mesh_;
  int64_t partitions_;
  int64_t visits_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<Sharding>> InferResultShardings(const Module& module,
                                                           const std::vector<Sharding>& arguments) {
  const AxisMesh mesh = MeshOf(module);
  std::vector<Origins> parameters;
  size_t next = 0;
  for (const Instruction* parameter : module.entry().parameters()) {
    for (Origin& leaf : parameters.emplace_back(Blank(parameter->shape()))) {
      const std::optional<ShardMap> map =
          ShardMap::Of(arguments[next++], std::ssize(leaf.split), mesh.grid().partitions);
      const std::optional<Split> split = map ? mesh.SplitOf(*map) : std::nullopt;
      if (split) leaf.split = *split;
      for (int64_t axis = 0; axis < mesh.rank(); ++axis)
        leaf.varying |= !split || Uses(*split, axis) ? 1U << axis : 0;
    }
  }
  Follower follower(mesh);
  std::vector<Sharding> shardings;
  for (const Origin& result : follower.Follow(module.entry(), parameters)) {
    const auto is_explained = [&](int64_t axis) {
      return (result.varying >> axis & 1) == 0 || Uses(result.split, axis);
    };
    if (follower.has_given_up() || !std::ranges::all_of(Sequence(mesh.rank()), is_explained)) {
      return module.entry().root().Error(
          absl::StatusCode::kInvalidArgument,
          absl::StrCat(
              "the module is partitioned, and does not say how the devices' parts of result ",
              shardings.size(), " fit together"),
          "give the root a sharding; with sharding={replicated} the first device's part is the "
          "result");
    }
    shardings.push_back(mesh.ShardingOf(result.split));
  }
  return shardings;
}

}  // namespace tilewright::spmd
