#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_EPILOGUE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_EPILOGUE_H_

#include "backends/tensix/nest/nest.h"

namespace tilewright::tensix {

// Sets the `epilogue` of each product that has one.
void FindEpilogues(Nest& nest);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_STAGES_EPILOGUE_H_
