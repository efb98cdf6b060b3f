// Linear systems.
#include "sample/sample.h"

// A triangle of numbers near 1 has an inverse near a difference, so errors grow only slowly.
TR_SAMPLER(triangular_solve, .ulps = 64, .terms = TR_TERMS_LARGEST)
{
    tr_scale_budget(s, 4);
    tr_shape all = tr_draw_shape(s, 2, tr_chance(s, 4) ? TR_MAX_RANK : 4);
    if (tr_shape_count(all) == 0)
        for (int axis = 0; axis < all.rank; axis++)
            all.extent[axis] = tr_min64(all.extent[axis], 3);
    tr_shape batch = tr_shape_part(all, 0, all.rank - 2);
    int64_t n = tr_min64(all.extent[all.rank - 2], tr_shape_count(batch) > 4 ? 20 : 150);
    int64_t k = all.extent[all.rank - 1];
    if (tr_shape_count(batch) <= 2 && tr_chance(s, 8)) { // a long system with few columns
        n = tr_draw(s, 90, 200);
        k = tr_draw(s, 1, 8);
    }
    int64_t columns = n + tr_break_rule(s, "A is not square");
    int64_t rows = n + tr_break_rule(s, "self has more rows than A");
    tr_set_shape(s, "A", tr_shape_join(tr_draw_broadcast(s, batch), TR_SHAPE(n, columns)));
    tr_set_shape(s, "self", tr_shape_join(tr_draw_broadcast(s, batch), TR_SHAPE(rows, k)));
    if (tr_dtype_in(tr_dtype_of(s, "A"), TR_COMPLEX) && tr_int_of(s, "unitriangular"))
        tr_set_range(s, "A", -1 / (double)(n + 1), 1 / (double)(n + 1));
    else
        tr_set_range(s, "A", 1 - 4 / (double)(n + 8), 1);
    tr_set_range(s, "self", -2, 2);
    tr_set_tolerance(s, 32 + 8 * (double)n, TR_TERMS_LARGEST);
    if (!tr_has(s, "mOut") || tr_dtype_in(tr_dtype_of(s, "self"), TR_HALVES) ||
        tr_dtype_of(s, "self") != tr_dtype_of(s, "A"))
        tr_mark_extension(s);
}

// One large element in each row and column keeps the matrix far from singular, and off the diagonal
// it makes rows change places.
TR_SAMPLER(invertible, .ulps = 256, .terms = TR_TERMS_LARGEST)
{
    enum { MOST_ROWS = 70 };
    double values[MOST_ROWS * MOST_ROWS];
    tr_shape batch = tr_draw_shape(s, 0, 2);
    int64_t n = tr_draw(s, 0, tr_chance(s, 4) ? MOST_ROWS : 6);
    for (int axis = 0; axis < batch.rank; axis++)
        batch.extent[axis] = tr_min64(batch.extent[axis], n > 6 ? 2 : 20);
    int64_t shift = tr_draw(s, 0, n);
    int64_t step = tr_draw(s, 1, 96);
    for (int64_t i = 0; i < n * n; i++)
        values[i] = (double)(i * i * step % 97 - 48) / 64 / (double)n +
                    (i % n == (i / n + shift) % n ? (i % 3 ? 2 : -2) : 0);
    tr_set_shape(s, "self",
                 tr_shape_join(batch, TR_SHAPE(n, n + tr_break_rule(s, "self is not square"))));
    tr_set_values(s, "self", values, n * n);
}
