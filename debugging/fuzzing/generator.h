#ifndef TILEWRIGHT_DEBUGGING_FUZZING_GENERATOR_H_
#define TILEWRIGHT_DEBUGGING_FUZZING_GENERATOR_H_

#include <cstdint>

#include "debugging/test_case.h"

namespace tilewright::fuzzing {

// A valid module that the oracle accepts, with its arguments and options. It depends only on the
// seed and the build.
TestCase Generate(uint64_t seed);

// Tiny arrays, often empty or with special values, and no options: many times quicker to make, for
// testing rewrites.
TestCase GenerateTiny(uint64_t seed);

}  // namespace tilewright::fuzzing

#endif  // TILEWRIGHT_DEBUGGING_FUZZING_GENERATOR_H_
