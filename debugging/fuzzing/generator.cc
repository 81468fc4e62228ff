#include "debugging/fuzzing/generator.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "debugging/fuzzing/recipes.h"

namespace tilewright::fuzzing {
namespace {

// Whatever nothing uses, and now and then a value that is used as well, or returned twice.
Instruction& Results(Scope& s) {
  Random& r = s.random();
  Operands results;
  for (Instruction* value : s.values()) {
    if (value->users().empty() || r.OneIn(10)) results.push_back(value);
  }
  if (results.empty() || r.OneIn(12)) results.push_back(r.Among(s.values()));
  if (results.size() == 1 && !r.OneIn(4)) return *results[0];
  if (r.OneIn(10)) results[0] = &s.builder().Tuple({results[0]});
  return s.builder().Tuple(results);
}

// Gives a result another layout, or the buffer of a parameter.
void Constrain(Module& module, Shape& result, const Dims& index, Random& r) {
  if (!result.is_array()) return;
  if (r.OneIn(6)) result.layout().minor_to_major = r.Permutation(result.rank());
  std::vector<Alias>& aliases = module.mutable_input_output_aliases();
  const std::vector<Shape>& parameters = module.entry_layout().parameters;
  for (int64_t p = 0; p < std::ssize(parameters); ++p) {
    if (Compatible(parameters[p], result) && r.OneIn(2) &&
        std::ranges::count(aliases, p, &Alias::operand) == 0) {
      result = parameters[p];
      aliases.push_back({index, p, {}});
      return;
    }
  }
}

bool NeedsTheHost(const Module& module) {
  return std::ranges::any_of(module.PostOrder(), [](const Computation* computation) {
    return std::ranges::count(computation->PostOrder(), ElementType::kF64, &Instruction::type) > 0;
  });
}

Options AnyOptions(Random& r) {
  Options options;
  if (r.OneIn(4)) options.tensix_device = "blackhole";
  if (!r.OneIn(4))
    options.tensix_grid = {r.Choose({1, 1, 2, 3, 4, 8}), r.Choose({1, 1, 2, 3, 5, 8})};
  if (r.OneIn(2)) options.tensix_l1_bytes = r.Choose({256, 256, 300, 400, 700}) << 10;
  options.tensix_poison = !r.OneIn(4);
  options.gpu_transpose_to_bitcast = !r.OneIn(4);
  if (r.OneIn(8)) options.tensix_promotion = Options::Promotion::kGreedy;
  if (r.OneIn(6)) options.tensix_split_fusions = r.Choose({".", "[13579]$", "[a-z]$"});
  if (r.OneIn(4)) {
    options.disable_hlo_passes = {r.Choose({"algsimp", "simplification", "fusion", "cse", "dce",
                                            "layout-assignment", "constant_folding", "legalize"})};
  }
  options.disable_all_hlo_passes = r.OneIn(40);
  options.verify_pass_results = r.OneIn(3);
  return options;
}

}  // namespace

Recipe ChooseRecipe(Random& random) {
  std::vector<Recipe> urn;
  for (const auto recipes : {ElementwiseRecipes(), MovementRecipes(), ReductionRecipes(),
                             LayerRecipes(), ControlRecipes()}) {
    for (const auto [weight, recipe] : recipes) urn.insert(urn.end(), weight, recipe);
  }
  return random.Among(urn);
}

TestCase Generate(uint64_t seed) {
  Theme theme(seed);
  Random& r = theme.random;
  TestCase test = {std::make_unique<Module>(absl::StrCat("seed_", seed))};
  Module& module = *test.module;
  Computation& entry = module.AddComputation("main");
  Scope scope(theme, entry, 0);
  while (scope.values().empty()) scope.Grow(r.Choose({1, 2, 3, 4, 5, 6, 8, 12}));
  scope.Try([&](Scope& s) {
    entry.set_root(Results(s));
    return &entry.root();
  });
  module.set_entry(entry);
  module.RemoveUnusedComputations();

  Shape& result = module.mutable_entry_layout().result;
  Constrain(module, result, {}, r);
  for (int64_t i = 0; Shape & element : result.elements()) Constrain(module, element, {i++}, r);
  test.arguments = std::move(theme.arguments);
  test.options = AnyOptions(r);
  test.options.tensix_host_fallback = NeedsTheHost(module);
  return test;
}

}  // namespace tilewright::fuzzing
