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
  bool is_ragged() const { return size() > 1 && size() % kTileSide != 0; }
  Resizing To(int64_t size) const {
    return {parameter->get<ParameterNumber>().number, dimension, size};
  }
  std::string Place() const { return StrCat("dimension ", dimension, " of %", parameter->name()); }

  const Instruction* parameter = nullptr;
  int64_t dimension = 0;
  int64_t arrays_led = 0;  // Those of several dimensions, of which it is the first.
  double elements = 0;     // Of the arrays in which it is likely to run along the side of a tile.
};

// Those that are the most steps from a result go first. So an axis is named after the model's
// input, and not after a weight that happens to share it.
std::vector<Instruction*> InputsFirst(const Computation& entry) {
  std::vector<int64_t> steps(entry.id_bound());
  const std::vector<Instruction*> order = entry.PostOrder();
  for (const Instruction* instruction : std::views::reverse(order)) {
    for (const Instruction* user : instruction->users())
      steps[instruction->id()] = std::max(steps[instruction->id()], steps[user->id()] + 1);
  }
  std::vector<Instruction*> parameters = entry.parameters();
  std::ranges::stable_sort(parameters, std::greater(), [&](const Instruction* parameter) {
    return std::pair(steps[parameter->id()], parameter->shape().byte_size());
  });
  return parameters;
}

// Counts an array that has the axis as its dimension `d`.
void Count(const Shape& array, int64_t d, Axis& axis) {
  axis.arrays_led += array.rank() > 1 && d == 0 ? 1 : 0;
  // A short one further out, such as a count of heads, is no part of a tile.
  if (d == array.rank() - 1 || array.dim(d) > kTileSide)
    axis.elements += static_cast<double>(array.element_count());
}

// Those that may be the batch, or that end in a part of a tile.
std::vector<Axis> AxesOf(const Module& module) {
  const DimensionGraph graph(module);
  DimensionGraph::Nodes seen;
  std::vector<Axis> axes;
  for (const Instruction* parameter : InputsFirst(module.entry())) {
    const Shape& shape = parameter->shape();
    for (int64_t d = 0; d < shape.rank() && shape.element_count() > 0; ++d) {
      Axis axis = {parameter, d};
      const DimensionGraph::Node start = graph.NodeOf(*parameter, d);
      if ((d > 0 && !axis.is_ragged()) || seen.contains(start)) continue;
      for (const DimensionGraph::Node node : graph.GrowingWith(start)) {
        seen.insert(node);
        const Instruction& holder = graph.InstructionOf(node);
        if (holder.shape().is_array()) Count(holder.shape(), node - graph.NodeOf(holder, 0), axis);
      }
      axes.push_back(axis);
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
          .likely_saving = 0.2 / (1 + 3 * step),
          .saves_memory = !is_larger,
          .family = "batch",
          .step = step};
}

Proposal Padded(const Axis& axis, int64_t size) {
  return {.name = StrCat("padding %", axis.parameter->name(), " to ", size),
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
    if (&axis != batch && axis.is_ragged() && axis.elements > 0) ragged.push_back(&axis);
  }
  std::ranges::stable_sort(ragged, std::greater(), &Axis::elements);
  for (const Axis* axis : ragged | std::views::take(kMostAxesTried)) {
    if (proposals.size() == kMostPadded) break;
    add_if_allowed(Padded(*axis, WholeTiles(axis->size())));
  }
  if (batch == nullptr) return proposals;
  for (int step = 0;
       const int64_t size : BatchesToTry(batch->size(), situation.report.has_failure()))
    add_if_allowed(OtherBatch(*batch, size, step++));
  return proposals;
}

}  // namespace tilewright
