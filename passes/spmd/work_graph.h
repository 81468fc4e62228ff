#ifndef TILEWRIGHT_PASSES_SPMD_WORK_GRAPH_H_
#define TILEWRIGHT_PASSES_SPMD_WORK_GRAPH_H_

#include <cstdint>
#include <vector>

#include "passes/spmd/sharding_graph.h"

// An unsharded module as the choices that sharding it takes: for each task, which of its factors
// each axis of the mesh cuts.

namespace tilewright::spmd {

struct WorkGraph {
  static constexpr int64_t kNone = -1;

  // A link of the sharding graph, or an argument, which is a link with a result alone.
  struct Task {
    Link link;
    size_t first_result = 0;
    const Instruction* instruction = nullptr;  // Null if it only hands a value on.
    double repeats = 1;
  };
  // One of the arrays of a task's rule.
  struct End {
    int64_t task = kNone;
    size_t array = 0;
  };
  struct Array {
    const Shape* shape = nullptr;
    double repeats = 1;
    End maker = {};  // Without one, every device has all of it for nothing.
    std::vector<End> readers = {};
    bool is_needed_whole = false;
    int64_t leader = kNone;  // It must end up cut as that array is.
    ValueIds followers = {};
  };
  struct Member {
    int64_t task = 0;
    int64_t factor = 0;
  };
  // The factors that are one dimension as it passes from task to task, such as the batch or one
  // layer's heads. To cut them all takes no exchange between those tasks.
  using Strand = std::vector<Member>;

  // It points into `graph`.
  static WorkGraph Of(const ShardingGraph& graph);

  std::vector<Task> tasks;  // The entry's arguments come first, in order.
  size_t argument_count = 0;
  std::vector<Array> arrays;  // As the sharding graph's values.
  std::vector<Strand> strands;
};

}  // namespace tilewright::spmd

#endif  // TILEWRIGHT_PASSES_SPMD_WORK_GRAPH_H_
