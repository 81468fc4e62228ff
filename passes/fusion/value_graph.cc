#include "passes/fusion/value_graph.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "hlo/builder.h"
#include "hlo/index/index_map.h"
#include "hlo/products.h"
#include "passes/fusion/recomputation.h"
#include "xla/parallel.h"

namespace tilewright::fusion {
namespace {

// A longer formula is worth computing once, and a bound keeps the copying linear.
constexpr int32_t kLongestView = 12;
// A mask of indices is nearly free in most tiles, and lets attention skip others.
constexpr int32_t kLongestMask = 32;

bool IsScalarConstant(const Instruction& instruction) {
  const auto* constant = instruction.attributes_if<ConstantValue>();
  return constant != nullptr && !constant->elided && instruction.shape().is_array() &&
         instruction.shape().element_count() == 1;
}

bool KeepsEachElementOnce(const Instruction& view) {
  return view.opcode() != Opcode::kSlice &&
         view.shape().element_count() == view.operand(0).shape().Leaves()[0]->element_count();
}

bool IsNarrowProduct(const Instruction& instruction) {
  return IsProduct(instruction) && instruction.operand(0).type() == ElementType::kBf16 &&
         !SlicingRoleOf(instruction);
}

bool OnlyAddsOrMultiplies(const Instruction& instruction) {
  using enum Opcode;
  constexpr Opcode kOpcodes[] = {kAdd, kConvert, kMultiply, kSubtract};
  return IsFloat(instruction.type()) && (IsIndexMap(instruction.opcode()) ||
                                         std::ranges::count(kOpcodes, instruction.opcode()) > 0);
}

// The kernel would then need a copy of the whole array, which its estimate knows nothing of.
bool ReadsWhatItUpdates(const Instruction& update, const Members& body) {
  if (update.opcode() != Opcode::kDynamicUpdateSlice && update.opcode() != Opcode::kScatter)
    return false;
  return std::ranges::any_of(update.operand(0).users(), [&](const Instruction* user) {
    return user != &update && std::ranges::count(body, user) > 0;
  });
}

size_t HashOf(const Shape& shape) {
  size_t hash =
      absl::HashOf(shape.type(), shape.dims(), shape.layout().minor_to_major, shape.layout().tiles);
  for (int64_t d = 0; d < shape.rank(); ++d) hash += shape.is_dynamic(d) ? d + 1 : 0;
  for (const Shape& element : shape.elements()) hash = absl::HashOf(hash, HashOf(element));
  return hash;
}

}  // namespace

ValueGraph::ValueGraph(Computation& computation, const Target& target, const Rewriter& rewriter)
    : target_(target),
      interruption_(rewriter.interruption()),
      order_(computation.PostOrder()),
      positions_(computation.id_bound()),
      kinds_(computation.id_bound()),
      view_sizes_(computation.id_bound()),
      is_recomputed_(FindValuesToRecompute(order_)),
      of_products_(computation.id_bound()) {
  for (int32_t position = 0; const Instruction* instruction : order_) {
    positions_[instruction->id()] = position++;
    kinds_[instruction->id()] = Classify(*instruction, rewriter.options());
    of_products_[instruction->id()] =
        IsRunnable(*instruction) &&
        (IsNarrowProduct(*instruction) ||
         (OnlyAddsOrMultiplies(*instruction) &&
          std::ranges::any_of(instruction->operands(),
                              [&](const Instruction* x) { return of_products_[x->id()]; })));
  }
}

// Whether it tests each element's place against one scalar.
bool ValueGraph::IsGuard(const Instruction& test) const {
  return test.opcode() == Opcode::kCompare && test.operand(0).type() == ElementType::kS32 &&
         test.get<Comparison>().direction == Comparison::Direction::kLt &&
         test.operand(0).opcode() == Opcode::kShiftRightLogical &&
         kinds_[test.operand(0).id()] == Kind::kDatalessView &&
         test.operand(1).opcode() == Opcode::kBroadcast &&
         test.operand(1).operand(0).shape().rank() == 0;
}

ValueGraph::Kind ValueGraph::Classify(const Instruction& instruction, const Options& options) {
  const Opcode opcode = instruction.opcode();
  if (IsScalarConstant(instruction))
    return target_.Holds(instruction.type()) ? Kind::kDatalessView : Kind::kOther;
  if (IsStructural(instruction) || opcode == Opcode::kFusion ||
      !target_.Objection(instruction).empty())
    return Kind::kOther;
  if (instruction.shape().is_tuple() ||
      (opcode == Opcode::kTranspose && !options.gpu_transpose_to_bitcast))
    return Kind::kSolitary;

  int32_t& size = view_sizes_[instruction.id()] = 1;
  bool is_dataless = true;
  for (const Instruction* operand : instruction.operands()) {
    size += IsView(*operand) ? view_sizes_[operand->id()] : 0;
    is_dataless &= kinds_[operand->id()] == Kind::kDatalessView;
  }
  const bool is_map = IsIndexMap(opcode) && opcode != Opcode::kCopy;
  const bool is_cheap =
      is_map || opcode == Opcode::kIota || (Has(opcode, kElementwise) && !Has(opcode, kExpensive));
  // A reader applies such a guard as it fetches, so it is only addressing.
  if (IsGuard(instruction) || (opcode == Opcode::kSelect && IsGuard(instruction.operand(0)) &&
                               kinds_[instruction.operand(1).id()] == Kind::kDatalessView)) {
    size = 1;
    return Kind::kView;
  }
  if (is_recomputed_[instruction.id()] && !is_dataless) return Kind::kView;
  const bool is_mask = is_dataless && instruction.type() == ElementType::kPred;
  if (size > (is_mask ? kLongestMask : kLongestView)) return Kind::kComputed;
  if (is_dataless && is_cheap) return Kind::kDatalessView;
  const bool widens = opcode == Opcode::kConvert && IsFloat(instruction.type()) &&
                      IsFloat(instruction.operand(0).type()) &&
                      HoldsEveryValue(instruction.type(), instruction.operand(0).type());
  const bool is_sliced = SlicingRoleOf(instruction) == SlicingRole::kSum;
  return is_map || widens || is_sliced ? Kind::kView : Kind::kComputed;
}

bool ValueGraph::NeedsInMemory(const Instruction& user, int64_t operand) const {
  if (!IsRunnable(user) || in_memory_.contains({user.id(), operand})) return true;
  // Addresses come from memory, and so does what is updated in place.
  const bool is_known = IsScalarConstant(user.operand(operand));
  switch (user.opcode()) {
    case Opcode::kDynamicSlice:
      return operand >= 1 && !is_known;
    case Opcode::kDynamicUpdateSlice:
      return operand == 0 || (operand >= 2 && !is_known);
    case Opcode::kGather:
      return operand == 1;
    case Opcode::kScatter:
      return operand <= user.operand_count() / 2;
    default:
      return user.opcode() == Opcode::kTranspose && IsSolitary(user);
  }
}

void ValueGraph::RequireInMemory(const Instruction& user, int64_t operand, bool required) {
  if (required) {
    in_memory_.emplace(user.id(), operand);
  } else {
    in_memory_.erase({user.id(), operand});
  }
}

bool ValueGraph::IsCopiedInto(const Instruction& user, int64_t operand) const {
  return IsView(user.operand(operand)) && !NeedsInMemory(user, operand);
}

bool ValueGraph::IsComputed(const Instruction& instruction) const {
  if (!IsView(instruction)) return IsRunnable(instruction);
  if (instruction.opcode() == Opcode::kConstant) return false;
  if (&instruction == &instruction.parent().root()) return true;
  return std::ranges::any_of(instruction.users(), [&](const Instruction* user) {
    if (!IsRunnable(*user)) return true;
    for (int64_t i = 0; i < user->operand_count(); ++i) {
      if (&user->operand(i) == &instruction && NeedsInMemory(*user, i)) return true;
    }
    return false;
  });
}

void ValueGraph::ForEachReader(
    const Instruction& value,
    absl::FunctionRef<void(Instruction&, std::optional<bool>)> visit) const {
  // Users that can see through a view do not read it from memory, but from what it is a view of.
  auto walk = [&](auto& self, const Instruction& read, bool is_start, bool one_to_one) -> void {
    for (Instruction* user : read.users()) {
      if (!IsRunnable(*user)) {
        if (is_start) visit(*user, std::nullopt);
        continue;
      }
      for (int64_t i = 0; i < user->operand_count(); ++i) {
        if (&user->operand(i) != &read) continue;
        const bool in_memory = NeedsInMemory(*user, i);
        if (is_start ? IsView(read) && !in_memory : in_memory) continue;
        if (in_memory && !IsView(*user)) {
          visit(*user, std::nullopt);
          continue;
        }
        const std::optional<bool> how =
            in_memory
                ? std::nullopt
                : std::optional(one_to_one && (!IsView(*user) || KeepsEachElementOnce(*user)));
        if (IsComputed(*user)) visit(*user, how);
        if (IsView(*user)) self(self, *user, false, how.value_or(false));
      }
    }
  };
  walk(walk, value, true, true);
}

ValueGraph::Outline ValueGraph::OutlineOf(const Members& members) const {
  Outline outline;
  const absl::flat_hash_set<const Instruction*> inside(members.begin(), members.end());
  absl::flat_hash_set<const Instruction*> placed;
  absl::flat_hash_set<const Instruction*> passed;
  auto place = [&](auto& self, Instruction& instruction) -> void {
    if (!placed.insert(&instruction).second) return;
    for (int64_t i = 0; i < instruction.operand_count(); ++i) {
      Instruction& operand = instruction.operand(i);
      if (IsCopiedInto(instruction, i)) {
        self(self, operand);
      } else if (inside.contains(&operand)) {
        outline.is_contradictory |= NeedsInMemory(instruction, i);
      } else if (passed.insert(&operand).second) {
        outline.inputs.push_back(&operand);
      }
    }
    outline.body.push_back(&instruction);
  };
  for (Instruction* member : members) {
    place(place, *member);
    outline.is_contradictory |= members.size() > 1 && ReadsWhatItUpdates(*member, outline.body);
    bool is_output = member == &member->parent().root() || member->users().empty();
    ForEachReader(*member, [&](const Instruction& reader, std::optional<bool>) {
      is_output |= !inside.contains(&reader);
    });
    if (is_output) outline.outputs.push_back(member);
  }
  return outline;
}

size_t ValueGraph::Fingerprint(const Outline& outline) const {
  absl::flat_hash_map<const Instruction*, size_t> inputs;
  absl::flat_hash_map<const Instruction*, size_t> computed;
  size_t hash = 0;
  for (const Instruction* input : outline.inputs) {
    hash = absl::HashOf(hash, HashOf(input->shape()), bool{of_products_[input->id()]});
    inputs[input] = hash;
  }
  for (const Instruction* instruction : outline.body) {
    hash = absl::HashOf(hash, instruction->attributes_hash(), HashOf(instruction->shape()),
                        instruction->callees());
    for (int64_t i = 0; i < instruction->operand_count(); ++i) {
      const Instruction* operand = &instruction->operand(i);
      const bool is_input = inputs.contains(operand) && !IsCopiedInto(*instruction, i);
      hash = absl::HashOf(hash, is_input ? inputs[operand] : computed[operand]);
    }
    computed[instruction] = hash;
  }
  for (const Instruction* output : outline.outputs) hash = absl::HashOf(hash, computed[output]);
  return absl::HashOf(hash, outline.is_contradictory);
}

const absl::StatusOr<double>& ValueGraph::Cycles(const Members& members) {
  return *CyclesOfEach({&members, 1})[0];
}

std::vector<const absl::StatusOr<double>*> ValueGraph::CyclesOfEach(
    absl::Span<const Members> kernels) {
  std::vector<const absl::StatusOr<double>*> all;
  std::vector<std::pair<Outline, absl::StatusOr<double>*>> unknown;
  for (const Members& members : kernels) {
    Outline outline = OutlineOf(members);
    const auto [it, is_new] = cycles_.try_emplace(Fingerprint(outline), 0.0);
    all.push_back(&it->second);
    if (outline.is_contradictory) {
      it->second = absl::UnimplementedError("it needs its own result in memory");
    } else if (is_new) {
      unknown.emplace_back(std::move(outline), &it->second);
    }
  }
  if (unknown.empty()) return all;
  ParallelFor(std::ssize(unknown), 0, [&](int64_t i) {
    if (interruption_.Happened()) return;
    Module scratch("scratch");
    *unknown[i].second = target_.EstimateCycles(BuildBody(unknown[i].first, scratch, "candidate"));
  });
  return all;
}

Computation& ValueGraph::BuildBody(const Outline& outline, Module& module,
                                   absl::string_view name) const {
  Builder builder(module.AddComputation(name));
  absl::flat_hash_map<const Instruction*, Instruction*> parameters;
  absl::flat_hash_map<const Instruction*, Instruction*> copies;
  for (int64_t number = 0; const Instruction* input : outline.inputs) {
    Instruction& parameter = builder.Parameter(number++, input->shape(), "param");
    if (of_products_[input->id()] && input->type() == ElementType::kBf16)
      MarkFollowsProduct(parameter);
    parameters[input] = &parameter;
  }
  for (const Instruction* instruction : outline.body) {
    Operands operands;
    for (int64_t i = 0; i < instruction->operand_count(); ++i) {
      const Instruction* operand = &instruction->operand(i);
      operands.push_back(parameters.contains(operand) && !IsCopiedInto(*instruction, i)
                             ? parameters[operand]
                             : copies[operand]);
    }
    copies[instruction] = &builder.computation().AddCopy(*instruction, std::move(operands));
  }
  Members results;
  for (const Instruction* output : outline.outputs) results.push_back(copies[output]);
  builder.computation().set_root(results.size() == 1 ? *results[0] : builder.Tuple(results));
  return builder.computation();
}

}  // namespace tilewright::fusion
