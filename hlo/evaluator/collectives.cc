#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "hlo/evaluator/machine.h"
#include "hlo/evaluator/operations.h"
#include "hlo/evaluator/scalar_function.h"
#include "hlo/shape_inference.h"
#include "hlo/spmd/peer.h"
#include "hlo/spmd/shards.h"
#include "xla/literal_ops.h"
#include "xla/status.h"

// The verifier believes the sizes that depend on the number of devices, so they are checked here.

namespace tilewright::evaluator {
namespace {

using enum Opcode;
using Leaves = std::vector<Literal>;

// What one device learns in a collective.
struct Exchange {
  int64_t size() const { return std::ssize(offers); }
  const Leaves& own() const { return offers[position]; }
  Leaves Column(size_t leaf) const {
    Leaves column;
    for (const Leaves& offer : offers) column.push_back(offer[leaf]);
    return column;
  }

  std::vector<Leaves> offers;  // The operands' leaves, by member.
  int64_t position = 0;
  bool is_member = true;  // If not, it is alone.
};

absl::Status Misfit(const Invocation& call, int64_t members) {
  return call.Invalid(absl::StrCat("its shapes do not suit a group of ", members),
                      "correct them, or give replica_count or num_partitions in the header");
}

absl::StatusOr<Exchange> Meet(const Invocation& call, absl::Span<const Dims> groups) {
  Peer* peer = call.machine.options().peer;
  Exchange exchange = {{Literal::Tuple({call.operands.begin(), call.operands.end()}).Leaves()}};
  if (peer == nullptr) return exchange;
  for (const Dims& group : groups) {
    const auto* const place = std::ranges::find(group, peer->device());
    if (place == group.end()) continue;
    ASSIGN_OR_RETURN(exchange.offers, peer->Meet(call.instruction, group, exchange.offers[0]));
    exchange.position = place - group.begin();
    const auto is_alike = [&](const Leaves& offer) {
      return std::ranges::equal(offer, exchange.own(), Compatible, &Literal::shape,
                                &Literal::shape);
    };
    if (absl::c_all_of(exchange.offers, is_alike)) return exchange;
    return call.Invalid("the devices' operands differ in size", "give them one dynamic size");
  }
  exchange.is_member = false;
  return exchange;
}

// In the members' order, so that all of them get the same bits.
Result Combined(const Invocation& call, const Leaves& terms) {
  if (terms.size() == 1) return terms[0];
  const Computation& reducer = call.instruction.callee();
  const ElementType type = reducer.root().type();
  if (!terms[0].shape().is_array()) return Misfit(call, std::ssize(terms));
  Literal total = Convert(terms[0], type, call.threads).Unshared();
  ScalarFunction function(reducer, call.machine);
  const int64_t elements = total.shape().element_count();
  for (size_t i = 1; i < terms.size(); ++i) {
    const Literal term = Convert(terms[i], type, call.threads);
    for (int64_t position = 0; position < elements; position += kLanes) {
      const int64_t count = std::min(kLanes, elements - position);
      function.SetArgument(0, total, position, 1, count);
      function.SetArgument(1, term, position, 1, count);
      function.Run(count);
      function.GetResult(0, total, position, 1, count);
    }
  }
  RETURN_IF_ERROR(function.status());
  return Convert(total, terms[0].shape().type(), call.threads);
}

// Each member's block for this device. A scalar only keeps collectives in order, and is not cut.
absl::StatusOr<Leaves> OwnBlocks(const Invocation& call, const Exchange& exchange, size_t leaf) {
  Leaves blocks = exchange.Column(leaf);
  Dims sizes = blocks[0].shape().dims();
  if (sizes.empty() || exchange.size() == 1) return blocks;
  const int64_t along = call.instruction.get<CollectiveConfig>().dimensions[0];
  if (along >= std::ssize(sizes) || sizes[along] % exchange.size() != 0)
    return Misfit(call, exchange.size());
  sizes[along] /= exchange.size();
  Dims starts(sizes.size(), 0);
  starts[along] = exchange.position * sizes[along];
  for (Literal& block : blocks) block = Slice(block, starts, sizes, call.threads);
  return blocks;
}

Literal Joined(const Invocation& call, const Leaves& blocks) {
  if (blocks.size() == 1 || blocks[0].shape().rank() == 0) return blocks[0];
  return Concatenate(blocks, call.instruction.get<CollectiveConfig>().dimensions[0], call.threads);
}

Result AllToAll(const Invocation& call, const Exchange& exchange, size_t leaf) {
  if (exchange.size() == 1) return exchange.own()[leaf];
  if (call.instruction.get<CollectiveConfig>().dimensions.empty()) {
    if (std::ssize(exchange.own()) != exchange.size()) return Misfit(call, exchange.size());
    return exchange.offers[leaf][exchange.position];
  }
  ASSIGN_OR_RETURN(const Leaves blocks, OwnBlocks(call, exchange, leaf));
  return Joined(call, blocks);
}

Result ResultLeaf(const Invocation& call, const Exchange& exchange, size_t leaf) {
  switch (call.instruction.opcode()) {
    case kAllGather:
    case kAllGatherStart:
      return Joined(call, exchange.Column(leaf));
    case kReduceScatter: {
      ASSIGN_OR_RETURN(const Leaves blocks, OwnBlocks(call, exchange, leaf));
      return Combined(call, blocks);
    }
    case kAllToAll:
      return AllToAll(call, exchange, leaf);
    case kCollectiveBroadcast:
      return exchange.is_member ? exchange.offers[0][leaf] : Literal(exchange.own()[leaf].shape());
    case kCollectivePermute:
    case kCollectivePermuteStart:
      for (const Dims& pair : call.instruction.get<CollectiveConfig>().source_target_pairs) {
        if (pair[1] == exchange.position) return exchange.offers[pair[0]][leaf];
      }
      return Literal(exchange.own()[leaf].shape());
    default:
      return Combined(call, exchange.Column(leaf));
  }
}

Result Finish(const Invocation& call, const Exchange& exchange, const Shape& shape) {
  const auto& config = call.instruction.get<CollectiveConfig>();
  const std::vector<const Shape*> shapes = shape.Leaves();
  if (shapes.size() + (config.has_dynamic_root ? 1 : 0) != exchange.own().size())
    return Misfit(call, exchange.size());
  Leaves leaves;
  for (const Shape* declared : shapes) {
    ASSIGN_OR_RETURN(Literal leaf, ResultLeaf(call, exchange, leaves.size()));
    if (!IsInstanceOf(leaf.shape(), *declared)) return Misfit(call, exchange.size());
    leaves.push_back(std::move(leaf));
  }
  return Literal::FromLeaves(shape, leaves);
}

// The value is (operands, result, context...).
Result Start(const Invocation& call, const Exchange& exchange) {
  const std::vector<Shape>& shapes = call.instruction.shape().elements();
  const auto is_like = [](const Shape* leaf, const Literal& operand) {
    return IsInstanceOf(operand.shape(), *leaf);
  };
  if (!absl::c_equal(shapes[0].Leaves(), exchange.own(), is_like)) {
    return call.Invalid("its shape does not suit its operands",
                        "write it as (operands, result, context...)");
  }
  ASSIGN_OR_RETURN(Literal result, Finish(call, exchange, shapes[1]));
  Leaves parts = {Literal::FromLeaves(shapes[0], exchange.own()), std::move(result)};
  while (parts.size() < shapes.size()) parts.emplace_back(shapes[parts.size()]);
  return Literal::Tuple(std::move(parts));
}

// The operands are the input, the output, input offsets, send sizes and output offsets. Each member
// lists its transfers by receiver.
Result RaggedAllToAll(const Invocation& call, const Exchange& exchange) {
  Literal output = Literal(call.operands[1]).Unshared();
  const Dims strides = RowMajorStrides(output.shape().dims());
  const int64_t transfers = call.operand_shape(2).element_count();
  if (transfers % exchange.size() != 0) return Misfit(call, exchange.size());
  const int64_t each = transfers / exchange.size();
  for (const Leaves& sender : exchange.offers) {
    const Literal& input = sender[0];
    for (int64_t i = exchange.position * each; i < (exchange.position + 1) * each; ++i) {
      Dims sizes = input.shape().dims();
      const int64_t from = IndexValue(sender[2], i);
      const int64_t rows = sizes[0] = IndexValue(sender[3], i);
      const int64_t to = IndexValue(sender[4], i);
      if (std::min({from, rows, to}) < 0 || rows > input.shape().dim(0) - from ||
          rows > output.shape().dim(0) - to) {
        return call.Invalid(absl::StrCat("transfer ", i, " reaches outside its arrays"),
                            "keep each offset plus its size within the first dimension");
      }
      Overwrite(output, strides, to * strides[0],
                Restride(input, sizes, strides, from * strides[0], call.threads), call.threads);
    }
  }
  return output;
}

absl::Status RefuseAlone(const Invocation& call) {
  return call.Unsupported("it involves more than one device, and cannot run by itself",
                          "run the whole module");
}

}  // namespace

Result EvaluateCollective(const Invocation& call) {
  const Instruction& instruction = call.instruction;
  const Peer* peer = call.machine.options().peer;
  if (peer == nullptr && InvolvesPeers(instruction)) return RefuseAlone(call);
  const DeviceGrid grid = peer != nullptr ? peer->grid() : DeviceGrid();
  if (IsDeviceId(instruction.opcode())) {
    const int64_t device = peer != nullptr ? peer->device() : 0;
    return Literal::FromInteger(instruction.type(), instruction.opcode() == kReplicaId
                                                        ? grid.ReplicaOf(device)
                                                        : grid.PartitionOf(device));
  }
  ASSIGN_OR_RETURN(const std::vector<Dims> groups, GroupsOf(instruction, grid));
  ASSIGN_OR_RETURN(const Exchange exchange, Meet(call, groups));
  const auto& config = instruction.get<CollectiveConfig>();
  if (!config.slice_sizes.empty() ||
      (exchange.size() > 1 &&
       (config.has_dynamic_root || instruction.opcode() == kCollectiveReduce))) {
    return call.Unsupported(
        absl::StrCat("this form of ", Name(instruction.opcode()), " cannot run"),
        "use an all-reduce, or a plain collective-permute");
  }
  switch (instruction.opcode()) {
    case kAllGatherStart:
    case kCollectivePermuteStart:
      return Start(call, exchange);
    case kRaggedAllToAll:
      return RaggedAllToAll(call, exchange);
    default:
      return Finish(call, exchange, instruction.shape());
  }
}

// Every device computes the whole values around a manual region.
Result EvaluateManualBorder(const Invocation& call) {
  const Instruction& border = call.instruction;
  if (SameBounds(border.shape(), border.operand(0).shape())) return call.operands[0];
  const Peer* peer = call.machine.options().peer;
  if (peer == nullptr) return RefuseAlone(call);
  const DeviceGrid grid = peer->grid();
  ASSIGN_OR_RETURN(const ShardMap map, ShardMap::OfBorder(border, grid.partitions));
  if (IsCallOf(kToShardCall, border))
    return map.Cut(call.operands[0], grid.PartitionOf(peer->device()), call.threads);
  const int64_t own = grid.PartitionOf(peer->device());
  Dims replica = Sequence(grid.partitions);
  for (int64_t& member : replica) member += peer->device() - own;
  ASSIGN_OR_RETURN(const Exchange exchange, Meet(call, {replica}));
  return map.Join(exchange.Column(0), call.threads, own);
}

}  // namespace tilewright::evaluator
