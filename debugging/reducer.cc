#include "debugging/reducer.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "debugging/edits.h"
#include "flags/option_table.h"
#include "hlo/evaluator/checking/seeded_inputs.h"
#include "hlo/verifier.h"

namespace tilewright {
namespace {

// Bypassing tries this many operands, and opening this many branches.
constexpr int64_t kMostChoices = 3;

// Not those of reducers and comparators, which an edit could leave without a defined result.
std::vector<Instruction*> AllInstructions(const Module& module) {
  std::vector<Instruction*> all;
  for (const Computation* computation : module.PostOrder()) {
    const auto is_scalar = [](const Instruction* i) { return i->shape().is_scalar(); };
    if (computation == &module.entry() ||
        !std::ranges::all_of(computation->parameters(), is_scalar))
      std::ranges::copy(computation->PostOrder(), std::back_inserter(all));
  }
  return all;
}

class Reducer {
 public:
  Reducer(TestCase test, absl::FunctionRef<bool(const TestCase&)> fails)
      : best_(std::move(test)),
        fails_(fails),
        has_values_(best_.arguments.size() == best_.module->entry().parameters().size()) {}

  TestCase Run() && {
    Try([](TestCase&) { return true; });
    for (int64_t before = -1; before != successes_;) {
      before = successes_;
      CutOperations();
      for (int64_t i = best_.module->entry().root().operand_count(); i-- > 0;)
        Try([&](TestCase& test) { return edits::DropResult(test, i); });
      EditEach(edits::Open);
      EditEach(edits::Bypass);
      EditEach([](Instruction& instruction, int64_t choice) {
        return choice == 0 && &instruction.parent() != &instruction.parent().parent().entry() &&
               edits::ReplaceByOnes(instruction);
      });
      Try(edits::DropLayouts);
      ResetOptions();
      ShrinkSizes();
    }
    if (has_values_) Try(UseSeededInputs);
    return std::move(best_);
  }

 private:
  bool Try(absl::FunctionRef<bool(TestCase&)> edit) {
    TestCase candidate = best_.Clone();
    if (!edit(candidate)) return false;
    edits::Tidy(candidate);
    if (!Verify(*candidate.module).ok() || !fails_(candidate)) return false;
    best_ = std::move(candidate);
    ++successes_;
    return true;
  }

  // Delta debugging: halves, then quarters, and so on. The last go first, since an error is
  // clearest where it arises.
  void CutOperations() {
    const auto count = [&] { return std::ssize(edits::Operations(*best_.module)); };
    for (int64_t length = (count() + 1) / 2; length > 0; length /= 2) {
      for (int64_t end = count(); end > 0; end = std::min(end - length, count())) {
        const int64_t first = std::max<int64_t>(0, end - length);
        Try([&](TestCase& test) {
          const std::vector<Instruction*> all = edits::Operations(*test.module);
          return edits::CutOut(test, absl::MakeSpan(all).subspan(first, end - first), has_values_);
        });
      }
    }
  }

  void EditEach(bool (*edit)(Instruction&, int64_t choice)) {
    const auto count = [&] { return std::ssize(AllInstructions(*best_.module)); };
    for (int64_t i = count(); i-- > 0;) {
      for (int64_t choice = 0; choice < kMostChoices && i < count(); ++choice) {
        Try([&](TestCase& test) { return edit(*AllInstructions(*test.module)[i], choice); });
      }
    }
  }

  void ResetOptions() {
    for (const OptionInfo* option : ChangedOptions(best_.options)) {
      Try([&](TestCase& test) {
        return option->parse(option->print(Options()), test.options).ok() &&
               test.options != best_.options;
      });
    }
  }

  void ShrinkSizes() {
    std::set<int64_t, std::greater<>> sizes;
    for (const Instruction* instruction : AllInstructions(*best_.module))
      sizes.insert(instruction->shape().dims().begin(), instruction->shape().dims().end());
    for (const int64_t from : sizes) {
      // A fault often needs a second tile, or one that is not full.
      for (const int64_t to : std::set<int64_t>{1, 2, 3, 32, 33, from / 2}) {
        const auto shrinks = [&](bool multiples) {
          return Try([&](TestCase& test) { return edits::Shrink(test, from, to, multiples); });
        };
        if (to > 0 && to < from && (shrinks(false) || shrinks(true))) break;
      }
    }
  }

  static bool UseSeededInputs(TestCase& test) {
    absl::StatusOr<std::vector<Literal>> seeded = MakeSeededInputs(*test.module);
    if (!seeded.ok()) return false;
    test.arguments = *std::move(seeded);
    return true;
  }

  TestCase best_;
  absl::FunctionRef<bool(const TestCase&)> fails_;
  bool has_values_;
  int64_t successes_ = 0;
};

}  // namespace

TestCase Reduce(TestCase test, Failure& failure, Trial trial) {
  const auto fails = [&](const TestCase& candidate) {
    std::optional<Failure> found = trial(candidate);
    if (!found) return false;
    const bool is_clearer =
        failure.kind == Failure::kSlightMismatch && found->kind == Failure::kMismatch;
    if (found->kind != failure.kind && !is_clearer) return false;
    failure = *std::move(found);
    return true;
  };
  return Reducer(std::move(test), fails).Run();
}

}  // namespace tilewright
