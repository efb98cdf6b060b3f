// Rounding to whole numbers, given the name of the way in C, on x86 and on Arm. As in vec.h,
// intrinsics stop here.
#pragma once

#include "backend/cpu/kernels/vec_math.h"

#ifdef __AVX2__
#define VEC_ROUND(fn, mode, x) fn(round)(x, _MM_FROUND_TO_##mode | _MM_FROUND_NO_EXC)
#define VEC_ROUND_F32(c_name, x86_mode, arm_name, x) VEC_ROUND(VEC_FN_F32, x86_mode, x)
#define VEC_ROUND_F64(c_name, x86_mode, arm_name, x) VEC_ROUND(VEC_FN_F64, x86_mode, x)
#elif defined(__x86_64__)
#define VEC_ROUND_F32(c_name, x86_mode, arm_name, x) VEC_SLEEF_F32(c_name, )(x)
#define VEC_ROUND_F64(c_name, x86_mode, arm_name, x) VEC_SLEEF_F64(c_name, )(x)
#else
#define VEC_ROUND_F32(c_name, x86_mode, arm_name, x) VEC_FN_F32(arm_name)(x)
#define VEC_ROUND_F64(c_name, x86_mode, arm_name, x) VEC_FN_F64(arm_name)(x)
#endif
