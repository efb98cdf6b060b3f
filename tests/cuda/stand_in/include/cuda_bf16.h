// The conversions that the kernels use, by the engine's own.
#pragma once

#include "core/convert.h"

#define __bfloat16_as_ushort(half) (half)
#define __float2bfloat16_rn tr_f32_to_bf16
