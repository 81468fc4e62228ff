#include "backends/tensix/program/weights.h"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "hlo/annotations.h"
#include "hlo/products.h"
#include "re2/re2.h"

namespace tilewright::tensix {
namespace {

// What is known of an argument or a constant before any product is looked at.
enum class Role : uint8_t { kUnknown, kWeight, kOther };

// Front ends name a parameter after the variable that it came from.
std::string WordsOf(const Instruction& source) {
  return absl::StrCat(" ", source.name(), " ", source.annotations().metadata.op_name, " ");
}

class Namer {
 public:
  explicit Namer(const DeviceProgram& program)
      : precision_(program.target->precision()), options_(program.target->options()) {}

  Role RoleOf(const Instruction& source) const {
    if (!options_.tensix_weights.empty())
      return precision_.IsNamedAsWeight(source) ? Role::kWeight : Role::kOther;
    if (source.opcode() == Opcode::kConstant) return Role::kWeight;
    // Without the option, the cache compiles a module with no names.
    if (options_.tensix_weight_format == Options().tensix_weight_format) return Role::kUnknown;
    if (IsNamedAsKvCache(source)) return Role::kOther;
    const std::string words = WordsOf(source);
    if (RE2::PartialMatch(words, weights_)) return Role::kWeight;
    return RE2::PartialMatch(words, inputs_) ? Role::kOther : Role::kUnknown;
  }

 private:
  const PrecisionRules& precision_;
  const Options& options_;
  const RE2 weights_{R"((?i)weight|kernel|filter|[^a-z](params|w[a-z]?s?)[^a-z])"};
  const RE2 inputs_{
      R"((?i) (xs?|inputs?|images?|batch|hidden|q|k|v|quer(y|ies)|keys?|values?)[^a-z])"};
};

// As Forwards(), and also on the way through a factor's slices.
bool Carries(const Instruction& instruction, int64_t position) {
  const std::optional<SlicingRole> role = SlicingRoleOf(instruction);
  return Forwards(instruction, position) || role == SlicingRole::kSum ||
         (role == SlicingRole::kCut && position == 0);
}

// Where a value comes from.
struct Lineage {
  int given = -1;  // The argument or constant whose elements it holds, if any.
  bool follows_product = false;
};

struct Uses {
  void Add(const Uses& more) {
    for (const Instruction* product : more.products) {
      if (std::ranges::count(products, product) == 0) products.push_back(product);
    }
    has_others |= more.has_others;
    has_guess |= more.has_guess;
    is_gathered |= more.is_gathered;
  }

  std::vector<const Instruction*> products;
  bool has_others = false;
  bool has_guess = false;
  bool is_gathered = false;
};

// Of a dot of matrices: whether the right one is a few columns beside a much larger left one.
bool HasColumnsOnTheRight(const Instruction& dot) {
  constexpr int64_t kMuch = 8;
  const int64_t depth =
      Product(Pick(dot.operand(1).shape().dims(), dot.get<DotDimensions>().rhs_contracting));
  const int64_t left = dot.operand(0).shape().element_count();
  const int64_t right = dot.operand(1).shape().element_count();
  return right == depth
             ? left > right
             : right / std::max<int64_t>(depth, 1) <= depth / kMuch && right <= left / kMuch;
}

class WeightFinder {
 public:
  explicit WeightFinder(const DeviceProgram& program)
      : program_(program),
        sources_(program.tensors.size()),
        roles_(program.tensors.size()),
        lineages_(program.tensors.size()),
        uses_(program.tensors.size()) {}

  std::vector<Weight> Find() && {
    NoteSources();
    for (const Step& step : program_.steps) NoteFactors(step);
    for (const int tensor : program_.results) uses_[tensor].has_others = true;
    // Backwards, since a kernel that only rearranges a weight passes its result's uses on.
    for (const Step& step : std::views::reverse(program_.steps)) NoteUses(step);
    std::vector<Weight> weights;
    for (int tensor = 0; tensor < std::ssize(sources_); ++tensor) {
      Uses& uses = uses_[tensor];
      if (sources_[tensor] == nullptr || uses.has_others || uses.products.empty()) continue;
      weights.push_back(
          {tensor, sources_[tensor], std::move(uses.products), uses.has_guess, uses.is_gathered});
    }
    return weights;
  }

