// What compute kernels need beside Metalium's own calls.

#pragma once

#include "copies.hpp"
#include "packing.hpp"
#include "products.hpp"
#include "routines.hpp"
#include "scalar.hpp"
#include "strips.hpp"

namespace tw {

// In place of Metalium's init calls, which for integers set a debug feature that ttsim refuses.
ALWI void start() {
#if defined(TRISC_UNPACK)
  _llk_unpack_AB_hw_configure_<DST_ACCUM_MODE>(kBf16, kBf16, kBf16, kBf16);
#elif defined(TRISC_PACK)
  llk_pack_hw_configure_disaggregated<DST_ACCUM_MODE, false>(0);
  llk_pack_init<false>(0);
  llk_pack_dest_init<DST_ACCUM_MODE, false>();
  set_pass_modes();
#endif
  // The other two threads write words of the configuration that also hold fields of math's.
#if defined(TRISC_MATH)
  llk_math_pack_sync_init<DST_ACCUM_MODE>();
  _llk_math_hw_configure_(kBf16, kBf16);
  start_vector_unit();
  mailbox_read(ThreadId::UnpackThreadId);
  mailbox_read(ThreadId::PackThreadId);
#else
  tensix_sync();
  mailbox_write(ThreadId::MathThreadId, 0);
#endif
}

// Leaves the units as Metalium's own kernels expect them.
ALWI void finish() {
  MATH((set_math_formats(kBf16, kBf16, /*moves=*/false)));
  PACK((reconfigure_packing(kOverwrite)));
}

}  // namespace tw
