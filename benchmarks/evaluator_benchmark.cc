// The evaluator's speed on the operations that dominate models, on one thread.

#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "hlo/evaluator/checking/seeded_inputs.h"
#include "hlo/evaluator/evaluator.h"
#include "hlo/module_reader.h"

namespace tilewright {
namespace {

constexpr int64_t kElements = 2048 * 2048;

// An item is a floating-point operation of a product, or an element of anything else.
void Evaluator(benchmark::State& state, const char* root, int64_t items) {
  const std::string text = absl::StrCat(R"(
      sum { a = bf16[] parameter(0)  b = bf16[] parameter(1)  ROOT r = add(a, b) }
      ENTRY main {
        x = bf16[2048,2048] parameter(0)
        row = bf16[2048] parameter(1)
        image = bf16[8,56,56,64] parameter(2)
        kernel = bf16[3,3,64,64] parameter(3)
        ROOT r = )",
                                        root, "}");
  const std::unique_ptr<Module> module = ReadModule(text, "benchmark").value().module;
  const std::vector<Literal> inputs = MakeSeededInputs(*module).value();
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(Evaluate(module->entry(), inputs, {.threads = 1}).value());
  }
  state.SetItemsProcessed(state.iterations() * items);
}

BENCHMARK_CAPTURE(Evaluator, dot, "dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}",
                  2 * 2048 * kElements);
BENCHMARK_CAPTURE(Evaluator, convolution,
                  "convolution(image, kernel), window={size=3x3 pad=1_1x1_1}, "
                  "dim_labels=b01f_01io->b01f",
                  2 * 8 * 56 * 56 * 64 * 3 * 3 * 64);
BENCHMARK_CAPTURE(Evaluator, add, "add(x, x)", kElements);
BENCHMARK_CAPTURE(Evaluator, exponential, "exponential(x)", kElements);
BENCHMARK_CAPTURE(Evaluator, broadcast, "bf16[2048,2048] broadcast(row), dimensions={0}",
                  kElements);
BENCHMARK_CAPTURE(Evaluator, transpose, "transpose(x), dimensions={1,0}", kElements);
BENCHMARK_CAPTURE(Evaluator, sum_rows,
                  "reduce(x, bf16[] constant(0)), dimensions={1}, to_apply=sum", kElements);
BENCHMARK_CAPTURE(Evaluator, sum_all,
                  "reduce(x, bf16[] constant(0)), dimensions={0,1}, to_apply=sum", kElements);

}  // namespace
}  // namespace tilewright

BENCHMARK_MAIN();
