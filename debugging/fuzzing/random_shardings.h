#ifndef TILEWRIGHT_DEBUGGING_FUZZING_RANDOM_SHARDINGS_H_
#define TILEWRIGHT_DEBUGGING_FUZZING_RANDOM_SHARDINGS_H_

#include <cstdint>
#include <memory>

#include "hlo/module.h"

namespace tilewright::fuzzing {

// A copy that gives the same results on 2 to 8 devices. A third of its arrays have a sharding.
std::unique_ptr<Module> WithRandomShardings(const Module& module, uint64_t seed);

}  // namespace tilewright::fuzzing

#endif  // TILEWRIGHT_DEBUGGING_FUZZING_RANDOM_SHARDINGS_H_
