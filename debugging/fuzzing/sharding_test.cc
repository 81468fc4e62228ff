// Generated modules get random shardings, and must give what they give without them.
// SHARDED_MODULES sets how many there are.

#include <cstdlib>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "debugging/fuzzing/generator.h"
#include "debugging/fuzzing/random.h"
#include "gmock/gmock.h"
#include "hlo/builder.h"
#include "hlo/spmd/partitioned.h"
#include "hlo/text/printer.h"
#include "passes/pass_manager.h"
#include "passes/spmd/passes.h"
#include "passes/target.h"

namespace tilewright::fuzzing {
namespace {

// Each axis of the mesh cuts some dimension, or holds copies.
Sharding RandomSharding(const Shape& shape, const Dims& mesh, Random& random) {
  std::vector<Dims> axes(shape.rank() + 1);
  for (const int64_t axis : random.Permutation(std::ssize(mesh)))
    axes[random.Below(std::ssize(axes))].push_back(axis);
  Sharding sharding;
  sharding.kind = Sharding::Kind::kTiled;
  sharding.replicate_last_tile_dim = true;
  sharding.iota.dims = mesh;
  for (const Dims& own : axes) {
    sharding.tiles.push_back(Product(Pick(mesh, own)));
    sharding.iota.permutation = Join(sharding.iota.permutation, own);
  }
  return sharding;
}

// With one device it is 0, and it must stay so.
void FixPartitionIds(const Module& module) {
  for (Computation* computation : module.PostOrder()) {
    for (Instruction* id : computation->PostOrder()) {
      if (id->opcode() != Opcode::kPartitionId) continue;
      computation->ReplaceUses(*id, Builder(*id).FullInteger(id->shape(), 0));
      computation->Remove(*id);
    }
  }
}

void ShardAtRandom(Module& module, Random& random) {
  const Dims mesh = random.Choose<Dims>({{2}, {3}, {4}, {2, 2}, {2, 3}, {3, 2}, {2, 2, 2}});
  module.mutable_annotations().num_partitions = Product(mesh);
  for (const Computation* computation : ExecutedComputations(module)) {
    for (Instruction* instruction : computation->PostOrder()) {
      if (!instruction->shape().is_array() || !random.OneIn(3)) continue;
      Annotations annotations = instruction->annotations();
      annotations.sharding = Box(RandomSharding(instruction->shape(), mesh, random));
      instruction->set_annotations(std::move(annotations));
    }
  }
}

// Empty if all is well.
std::string Complaint(const TestCase& plain, Module& sharded) {
  const Stage passes = Stage::Sequence(
      "sharding", {Stage::Of(MakeSpmdPartitioner()), Stage::Of(MakeCollectiveCombiner())});
  if (const absl::Status status = RunPipeline(sharded, passes, Options()); !status.ok())
    return status.ToString();
  if (!IsPartitioned(sharded)) return "it was not partitioned";
  const absl::StatusOr<Literal> result = Evaluate(sharded.entry(), plain.arguments, {.threads = 1});
  if (!result.ok()) return result.status().ToString();
  const Verdict verdict = CheckResult(*plain.module, plain.arguments, *result).value();
  return verdict.kind == Verdict::Kind::kMismatch ? verdict.detail : "";
}

TEST(SpmdPartitioner, KeepsTheResultsOfGeneratedModules) {
  constexpr int kMostFailures = 10;
  uint64_t count = 1000;
  if (const char* asked = std::getenv("SHARDED_MODULES")) {
    ASSERT_TRUE(absl::SimpleAtoi(asked, &count));
  }
  int failures = 0;
  for (uint64_t seed = 0; seed < count && failures < kMostFailures; ++seed) {
    const TestCase plain = seed % 4 == 0 ? Generate(seed) : GenerateTiny(seed);
    const std::unique_ptr<Module> sharded = plain.module->Clone();
    Random random(seed);
    FixPartitionIds(*sharded);
    ShardAtRandom(*sharded, random);
    const std::string text = Print(*sharded, {.large_constants = false});
    const std::string complaint = Complaint(plain, *sharded);
    EXPECT_EQ(complaint, "") << "seed " << seed << "\n" << text;
    failures += complaint.empty() ? 0 : 1;
  }
}

}  // namespace
}  // namespace tilewright::fuzzing
