#include "hlo/evaluator/checking/input_needs.h"

#include <algorithm>
#include <optional>
#include <queue>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"

// Needs arise at the uses of a value and flow back to the parameters, along links between the
// leaves of instructions. All callers of a computation share its leaves, which may spread a need
// further than it has to go.

namespace tilewright {
namespace {

using enum Opcode;
using Role = InputNeed::Role;

// How much of a value survives in another.
enum class Link : uint8_t {
  kSign,      // It is positive if its sources are.
  kRange,     // It is also about as large as they are.
  kElements,  // It holds their very elements.
};

int64_t LeafCount(const Shape& shape) { return shape.is_tuple() ? std::ssize(shape.Leaves()) : 1; }

const Instruction& SkipRearrangements(const Instruction& instruction) {
  constexpr int kMaxSteps = 8;
  const Instruction* source = &instruction;
  for (int i = 0; i < kMaxSteps && (source->opcode() == kBroadcast || source->opcode() == kReshape);
       ++i) {
    source = &source->operand(0);
  }
  return *source;
}

// The largest element of small integers that are made of iotas and scalars, none of them negative.
std::optional<int64_t> LargestOf(const Instruction& instruction, int depth = 3) {
  const Instruction& value = SkipRearrangements(instruction);
  if (!value.shape().is_array() || !IsInteger(value.type()) || depth == 0) return std::nullopt;
  std::optional<int64_t> largest;
  if (value.opcode() == kIota) largest = value.shape().dim(value.dimensions()[0]) - 1;
  if (const auto* constant = value.attributes_if<ConstantValue>();
      constant != nullptr && !constant->elided && value.shape().element_count() == 1)
    largest = constant->literal.GetInteger(0);
  if (value.opcode() == kMultiply) {
    const std::optional<int64_t> a = LargestOf(value.operand(0), depth - 1);
    const std::optional<int64_t> b = LargestOf(value.operand(1), depth - 1);
    if (a && b) largest = *a * *b;
  }
  return largest >= 0 && largest <= INT32_MAX ? largest : std::nullopt;
}

class NeedFinder {
 public:
  explicit NeedFinder(const Module& module) : module_(module) {
    for (const Computation* computation : module.PostOrder()) {
      for (const Instruction* instruction : computation->PostOrder()) {
        first_leaf_[instruction] = std::ssize(leaves_);
        leaves_.resize(leaves_.size() + LeafCount(instruction->shape()));
        instructions_.push_back(instruction);
        largest_array_ = std::max(largest_array_, instruction->shape().element_count());
      }
    }
  }

  std::vector<InputNeed> Find() {
    for (const Instruction* instruction : instructions_) LinkToSources(*instruction);
    MarkArguments();
    for (const Instruction* instruction : instructions_) NoteUses(*instruction);
    SpreadIndexLimits();

    std::vector<InputNeed> needs;
    for (const Instruction* parameter : module_.entry().parameters()) {
      int64_t leaf = LeafOf(*parameter);
      for (const Shape* shape : parameter->shape().Leaves()) {
        InputNeed& need = needs.emplace_back(leaves_[leaf++].need);
        if (!IsSmallVector(*shape)) need.role = Role::kData;
      }
    }
    return needs;
  }

 private:
  struct Leaf {
    InputNeed need;
    bool is_argument = false;  // It holds elements of one.
    int64_t offset = 0;  // The most that it adds to its source, as each table's start in a stack.
    std::vector<std::pair<int64_t, Link>> sources;
    std::vector<int64_t> copies;
  };

  int64_t LeafOf(const Instruction& instruction) const { return first_leaf_.at(&instruction); }

  bool IsSmallVector(const Shape& shape) const {
    return absl::c_count_if(shape.dims(), [](int64_t size) { return size > 1; }) <= 1 &&
           shape.element_count() < largest_array_;
  }

