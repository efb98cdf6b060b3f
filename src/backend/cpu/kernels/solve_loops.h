// Substitution within a strip, for solve.h. Define first what lane.h needs, and SUBSTITUTE.
#pragma once

#include "backend/cpu/kernels/lane.h"
#include "backend/cpu/kernels/solve.h"

static lane coefficient(const tr_strip *s, int64_t row, int64_t col)
{
    return lane_repeat(LANE_DTYPE, s->a.data + row * s->a.stride + col * (VEC_BYTES / LANES));
}

// The columns are independent, so a row's vectors overlap in time.
static void solve_row(const tr_strip *s, int64_t row, int64_t first, int64_t end)
{
    lane a[TR_MATMUL_TILE_ROWS];
    for (int64_t col = first; col < end; col++)
        a[col] = -coefficient(s, row, col);
    const lane diagonal = coefficient(s, row, row);
    const bool divides = !s->solve->has_unit_diagonal;
    for (int64_t panel = 0; panel < s->panels; panel++) {
        lane(*x)[2] = (lane(*)[2])(s->x.data + panel * s->x.stride);
        lane rest[2] = {x[row][0], x[row][1]};
        for (int64_t v = 0; v < 2 && s->known.data; v++)
            rest[v] -=
                (lane)vec_load(s->known.data + row * s->known.stride + (2 * panel + v) * VEC_BYTES);
        for (int64_t col = first; col < end; col++)
            for (int v = 0; v < 2; v++)
                rest[v] = lane_fma(a[col], x[col][v], rest[v]);
        for (int v = 0; v < 2; v++)
            x[row][v] = divides ? lane_div(rest[v], diagonal) : rest[v];
    }
}

void SUBSTITUTE(const tr_strip *strip)
{
    const tr_strip s = *strip;
    for (int64_t solved = 0; solved < s.rows; solved++) {
        if (s.solve->is_upper)
            solve_row(&s, s.rows - 1 - solved, s.rows - solved, s.rows);
        else
            solve_row(&s, solved, 0, solved);
    }
}
