#include "backends/tensix/target/plan_memory.h"

#include <memory>

#include "gtest/gtest.h"
#include "hlo/module_reader.h"

namespace tilewright::tensix {
namespace {

constexpr absl::string_view kProduct = R"(ENTRY e {
  x = bf16[64,64]{1,0:T(32,32)} parameter(0)
  ROOT y = bf16[64,64]{1,0:T(32,32)} dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
})";
constexpr absl::string_view kMap = R"(ENTRY e {
  x = bf16[64,64]{1,0:T(32,32)} parameter(0)
  ROOT y = bf16[64,64]{1,0:T(32,32)} tanh(x)
})";

// Whether a target with `options` takes the plans of one with the usual options.
bool IsReused(absl::string_view body, const Options& options) {
  const std::unique_ptr<Module> module =
      ReadModule(body, "m.hlo", ModuleFormat::kAuto, {}).value().module;
  const std::unique_ptr<TensixTarget> usual = *TensixTarget::Create({});
  const std::unique_ptr<TensixTarget> other = *TensixTarget::Create(options);
  other->SharePlansWith(*usual);
  return usual->Lower(module->entry()).value() == other->Lower(module->entry()).value();
}

TEST(PlanMemoryTest, OnlyTheKernelsThatAnOptionChangesArePlannedAgain) {
  Options options;
  options.tensix_math_fidelity = {Options::MathFidelity::kLoFi};
  EXPECT_TRUE(IsReused(kMap, options));
  EXPECT_FALSE(IsReused(kProduct, options));
}

TEST(PlanMemoryTest, AnotherGridSharesNothing) {
  Options options;
  options.tensix_grid = {2, 2};
  EXPECT_FALSE(IsReused(kMap, options));
}

}  // namespace
}  // namespace tilewright::tensix