  void Connect(int64_t leaf, int64_t source, int64_t count, Link link) {
    for (int64_t i = 0; i < count; ++i) {
      leaves_[leaf + i].sources.emplace_back(source + i, link);
      if (link == Link::kElements) leaves_[source + i].copies.push_back(leaf + i);
    }
  }

  void Connect(const Instruction& value, const Instruction& source, Link link = Link::kElements) {
    Connect(LeafOf(value), LeafOf(source),
            std::min(LeafCount(value.shape()), LeafCount(source.shape())), link);
  }

  void ConnectCall(const Instruction& caller, const Computation& callee, int64_t first_operand) {
    for (size_t i = 0; i < callee.parameters().size(); ++i) {
      Connect(*callee.parameters()[i], caller.operand(first_operand + i));
    }
    Connect(caller, callee.root());
  }

  // The first leaf of each element of a tuple.
  const std::vector<int64_t>& ElementLeaves(const Instruction& tuple) {
    std::vector<int64_t>& firsts = element_leaves_[&tuple];
    if (!firsts.empty()) return firsts;
    int64_t leaf = LeafOf(tuple);
    for (const Shape& element : tuple.shape().elements()) {
      firsts.push_back(std::exchange(leaf, leaf + LeafCount(element)));
    }
    return firsts;
  }

  void LinkThroughControl(const Instruction& value) {
    switch (value.opcode()) {
      case kTuple:
        for (int64_t i = 0; i < value.operand_count(); ++i) {
          Connect(ElementLeaves(value)[i], LeafOf(value.operand(i)),
                  LeafCount(value.operand(i).shape()), Link::kElements);
        }
        return;
      case kGetTupleElement:
        return Connect(LeafOf(value),
                       ElementLeaves(value.operand(0))[value.get<TupleIndex>().index],
                       LeafCount(value.shape()), Link::kElements);
      case kCall:
      case kFusion:
        return ConnectCall(value, value.callee(), 0);
      case kWhile:
        Connect(*value.callee(0).parameters()[0], value);
        Connect(*value.callee(1).parameters()[0], value);
        return ConnectCall(value, value.callee(0), 0);
      case kConditional:
        for (int64_t i = 1; i < value.operand_count(); ++i)
          ConnectCall(value, value.callee(i - 1), i);
        return;
      default:
        return;
    }
  }

  void LinkToSources(const Instruction& value) {
    const auto connect = [&](int64_t first, int64_t end, Link link) {
      for (int64_t i = first; i < std::min(end, value.operand_count()); ++i) {
        Connect(value, value.operand(i), link);
      }
    };
    // clang-format off
    switch (value.opcode()) {
      case kCopy: case kConvert: case kReducePrecision: case kBitcast: case kBroadcast:
      case kReshape: case kDynamicReshape: case kTranspose: case kReverse: case kSlice:
      case kDynamicSlice: case kPad: case kGather: case kSetDimensionSize: case kOptBarrier:
      case kCustomCall:
        return connect(0, 1, Link::kElements);
      case kDynamicUpdateSlice: return connect(0, 2, Link::kElements);
      case kConcatenate: return connect(0, value.operand_count(), Link::kElements);
      case kSelect: return connect(1, 3, Link::kRange);
      case kClamp: return connect(1, 2, Link::kRange);
      case kMinimum: return connect(0, 2, Link::kRange);
      case kDivide: case kReduce: return connect(0, 1, Link::kSign);
      // clang-format on
      case kAdd:
        leaves_[LeafOf(value)].offset = std::max(LargestOf(value.operand(0)).value_or(0),
                                                 LargestOf(value.operand(1)).value_or(0));
        return connect(0, 2, Link::kRange);
      case kMaximum:
        if (IsInteger(value.type())) connect(0, 2, Link::kRange);
        return;
      case kMultiply:
        if (&value.operand(0) != &value.operand(1)) connect(0, 2, Link::kSign);
        return;
      default:
        return LinkThroughControl(value);
    }
  }

