#ifndef TILEWRIGHT_TESTS_METALIUM_STANDIN_LLK_MATH_ELTWISE_UNARY_SFPU_H_
#define TILEWRIGHT_TESTS_METALIUM_STANDIN_LLK_MATH_ELTWISE_UNARY_SFPU_H_

#include "sfpi.h"

enum class SfpuType { unused };
inline constexpr int DST_SYNC_MODE = 0;

template <SfpuType>
void _llk_math_eltwise_unary_sfpu_init_() {}

template <int>
void _llk_math_eltwise_unary_sfpu_start_(int slot) {
  standin::unit.address += 64 * slot;
}

inline void _llk_math_eltwise_unary_sfpu_done_() { standin::unit.address = 0; }

#endif  // TILEWRIGHT_TESTS_METALIUM_STANDIN_LLK_MATH_ELTWISE_UNARY_SFPU_H_
