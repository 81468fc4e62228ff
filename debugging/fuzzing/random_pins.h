#ifndef TILEWRIGHT_DEBUGGING_FUZZING_RANDOM_PINS_H_
#define TILEWRIGHT_DEBUGGING_FUZZING_RANDOM_PINS_H_

#include <string>

#include "backends/tensix/program/device_program.h"

namespace tilewright::fuzzing {

// A pin file, on one line, that leads some kernels of `program` to plans which the planner would
// not choose. Not every such pin can be kept. What is pinned depends only on `seed` and each
// kernel's own choices, so that it stays as it is while the module around it shrinks.
std::string RandomPins(const tensix::DeviceProgram& program, uint64_t seed);

}  // namespace tilewright::fuzzing

#endif  // TILEWRIGHT_DEBUGGING_FUZZING_RANDOM_PINS_H_