  void MarkArguments() {
    std::vector<int64_t> pending;
    for (const Instruction* parameter : module_.entry().parameters()) {
      for (int64_t i = LeafCount(parameter->shape()); i-- > 0;)
        pending.push_back(LeafOf(*parameter) + i);
    }
    while (!pending.empty()) {
      Leaf& leaf = leaves_[pending.back()];
      pending.pop_back();
      if (std::exchange(leaf.is_argument, true)) continue;
      pending.insert(pending.end(), leaf.copies.begin(), leaf.copies.end());
    }
  }

  // Sets a field that is still unset, in a leaf and in its sources. So the first use decides: a
  // weight's forward product, and not its gradient's.
  template <typename T>
  void Spread(int64_t start, Link weakest, T InputNeed::* field, T value) {
    std::vector<int64_t> pending = {start};
    while (!pending.empty() && value != T{}) {
      Leaf& leaf = leaves_[pending.back()];
      pending.pop_back();
      if (leaf.need.*field != T{}) continue;
      leaf.need.*field = value;
      for (const auto& [source, link] : leaf.sources) {
        if (link >= weakest) pending.push_back(source);
      }
    }
  }

  // With the tightest first, each leaf takes a limit once.
  void SpreadIndexLimits() {
    std::priority_queue pending(std::greater<>(), std::move(index_limits_));
    while (!pending.empty()) {
      const auto [limit, number] = pending.top();
      pending.pop();
      Leaf& leaf = leaves_[number];
      if (leaf.need.index_limit != 0) continue;
      leaf.need.index_limit = limit;
      // An offset of the whole limit is what wraps a negative index round.
      for (const auto& [source, link] : leaf.sources) {
        if (link >= Link::kRange)
          pending.emplace(leaf.offset < limit ? limit - leaf.offset : limit, source);
      }
    }
  }

  void NeedPositive(const Instruction& value) {
    Spread(LeafOf(value), Link::kSign, &InputNeed::positive, true);
  }

  void NeedIndex(const Instruction& value, int64_t limit) {
    index_limits_.emplace_back(std::max<int64_t>(limit, 1), LeafOf(value));
  }

  // The right side is taken for the weights, unless only the left is an argument.
  void NoteProduct(const Instruction& product, int64_t fan_in) {
    const int64_t lhs = LeafOf(product.operand(0));
    const int64_t rhs = LeafOf(product.operand(1));
    Spread(lhs, Link::kElements, &InputNeed::fan_in, leaves_[rhs].is_argument ? 1 : fan_in);
    Spread(rhs, Link::kElements, &InputNeed::fan_in, fan_in);
  }

  void NoteConvolution(const Instruction& convolution) {
    const ConvolutionLabels& labels = convolution.get<ConvolutionConfig>().labels;
    const Shape& kernel = convolution.operand(1).shape();
    NoteProduct(convolution, Product(Pick(kernel.dims(), labels.kernel_spatial)) *
                                 kernel.dim(labels.kernel_input_feature));
  }

  // Each start leaves room for its slice.
  void NoteStarts(const Instruction& user, int64_t first, DimSpan sizes) {
    for (int64_t d = 0; d < std::ssize(sizes); ++d) {
      NeedIndex(user.operand(first + d), user.operand(0).shape().dim(d) - sizes[d] + 1);
    }
  }

  // The sizes must not ask for more elements than there are, however small the dynamic ones are.
  void NoteSizes(const Instruction& reshape) {
    const Shape& given = reshape.operand(0).shape();
    int64_t room = 1;
    for (int64_t d = 0; d < given.rank(); ++d) room *= given.is_dynamic(d) ? 1 : given.dim(d);
    for (const bool takes_constants : {true, false}) {
      for (int64_t d = 0; d < reshape.shape().rank(); ++d) {
        const Instruction& size = reshape.operand(d + 1);
        if ((size.opcode() == kConstant) != takes_constants) continue;
        const int64_t most = std::max<int64_t>(std::min(reshape.shape().dim(d), room), 1);
        NeedIndex(size, most + 1);
        NeedPositive(size);
        room /= most;
      }
    }
  }