 private:
  enum class Claim : uint8_t { kNone, kGuess, kSure };
  using Claims = std::array<Claim, 2>;  // That each factor of a product is its weight.

  void NoteSources() {
    for (size_t i = 0; const Instruction* parameter : ParametersOfArguments(program_))
      sources_[program_.arguments[i++]] = parameter;
    absl::flat_hash_map<std::string, const Instruction*> constants;
    for (const Computation* computation : ExecutedComputations(*program_.module)) {
      for (const Instruction* instruction : computation->PostOrder()) {
        if (instruction->opcode() == Opcode::kConstant)
          constants[instruction->name()] = instruction;
      }
    }
    const Namer namer(program_);
    for (int tensor = 0; tensor < std::ssize(sources_); ++tensor) {
      if (program_.tensors[tensor].constant)
        sources_[tensor] = constants[program_.tensors[tensor].name];
      if (sources_[tensor] == nullptr) continue;
      roles_[tensor] = namer.RoleOf(*sources_[tensor]);
      lineages_[tensor].given = tensor;
    }
  }

  void NoteFactors(const Step& step) {
    if (step.kind != Step::Kind::kKernel) {
      for (const int tensor : step.outputs) lineages_[tensor] = {};
      return;
    }
    const Computation& body = step.instruction->callee();
    std::vector<Lineage> of(body.id_bound());
    for (const Instruction* value : body.PostOrder()) {
      Lineage& own = of[value->id()];
      if (const auto* parameter = value->attributes_if<ParameterNumber>())
        own = lineages_[step.inputs[parameter->number]];
      // Of joined values, the first counts.
      if (value->operand_count() > 0 && Carries(*value, 0))
        own.given = of[value->operand(0).id()].given;
      for (const Instruction* operand : value->operands())
        own.follows_product |= of[operand->id()].follows_product;
      if (!IsProduct(*value)) continue;
      own.follows_product = true;
      claims_[value] = ClaimsIn(*value, of[value->operand(0).id()], of[value->operand(1).id()]);
    }
    for (size_t i = 0; i < step.outputs.size(); ++i)
      lineages_[step.outputs[i]] = of[ResultOf(body, i).id()];
  }

  Claims ClaimsIn(const Instruction& product, const Lineage& left, const Lineage& right) const {
    using enum Claim;
    const auto role = [&](const Lineage& factor) {
      return factor.given < 0 ? Role::kOther : roles_[factor.given];
    };
    const auto sure_if = [](bool holds) { return holds ? kSure : kNone; };
    if (role(left) == Role::kWeight || role(right) == Role::kWeight)
      return {sure_if(role(left) == Role::kWeight), sure_if(role(right) == Role::kWeight)};
    const bool may_be_left = role(left) == Role::kUnknown;
    const bool may_be_right = role(right) == Role::kUnknown;
    if (product.opcode() == Opcode::kConvolution) return {kNone, sure_if(may_be_right)};
    // What differs along a batch, or meets a softmax, is a cache of keys or values.
    if (!product.get<DotDimensions>().lhs_batch.empty() || IsAttention(product.parent())) return {};
    if (may_be_left && may_be_right)
      return HasColumnsOnTheRight(product) ? Claims{kGuess, kNone} : Claims{kNone, kGuess};
    // Beside a factor that is scaled or unpacked from other arguments, the given one may be the
    // input.
    const Lineage& other = may_be_left ? right : left;
    const bool is_beside_data = other.follows_product || other.given >= 0;
    if (may_be_right) return {kNone, is_beside_data ? kSure : kGuess};
    if (!may_be_left) return {};
    return {is_beside_data ? kSure : HasColumnsOnTheRight(product) ? kGuess : kNone, kNone};
  }

