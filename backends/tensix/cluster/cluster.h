#ifndef TILEWRIGHT_BACKENDS_TENSIX_CLUSTER_CLUSTER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_CLUSTER_CLUSTER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/tensix/target/target.h"
#include "passes/cluster.h"

namespace tilewright::tensix {

// The chips that the target's description and options offer, as the passes see them. Null for one.
absl::StatusOr<std::shared_ptr<const Cluster>> ClusterOf(const TensixTarget& target,
                                                         absl::string_view description);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_CLUSTER_CLUSTER_H_