  void NoteIndices(const Instruction& user) {
    if (user.operand_count() < 2) return;
    const Shape& shape = user.operand(0).shape();
    if (const auto* gather = user.attributes_if<GatherDimensions>()) {
      for (int64_t d : gather->start_index_map) {
        NeedIndex(user.operand(1), shape.dim(d) - gather->slice_sizes[d] + 1);
      }
    } else if (const auto* scatter = user.attributes_if<ScatterDimensions>()) {
      for (int64_t d : scatter->scatter_dims_to_operand_dims) {
        NeedIndex(user.operand(user.operand_count() / 2), shape.dim(d));
      }
    } else if (user.opcode() == kDynamicSlice) {
      NoteStarts(user, 1, user.shape().dims());
    } else if (user.opcode() == kDynamicUpdateSlice) {
      NoteStarts(user, 2, user.operand(1).shape().dims());
    } else if (user.opcode() == kSetDimensionSize) {
      NeedIndex(user.operand(1), shape.dim(user.dimensions()[0]) + 1);
      NeedPositive(user.operand(1));
    } else if (user.opcode() == kConditional) {
      NeedIndex(user.operand(0), user.operand_count() - 1);
    } else if (user.opcode() == kCompare) {
      // A label on its way to being one-hot, or a length on its way to being a mask.
      for (int side : {0, 1}) {
        const Instruction& iota = SkipRearrangements(user.operand(side));
        if (iota.opcode() != kIota) continue;
        NeedIndex(user.operand(1 - side), iota.shape().dim(iota.dimensions()[0]));
      }
    }
  }

  void NoteRole(const Instruction& user, Role role) {
    for (const Instruction* operand : user.operands()) {
      Spread(LeafOf(*operand), Link::kElements, &InputNeed::role, role);
    }
  }

  void NoteUses(const Instruction& user) {
    const auto summed = [&](const DotDimensions& dot) {
      return Product(Pick(user.operand(1).shape().dims(), dot.rhs_contracting));
    };
    // clang-format off
    switch (user.opcode()) {
      case kSqrt: case kRsqrt: case kLog: case kLog2: case kLogPlusOne:
        return NeedPositive(user.operand(0));
      case kDynamicReshape: return NoteSizes(user);
      case kDivide: case kRemainder: return NeedPositive(user.operand(1));
      case kBatchNormInference: return NeedPositive(user.operand(4));
      case kBatchNormGrad: return NeedPositive(user.operand(3));
      case kAdd: case kSubtract: return NoteRole(user, Role::kOffset);
      case kMultiply: return NoteRole(user, Role::kGain);
      case kDot: return NoteProduct(user, summed(user.get<DotDimensions>()));
      case kRaggedDot: return NoteProduct(user, summed(user.get<RaggedDotDimensions>().dot));
      case kConvolution: return NoteConvolution(user);
      // clang-format on
      case kPower:
        return NeedPositive(user.operand(IsInteger(user.type()) ? 1 : 0));
      case kWhile:  // A count of trips.
        for (const Instruction* side : user.callee(1).root().operands()) {
          if (IsInteger(side->type())) NeedPositive(*side);
        }
        return;
      default:
        return NoteIndices(user);
    }
  }

  const Module& module_;
  std::vector<const Instruction*> instructions_;
  absl::flat_hash_map<const Instruction*, int64_t> first_leaf_;
  absl::flat_hash_map<const Instruction*, std::vector<int64_t>> element_leaves_;
  std::vector<Leaf> leaves_;
  std::vector<std::pair<int64_t, int64_t>> index_limits_;  // A limit, and its leaf.
  int64_t largest_array_ = 0;
};

}  // namespace

std::vector<InputNeed> FindInputNeeds(const Module& module) { return NeedFinder(module).Find(); }

}  // namespace tilewright
