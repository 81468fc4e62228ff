#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_VECTOR_STAGES_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_VECTOR_STAGES_H_

#include "backends/tensix/nest/nest.h"

namespace tilewright::tensix {

// A map with a side that has no loop, such as a norm's scale for each row, computes the same values
// again and again along that side. This has its routines compute a quarter of them or fewer.
void ShortenMapsOfVectors(Nest& nest);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_VECTOR_STAGES_H_
