// The conversions that the kernels use, by the engine's own.
#pragma once

#include "core/convert.h"

#define __ushort_as_half(bits) (bits)
#define __half_as_ushort(half) (half)
#define __half2float tr_f16_to_f32
#define __float2half_rn tr_f32_to_f16
