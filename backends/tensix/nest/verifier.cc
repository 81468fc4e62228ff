#include "backends/tensix/nest/verifier.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace tilewright::tensix {
namespace {

using Phase = Stage::Phase;
using Source = Value::Source;

bool Lists(absl::Span<const int> order, VarSet loops) {
  return std::ranges::is_permutation(order, Members(loops));
}

class Verifier {
 public:
  explicit Verifier(const Nest& nest)
      : nest_(nest), is_made_(nest.values.size()), stages_of_store_(nest.graph.stores.size()) {}

  absl::Status Run() && {
    for (int i = 0; i < std::ssize(nest_.values); ++i) CheckValue(i);
    for (const Stage& stage : nest_.stages) {
      CheckLoops(stage);
      CheckReads(stage);
      CheckWork(stage);
      CheckResults(stage);
      ++stage_;
    }
    if (std::ranges::count(stages_of_store_, 1) != std::ssize(stages_of_store_))
      Fail("a store does not have exactly one stage");
    return status_;
  }

 private:
  void Fail(absl::string_view breach) {
    status_.Update(absl::InternalError(absl::StrCat("the loop nest is malformed: ", breach)));
  }
  void Require(bool holds, absl::string_view breach, int value = -1) {
    if (holds) return;
    Fail(absl::StrCat("stage ", stage_, " ", breach, value < 0 ? "" : ValueName(nest_, value)));
  }

  void CheckValue(int number) {
    const Value& value = nest_.values[number];
    is_made_[number] = value.source == Source::kInput;
    if (!Lists(value.order, value.loops))
      Fail(absl::StrCat("the order of ", ValueName(nest_, number), " is not that of its loops"));
    if ((Only(value.row) | Only(value.column)) != (value.loops & nest_.graph.tiled()))
      Fail(absl::StrCat("the tiles of ", ValueName(nest_, number), " miss its tiled loops"));
  }

  void CheckLoops(const Stage& stage) {
    const absl::Span<const int> order = stage.order;
    const size_t parallel = std::min<size_t>(std::popcount(stage.parallel), order.size());
    Require(Lists(order.first(parallel), stage.parallel) &&
                Lists(order.subspan(parallel), stage.reduced),
            "has an order that is not that of its loops");
    Require((stage.reduced & (stage.parallel | nest_.shared)) == 0, "reduces a parallel loop");
    Require(stage.map() == nullptr || stage.reduced == 0, "is a map, and reduces");
    Require(!Has(stage.loops(), nest_.graph.carried.variable) || stage.phase == Phase::kInside,
            "has the carried loop outside it");
  }

  void CheckReads(const Stage& stage) {
    for (const int read : stage.reads) {
      Require(is_made_[read], "comes before the stage that makes ", read);
      Require(Includes(stage.loops(), nest_.values[read].loops), "lacks a loop of ", read);
    }
  }

  void CheckBody(const Stage& stage, const Body& body) {
    using Kind = Body::Operation::Kind;
    const auto check_copy = [&](const Body::Copy& copy) {
      Require(std::ranges::count(stage.reads, copy.value) > 0, "does not list its read of ",
              copy.value);
    };
    const auto check_slot = [&](int slot) {
      Require(slot >= 0 && slot < nest_.dst_slots(), "uses a slot that DST lacks");
    };
    for (const Body::Operation& operation : body.operations) {
      check_slot(operation.slot);
      if (operation.kind != Kind::kRoutine) check_copy(operation.copy);
      if (operation.kind == Kind::kOnMatrixUnit) check_copy(operation.second);
    }
    std::ranges::for_each(body.result_slots, check_slot);
  }

  void CheckCode(const Stage& stage, const TileCode& code) {
    CheckBody(stage, code.interior);
    if (code.at_edge) CheckBody(stage, *code.at_edge);
    if (code.pair) CheckBody(stage, *code.pair);
    Require(!code.pair || Has(stage.loops(), code.paired_along),
            "pairs along a loop that it lacks");
  }

  void CheckWork(const Stage& stage) {
    if (const TileCode* code = stage.tile_code()) CheckCode(stage, *code);
    if (const ReductionWork* reduction = stage.reduction()) CheckBody(stage, reduction->initial);
    const ContractionWork* contraction = stage.contraction();
    if (contraction == nullptr) return;
    for (const auto& [value, code] : contraction->prologues) {
      CheckCode(stage, code);
      is_made_[value] = true;
    }
    for (const ContractionWork::Product& product : contraction->products) {
      for (const int factor : {product.a, product.b})
        Require(is_made_[factor], "comes before the stage that makes ", factor);
    }
  }

  void CheckResults(const Stage& stage) {
    if (const Output* output = stage.output()) ++stages_of_store_[output->store];
    Require(stage.results.empty() == (stage.output() != nullptr), "needs results or a store");
    const bool carries = stage.phase == Phase::kInitialize || stage.phase == Phase::kUpdate;
    for (const int result : stage.results) {
      const Value& value = nest_.values[result];
      Require(value.loops == stage.parallel, "has other loops than ", result);
      Require(value.source == (carries ? Source::kCarry : Source::kStage), "cannot make ", result);
      Require(is_made_[result] == (stage.phase == Phase::kUpdate), "is not the one to make ",
              result);
      is_made_[result] = true;
    }
  }

  const Nest& nest_;
  std::vector<bool> is_made_;  // By value.
  std::vector<int> stages_of_store_;
  int stage_ = 0;
  absl::Status status_;
};

}  // namespace

absl::Status Verify(const Nest& nest) { return Verifier(nest).Run(); }

}  // namespace tilewright::tensix
