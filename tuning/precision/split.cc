#include "tuning/precision/split.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "xla/literal_ops.h"
#include "xla/status.h"

namespace tilewright::tuning {
namespace {

absl::Status Refuse(absl::string_view place, absl::string_view cause, absl::string_view remedy) {
  return Error(absl::StatusCode::kInvalidArgument, place, cause, remedy);
}

Literal PartOf(const Literal& array, Portion::Batch batch) {
  if (batch == Portion::Batch::kWhole) return array;
  Dims starts(array.shape().rank(), 0);
  Dims sizes(array.shape().dims().begin(), array.shape().dims().end());
  const int64_t middle = sizes[0] - sizes[0] / 2;
  if (batch == Portion::Batch::kSecondHalf) starts[0] = middle;
  sizes[0] = batch == Portion::Batch::kSecondHalf ? sizes[0] - middle : middle;
  return Slice(array, starts, sizes, /*threads=*/1);
}

bool IsMeasurable(Measure measure, absl::Span<const Literal> references, int64_t leaf) {
  const Shape shape = references[0].Leaves()[leaf].shape();
  return shape.is_array() && !IsComplex(shape.type()) &&
         CanMeasure(measure, Portion{.sets = {}, .leaves = {leaf}}.Gather(references)[0]);
}

std::vector<int64_t> UsualLeaves(Measure measure, absl::Span<const Literal> references) {
  const std::vector<Literal> all = references[0].Leaves();
  std::vector<int64_t> floats;
  std::vector<int64_t> integers;
  for (int64_t leaf = 0; leaf < std::ssize(all); ++leaf) {
    if (IsMeasurable(measure, references, leaf))
      (IsFloat(all[leaf].shape().type()) ? floats : integers).push_back(leaf);
  }
  return floats.empty() ? integers : floats;
}

absl::Status CheckLeaf(Measure measure, absl::Span<const Literal> references, int64_t leaf) {
  const std::vector<Literal> all = references[0].Leaves();
  const std::string place = absl::StrCat("out", leaf);
  if (leaf < 0 || leaf >= std::ssize(all)) {
    return Refuse(place, "there is no such result",
                  absl::StrCat("give --results numbers from 0 to ", std::ssize(all) - 1));
  }
  if (!IsMeasurable(measure, references, leaf)) {
    return Refuse(place, absl::StrCat("its ", Name(measure), " is not defined on these inputs"),
                  "leave it out of --results, or use another kind of budget");
  }
  // An argmax needs its whole row.
  const Shape& shape = all[leaf].shape();
  const int64_t least_rank = measure == Measure::kAgreement && IsFloat(shape.type()) ? 2 : 1;
  if (references.size() == 1 && (shape.rank() < least_rank || shape.dim(0) < 2)) {
    return Refuse(place,
                  absl::StrCat(shape.ToString(), " has no batch of which to hold out a part"),
                  "give two or more sets of inputs, as in --inputs=a.npz,b.npz");
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Samples> Portion::Gather(absl::Span<const Literal> results) const {
  std::vector<Samples> gathered(leaves.size());
  for (const Literal& result : results) {
    const std::vector<Literal> all = result.Leaves();
    for (size_t i = 0; i < leaves.size(); ++i) gathered[i].Append(PartOf(all[leaves[i]], batch));
  }
  return gathered;
}

std::string Portion::ToString() const {
  if (batch == Batch::kWhole)
    return absl::StrCat(sets.size(), sets.size() == 1 ? " set" : " sets", " of inputs");
  return absl::StrCat("the ", batch == Batch::kFirstHalf ? "first" : "second",
                      " half of the batch");
}

absl::StatusOr<Split> SplitInputs(Measure measure, absl::Span<const Literal> references,
                                  std::vector<int64_t> leaves) {
  if (leaves.empty()) leaves = UsualLeaves(measure, references);
  if (leaves.empty()) {
    return Refuse("the results",
                  absl::StrCat("the ", Name(measure), " of none is defined on these inputs"),
                  "give inputs whose results are finite and vary, or use another kind of budget");
  }
  for (const int64_t leaf : leaves) RETURN_IF_ERROR(CheckLeaf(measure, references, leaf));
  using enum Portion::Batch;
  const int count = static_cast<int>(references.size());
  if (count == 1) return Split{{{0}, kFirstHalf, leaves}, {{0}, kSecondHalf, leaves}};
  Split split = {{{}, kWhole, leaves}, {{}, kWhole, leaves}};
  for (int set = 0; set < count; ++set)
    (set < count - count / 2 ? split.searched : split.held_out).sets.push_back(set);
  return split;
}

}  // namespace tilewright::tuning
