// Strips that write a predicate's result as bools, or read a mask of them, in registers.
#pragma once

#include "backend/cpu/kernels/map_strips.h"
#include "backend/cpu/kernels/vec_bool.h"

// The last few vectors of a strip, by way of the predicate's ordinary loop.
static __attribute__((noinline)) void finish_bools(strip_loop *plain, char *out,
                                                   const strip_input *in, int64_t vectors)
{
    vu8 flags[LANE_SIZE] = {0};
    plain((char *)flags, in, vectors);
    vu8 bools = vec_pack_bools(flags, LANE_SIZE);
    memcpy(out, &bools, (size_t)(vectors * LANES));
}

TR_INLINE void run_predicate_strip(lane (*formula)(const lane *), strip_loop *plain, int inputs,
                                   char *out, const strip_input *in, int64_t vectors)
{
    strip_cursor c = begin_strip(in, inputs);
#pragma GCC unroll 1
    for (; vectors >= LANE_SIZE; vectors -= LANE_SIZE, out += VEC_BYTES) {
        vu8 flags[LANE_SIZE];
#pragma GCC unroll 8
        for (int v = 0; v < LANE_SIZE; v++)
            flags[v] = (vu8)compute_next(formula, inputs, &c);
        vec_store(out, vec_pack_bools(flags, LANE_SIZE), false);
    }
    if (vectors) {
        const strip_cursor rest = c;
        finish_bools(plain, out, rest.in, vectors);
    }
}

static void strip_fill_by_bools(char *out, const strip_input *in, int64_t vectors)
{
    strip_cursor c = begin_strip(in, 3);
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; v++) {
        lane kept = (lane)vec_load(advance(&c.in[0]));
        lane_mask mask = (lane_mask)vec_load_bools(advance(&c.in[1]), LANE_SIZE);
        lane filler = (lane)vec_load(advance(&c.in[2]));
        vec_store(out + v * VEC_BYTES, (vu8)lane_select(mask == 0, kept, filler), false);
    }
}
