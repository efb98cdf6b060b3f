// The maths instructions and SLEEF's names for the instruction set being compiled. As in vec.h,
// intrinsics stop here.
#pragma once

#include "backend/cpu/kernels/vec.h"

#include <sleef.h>

// VEC_FN_<type>(name) is an instruction and VEC_SLEEF_<type>(name, accuracy) a SLEEF function.
// In these versions of SLEEF's functions no element's result depends on its neighbours, so
// it cannot depend on how the work is split.
#ifdef __AVX2__
#define VEC_FN_F32(name) _mm256_##name##_ps
#define VEC_FN_F64(name) _mm256_##name##_pd
#define VEC_SLEEF_F32(name, accuracy) Sleef_finz_##name##f8_##accuracy##avx2
#define VEC_SLEEF_F64(name, accuracy) Sleef_finz_##name##d4_##accuracy##avx2
#elif defined(__x86_64__)
#define VEC_FN_F32(name) _mm_##name##_ps
#define VEC_FN_F64(name) _mm_##name##_pd
#define VEC_SLEEF_F32(name, accuracy) Sleef_cinz_##name##f4_##accuracy##sse2
#define VEC_SLEEF_F64(name, accuracy) Sleef_cinz_##name##d2_##accuracy##sse2
#else
#define VEC_FN_F32(name) v##name##q_f32
#define VEC_FN_F64(name) v##name##q_f64
#define VEC_SLEEF_F32(name, accuracy) Sleef_finz_##name##f4_##accuracy##advsimd
#define VEC_SLEEF_F64(name, accuracy) Sleef_finz_##name##d2_##accuracy##advsimd
#endif

// x86's min and max are exactly a < b ? a : b and a > b ? a : b. Arm's treat NaN otherwise.
#ifdef __x86_64__
#define VEC_HAS_SELECTING_MIN_MAX
#endif
