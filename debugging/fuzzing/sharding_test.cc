// Generated modules get shardings, and must give what they give without them. SHARDED_MODULES sets
// how many there are. hlo-fuzz takes such modules to the simulated chips too.

#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "debugging/fuzzing/generator.h"
#include "debugging/fuzzing/random_shardings.h"
#include "gmock/gmock.h"
#include "hlo/spmd/partitioned.h"
#include "hlo/text/printer.h"
#include "passes/cluster.h"
#include "passes/pass_manager.h"
#include "passes/spmd/passes.h"
#include "passes/target.h"

namespace tilewright::fuzzing {
namespace {

// Slow devices with quick links, on which even a tiny module is worth sharing out.
class EagerCluster final : public Target {
 public:
  bool Holds(ElementType /*type*/) const override { return true; }
  std::string Objection(const Instruction& /*instruction*/) const override { return ""; }
  std::optional<Slicing> SlicingFor(const Instruction& /*product*/) const override { return {}; }
  absl::StatusOr<double> EstimateCycles(const Computation& /*body*/) const override { return 1; }
  const Cluster* cluster() const override { return &cluster_; }

 private:
  Cluster cluster_ = {.rows = 2,
                      .columns = 2,
                      .memory_bytes = 1e12,
                      .memory_bytes_per_second = 1,
                      .flops_per_second = 1,
                      .f32_flops_per_second = 1,
                      .elements_per_second = 1,
                      .gather_seconds = [](const std::vector<Dims>& /*groups*/, int64_t bytes) {
                        return 0.01 * static_cast<double>(bytes);
                      }};
};

// Empty if all is well.
std::string Complaint(const TestCase& plain, Module& sharded, std::vector<Stage> passes) {
  passes.push_back(Stage::Of(MakeSpmdPartitioner()));
  passes.push_back(Stage::Of(MakeCollectiveCombiner()));
  const absl::Status status = RunPipeline(sharded, Stage::Sequence("sharding", passes), Options());
  if (!status.ok()) return status.ToString();
  const absl::StatusOr<Literal> result = Evaluate(sharded.entry(), plain.arguments, {.threads = 1});
  if (!result.ok()) return result.status().ToString();
  const Verdict verdict = CheckResult(*plain.module, plain.arguments, *result).value();
  return verdict.kind == Verdict::Kind::kMismatch ? verdict.detail : "";
}

uint64_t ModuleCount() {
  uint64_t count = 1000;
  const char* asked = std::getenv("SHARDED_MODULES");
  EXPECT_TRUE(asked == nullptr || absl::SimpleAtoi(asked, &count));
  return count;
}

TestCase CaseOf(uint64_t seed) { return seed % 4 == 0 ? Generate(seed) : GenerateTiny(seed); }

TEST(SpmdPartitioner, KeepsTheResultsOfGeneratedModules) {
  for (uint64_t seed = 0; seed < ModuleCount(); ++seed) {
    const TestCase plain = CaseOf(seed);
    const std::unique_ptr<Module> sharded = WithRandomShardings(*plain.module, seed);
    const std::string text = Print(*sharded, {.large_constants = false});
    std::vector<Stage> first;
    if (seed % 3 == 0) first.push_back(Stage::Of(MakeShardingPropagation()));
    ASSERT_EQ(Complaint(plain, *sharded, first), "") << "seed " << seed << "\n" << text;
    ASSERT_TRUE(IsPartitioned(*sharded)) << "seed " << seed;
  }
}

TEST(AutoSharding, KeepsTheResultsOfGeneratedModules) {
  const EagerCluster target;
  uint64_t partitioned = 0;
  for (uint64_t seed = 0; seed < ModuleCount(); seed += 2) {
    const TestCase plain = CaseOf(seed);
    const std::unique_ptr<Module> sharded = plain.module->Clone();
    ASSERT_EQ(Complaint(plain, *sharded, {Stage::Of(MakeAutoSharding(&target))}), "")
        << "seed " << seed;
    partitioned += IsPartitioned(*sharded) ? 1 : 0;
  }
  EXPECT_GT(partitioned, ModuleCount() / 10);
}

}  // namespace
}  // namespace tilewright::fuzzing
