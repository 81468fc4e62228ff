#include "debugging/fuzzing/random_shardings.h"

#include <utility>
#include <vector>

#include "debugging/fuzzing/random.h"
#include "hlo/annotations.h"
#include "hlo/builder.h"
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

}  // namespace

std::unique_ptr<Module> WithRandomShardings(const Module& module, uint64_t seed) {
  std::unique_ptr<Module> sharded = module.Clone();
  FixPartitionIds(*sharded);
  Random random(seed);
  const Dims mesh = random.Choose<Dims>({{2}, {3}, {4}, {2, 2}, {2, 3}, {3, 2}, {2, 2, 2}});
  sharded->mutable_annotations().num_partitions = Product(mesh);
  for (const Computation* computation : ExecutedComputations(*sharded)) {
    for (Instruction* instruction : computation->PostOrder()) {
      if (!instruction->shape().is_array() || !random.OneIn(3)) continue;
      Annotations annotations = instruction->annotations();
      annotations.sharding = Box(RandomSharding(instruction->shape(), mesh, random));
      instruction->set_annotations(std::move(annotations));
    }
  }
  return sharded;
}

}  // namespace tilewright::fuzzing
