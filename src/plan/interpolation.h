// Arithmetic that the steps which interpolate share.
#pragma once

#include "core/dtype.h"

// PyTorch keeps positions in the compute type, and results differ visibly unless they round alike.
TR_INLINE double tr_rounded_to(tr_dtype compute, double position)
{
    return compute == TR_F32 ? (float)position : position;
}

// PyTorch's choices for the slope at a distance of 1.
#define TR_SHARP_CUBIC (-0.75)
#define TR_SMOOTH_CUBIC (-0.5)

// R. Keys' weights.
TR_INLINE double tr_cubic(double distance, double slope)
{
    if (distance <= 1)
        return ((slope + 2) * distance - (slope + 3)) * distance * distance + 1;
    return distance < 2 ? slope * (distance - 1) * (distance - 2) * (distance - 2) : 0;
}

// For a distance of at most 2.
TR_INLINE double tr_cubic_derivative(double distance, double slope)
{
    if (distance <= 1)
        return (3 * (slope + 2) * distance - 2 * (slope + 3)) * distance;
    return slope * (distance - 2) * (3 * distance - 4);
}
