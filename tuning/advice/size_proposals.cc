// The other batches and the padded dimensions that are worth trying.

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tuning/advice/dimension_graph.h"
#include "tuning/advice/proposal.h"

namespace tilewright {
namespace {

using absl::StrCat;

constexpr int64_t kTileSide = 32;

// A dimension of an argument, which stands for all that grow with it.
struct Axis {
  int64_t size() const { return parameter->shape().dim(dimension); }
  Resizing To(int64_t size) const {
    return {parameter->get<ParameterNumber>().number, dimension, size};
  }
  std::string Place() const { return StrCat("dimension ", dimension, " of %", parameter->name()); }

  const Instruction* parameter = nullptr;
  int64_t dimension = 0;
  int64_t arrays_led = 0;  // Those of several dimensions, of which it is the first.
  double elements = 0;     // Of the arrays in which it is likely to run along the side of a tile.
  // A reader knows it best from the largest argument that has it.
  const Instruction* largest = parameter;
  int64_t dimension_in_largest = dimension;
};

void Count(const Instruction& holder, int64_t d, Axis& axis) {
  const Shape& shape = holder.shape();
  axis.arrays_led += shape.rank() > 1 && d == 0 ? 1 : 0;
  // A short one further out, such as a count of heads, is no part of a tile.
  if (d == shape.rank() - 1 || shape.dim(d) > kTileSide)
    axis.elements += static_cast<double>(shape.element_count());
  if (holder.opcode() == Opcode::kParameter && &holder.parent() == &axis.parameter->parent() &&
      shape.dim(d) == axis.size() &&
      shape.element_count() > axis.largest->shape().element_count()) {
    axis.largest = &holder;
    axis.dimension_in_largest = d;
  }
}

// Those that may be the batch, or that end in a part of a tile.
std::vector<Axis> AxesOf(const Module& module) {
  const DimensionGraph graph(module);
  DimensionGraph::Nodes seen;
  std::vector<Axis> axes;
  for (const Instruction* parameter : module.entry().parameters()) {
    const Shape& shape = parameter->shape();
    for (int64_t d = 0; d < shape.rank() && shape.element_count() > 0; ++d) {
      const DimensionGraph::Node start = graph.NodeOf(*parameter, d);
      const bool is_ragged = shape.dim(d) > 1 && shape.dim(d) % kTileSide != 0;
      if ((d > 0 && !is_ragged) || seen.contains(start)) continue;
      Axis& axis = axes.emplace_back(Axis{parameter, d});
      const DimensionGraph::Nodes growing = graph.GrowingWith(start);
      seen.insert(growing.begin(), growing.end());
      for (const DimensionGraph::Node node : growing) {
        const Instruction& holder = graph.InstructionOf(node);
        if (holder.shape().is_array()) Count(holder, node - graph.NodeOf(holder, 0), axis);
      }
    }
  }
  return axes;
}

// Activations far outnumber weights, and have the batch first.
const Axis* BatchAmong(const std::vector<Axis>& axes) {
  const auto batch = std::ranges::max_element(
      axes, {}, [](const Axis& axis) { return axis.dimension == 0 ? axis.arrays_led : 0; });
  return batch == axes.end() || batch->dimension != 0 || batch->arrays_led == 0 ? nullptr : &*batch;
}

Proposal OtherBatch(const Axis& batch, int64_t size, int step) {
  const bool is_larger = size > batch.size();
  return {.name = StrCat("a batch of ", size),
          .change =
              StrCat("Use a batch of ", size, ", not ", batch.size(), ", in ", batch.Place(), "."),
          .price = Price::kEdit,
          .caveat = is_larger ? "This needs an edit of the model. A run does more, and the gain is "
                                "in the time for each example."
                              : "This needs an edit of the model, and a run does less.",
          .work = static_cast<double>(size) / static_cast<double>(batch.size()),
          .resizing = batch.To(size),
          .causes = {"idle cores", "launch", "waiting", "DRAM", "NoC"},
          .likely_saving = 0.3 / (step + 1),
          .saves_memory = !is_larger,
          .family = "batch",
          .step = step};
}

Proposal Padded(const Axis& axis, int64_t size) {
  return {.name = StrCat("padding ", axis.size(), " to ", size),
          .change = StrCat("Pad ", axis.Place(), " from ", axis.size(), " to ", size,
                           ", with all that follows from it."),
          .price = Price::kEdit,
          .caveat =
              "This needs an edit of the model, which must keep the padding out of its "
              "results.",
          .resizing = axis.To(size),
          .causes = {"transfers", "scalar code"},
          .likely_saving = 0.2};
}

int64_t WholeTiles(int64_t size) { return (size + kTileSide - 1) / kTileSide * kTileSide; }

std::vector<int64_t> BatchesToTry(int64_t size, bool must_shrink) {
  std::vector<int64_t> sizes;
  if (must_shrink) {
    for (int64_t smaller = size / 2; smaller > 0; smaller /= 2) sizes.push_back(smaller);
    return sizes;
  }
  sizes = {2 * size, 4 * size};
  // A batch that fills tiles may gain more than its size suggests.
  if (WholeTiles(size) < 4 * size && WholeTiles(size) % size != 0)
    sizes.push_back(WholeTiles(size));
  std::ranges::sort(sizes);
  return sizes;
}

}  // namespace

std::vector<Proposal> SizeProposals(const Situation& situation) {
  constexpr size_t kMostPadded = 3;
  constexpr int kMostAxesTried = 12;
  const std::vector<Axis> axes = AxesOf(situation.module);
  std::vector<Proposal> proposals;
  const auto add_if_allowed = [&](Proposal proposal) {
    if (Resized(situation.module, *proposal.resizing).ok())
      proposals.push_back(std::move(proposal));
  };

  const Axis* batch = BatchAmong(axes);
  std::vector<const Axis*> ragged;
  for (const Axis& axis : axes) {
    if (&axis != batch && axis.size() > 1 && axis.size() % kTileSide != 0 && axis.elements > 0)
      ragged.push_back(&axis);
  }
  std::ranges::stable_sort(ragged, std::greater(), &Axis::elements);
  for (const Axis* axis : ragged | std::views::take(kMostAxesTried)) {
    if (proposals.size() == kMostPadded) break;
    add_if_allowed(Padded({axis->largest, axis->dimension_in_largest}, WholeTiles(axis->size())));
  }
  if (batch == nullptr) return proposals;
  for (int step = 0;
       const int64_t size : BatchesToTry(batch->size(), situation.report.has_failure()))
    add_if_allowed(OtherBatch(*batch, size, step++));
  return proposals;
}

}  // namespace tilewright
