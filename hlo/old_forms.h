#ifndef TILEWRIGHT_HLO_OLD_FORMS_H_
#define TILEWRIGHT_HLO_OLD_FORMS_H_

#include "hlo/instruction.h"

namespace tilewright {

// Rewrites what only older releases of XLA wrote, so that nothing past the readers meets it: the
// starts of a dynamic slice or update as one vector become a scalar each.
void ModernizeOperands(InstructionSpec& spec);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_OLD_FORMS_H_
