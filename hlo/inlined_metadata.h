#ifndef TILEWRIGHT_HLO_INLINED_METADATA_H_
#define TILEWRIGHT_HLO_INLINED_METADATA_H_

#include "hlo/annotations.h"

namespace tilewright {

// The metadata of a function's instruction, once it is inlined at `call`.
//
// JAX writes a function once for all its calls, so its op_names cannot say which layer they serve,
// and get the call's in front. JAX also hides its own frames, so all of a function such as relu has
// the line of its first call, and gets this call's instead.
Metadata InlinedMetadata(const Metadata& call, const Metadata& inner, const SourceTables& tables);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_INLINED_METADATA_H_
