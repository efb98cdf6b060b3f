// Scans many f32 rows, four at a time.
#include "backend/cpu/kernels/scan.h"
#include "backend/cpu/kernels/vec_dot.h"

#if VEC_BYTES == 32
// Eight steps of four f32 rows, from the elements at `at` bytes. Transposed, each step is one
// addition in f64, where a single row takes five and as many shuffles.
TR_INLINE void scan_four_by_eight(const tr_panel *p, int64_t at, int64_t line, bool is_reversed,
                                  vf64 *sum, vu8 result[4])
{
    for (int k = 0; k < 4; k++)
        result[k] = vec_load(p->in + (line + k) * p->in_line + at);
    vec_transpose_parts(result, sizeof(float));
    vhalf_f32 step[8];
    for (int k = 0; k < 4; k++)
        vf32_split_parts((vf32)result[k], &step[k], &step[k + 4]);
#pragma GCC unroll 8
    for (int turn = 0; turn < 8; turn++) {
        int k = is_reversed ? 7 - turn : turn;
        vf64 before = *sum;
        *sum += vf64_from_f32(step[k]);
        step[k] = vf64_to_f32(p->is_exclusive ? before : *sum);
    }
    for (int k = 0; k < 4; k++)
        result[k] = (vu8)vf32_join_parts(step[k], step[k + 4]);
    vec_transpose_parts(result, sizeof(float));
}

// Two turns at a time write a whole cache line of each row, as streaming needs.
TR_INLINE void scan_four_rows(const tr_panel *p, int64_t line, int64_t steps, bool is_reversed)
{
    const int64_t stride = is_reversed ? -VEC_BYTES : VEC_BYTES;
    char *out = p->out + line * p->out_line;
    int64_t at = is_reversed ? (int64_t)sizeof(float) - VEC_BYTES : 0;
    bool streams =
        p->streams && !is_reversed && ((uintptr_t)out | (uintptr_t)p->out_line) % CACHE_LINE == 0;
    vf64 sum = (vf64)vec_load((double *)p->sums + line);
    vu8 result[2][4];
    for (; steps >= 16; steps -= 16, at += 2 * stride) {
        scan_four_by_eight(p, at, line, is_reversed, &sum, result[0]);
        scan_four_by_eight(p, at + stride, line, is_reversed, &sum, result[1]);
        for (int k = 0; k < 4; k++) {
            vec_prefetch(p->in, (line + k) * p->in_line + at + 16 * stride);
            if (!streams)
                vec_prefetch(out, k * p->out_line + at + 16 * stride);
            vec_store(out + k * p->out_line + at, result[0][k], streams);
            vec_store(out + k * p->out_line + at + stride, result[1][k], streams);
        }
    }
    if (steps) {
        scan_four_by_eight(p, at, line, is_reversed, &sum, result[0]);
        for (int k = 0; k < 4; k++)
            vec_store(out + k * p->out_line + at, result[0][k], false);
    }
    vec_store((double *)p->sums + line, (vu8)sum, false);
}

int64_t tr_scan_row_fours(const tr_panel *shared)
{
    const tr_panel p = *shared;
    int64_t steps = p.steps - p.steps % 8;
    for (int64_t line = 0; line + 4 <= p.lines; line += 4) {
        if (p.in_step < 0)
            scan_four_rows(&p, line, steps, true);
        else
            scan_four_rows(&p, line, steps, false);
    }
    return steps;
}
#else
// Narrower vectors gain nothing over the scalar loops.
int64_t tr_scan_row_fours(const tr_panel *shared)
{
    (void)shared;
    return 0;
}
#endif