  void NoteUses(const Step& step) {
    if (step.kind != Step::Kind::kKernel) {
      for (const int tensor : step.inputs) uses_[tensor].has_others = true;
      return;
    }
    const Computation& body = step.instruction->callee();
    std::vector<Uses> uses(body.id_bound());
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      // A tensor that a loop carries has uses that are still to be seen.
      const Uses& later = uses_[step.outputs[i]];
      const bool is_known = !later.products.empty() || later.is_gathered;
      uses[ResultOf(body, i).id()].Add(is_known ? later : Uses{{}, true});
    }
    const std::vector<Instruction*> order = body.PostOrder();
    for (const Instruction* user : std::views::reverse(order)) {
      for (int64_t i = 0; i < user->operand_count(); ++i) {
        Uses& of_operand = uses[user->operand(i).id()];
        if (Carries(*user, i)) {
          of_operand.Add(uses[user->id()]);
        } else if (IsProduct(*user) && claims_.at(user)[i] != Claim::kNone) {
          of_operand.Add({.products = {user}, .has_guess = claims_.at(user)[i] == Claim::kGuess});
        } else if (user->opcode() == Opcode::kGather && i == 0) {
          of_operand.is_gathered = true;
        } else if (!SlicingRoleOf(*user)) {
          of_operand.has_others = true;
        }
      }
    }
    for (size_t i = 0; i < step.inputs.size(); ++i)
      uses_[step.inputs[i]].Add(uses[body.parameters()[i]->id()]);
  }

  const DeviceProgram& program_;
  std::vector<const Instruction*> sources_;  // By tensor, as are the next three.
  std::vector<Role> roles_;
  std::vector<Lineage> lineages_;
  std::vector<Uses> uses_;
  absl::flat_hash_map<const Instruction*, Claims> claims_;
};

}  // namespace

std::vector<Weight> FindWeights(const DeviceProgram& program) {
  return WeightFinder(program).Find();
}

std::vector<const Instruction*> ParametersOfArguments(const DeviceProgram& program) {
  std::vector<const Instruction*> parameters;
  for (const Instruction* parameter : program.module->entry().parameters())
    parameters.insert(parameters.end(), parameter->shape().Leaves().size(), parameter);
  return parameters;
}

bool IsNamedAsKvCache(const Instruction& source) {
  static const LazyRE2 kWords = {R"((?i)cache|[^a-z](kv|past)[^a-z])"};
  return RE2::PartialMatch(WordsOf(source), *kWords);
}

bool IsAttention(const Computation& body) {
  const std::vector<Instruction*> order = body.PostOrder();
  const auto is_product = [](const Instruction* i) { return IsProduct(*i); };
  const auto maximum =
      std::find_if(std::ranges::find_if(order, is_product), order.end(), [](const Instruction* i) {
        return i->opcode() == Opcode::kReduce && i->callee().root().opcode() == Opcode::kMaximum;
      });
  const auto exponential =
      std::ranges::find(maximum, order.end(), Opcode::kExponential, &Instruction::opcode);
  return std::any_of(exponential, order.end(), is_product);
}

bool Forwards(const Instruction& instruction, int64_t position) {
  // clang-format off
  switch (instruction.opcode()) {
    using enum Opcode;
    case kConcatenate: case kTuple:
      return true;
    case kBitcast: case kBroadcast: case kConvert: case kCopy: case kDynamicSlice: case kPad:
    case kReshape: case kReverse: case kSlice: case kTranspose:
      return position == 0;
    default:
      return false;
  }
  // clang-format on
}

const Instruction& ResultOf(const Computation& body, size_t number) {
  const Instruction& root = body.root();
  return root.opcode() == Opcode::kTuple ? root.operand(static_cast<int64_t>(number)) : root;
}

}  // namespace tilewright::tensix
