#include "plan/tiling.h"

#include <string.h>

enum {
    // Below about this much traffic, handing work to a thread costs more than it saves.
    BYTES_PER_THREAD = 40 << 10,
    BLOCKS_PER_THREAD = 4,
};

static void set_loop(tr_nest *nest, int loop, const tr_view *views, int axis)
{
    nest->shape[loop] = views[0].shape[axis];
    for (int i = 0; i < nest->operands; i++)
        nest->stride[i][loop] = views[i].stride[axis] * tr_dtype_size(views[i].dtype);
}

static void copy_loop(tr_nest *nest, int to, int from)
{
    nest->shape[to] = nest->shape[from];
    for (int i = 0; i < nest->operands; i++)
        nest->stride[i][to] = nest->stride[i][from];
}

static void reverse_loop(tr_nest *nest, int loop)
{
    for (int i = 0; i < nest->operands; i++) {
        nest->start[i] += (nest->shape[loop] - 1) * nest->stride[i][loop];
        nest->stride[i][loop] = -nest->stride[i][loop];
    }
}

// Whether, for every operand, a step of `outer` continues where `inner` ends.
static bool continues(const tr_nest *nest, int outer, int inner)
{
    for (int i = 0; i < nest->operands; i++) {
        int64_t length;
        if (__builtin_mul_overflow(nest->shape[inner], nest->stride[i][inner], &length) ||
            length != nest->stride[i][outer])
            return false;
    }
    return true;
}

// The axes that need a loop, by falling stride. Returns their number.
static int order_axes(const tr_view *view, unsigned skip, int order[TR_MAX_RANK])
{
    int count = 0;
    for (int axis = 0; axis < view->rank; axis++) {
        if (view->shape[axis] == 1 || (skip >> axis & 1))
            continue;
        int place = count++;
        int64_t stride = tr_abs64(view->stride[axis]);
        for (; place > 0 && tr_abs64(view->stride[order[place - 1]]) < stride; place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }
    return count;
}

// The short cut for most small calls: dense views are one loop.
static bool nest_dense(tr_nest *nest, const tr_view *views)
{
    int64_t count = 1;
    for (int axis = views[0].rank - 1; axis >= 0; axis--) {
        for (int i = 0; i < nest->operands && views[0].shape[axis] > 1; i++)
            if (views[i].stride[axis] != count)
                return false;
        count *= views[0].shape[axis];
    }
    nest->rank = 1;
    nest->shape[0] = count;
    for (int i = 0; i < nest->operands; i++)
        nest->stride[i][0] = tr_dtype_size(views[i].dtype);
    return true;
}

void tr_nest_of(tr_nest *nest, const tr_view *views, int count, unsigned skip)
{
    nest->operands = count;
    memset(nest->start, 0, sizeof nest->start);
    if (!skip && nest_dense(nest, views))
        return;
    nest->shape[0] = 1;
    for (int i = 0; i < count; i++)
        nest->stride[i][0] = 0;
    int order[TR_MAX_RANK];
    int axes = order_axes(&views[0], skip, order);
    int rank = 0;
    for (int k = 0; k < axes; k++) {
        set_loop(nest, rank, views, order[k]);
        if (nest->stride[0][rank] < 0)
            reverse_loop(nest, rank);
        if (rank > 0 && continues(nest, rank - 1, rank)) {
            nest->shape[rank] *= nest->shape[rank - 1];
            copy_loop(nest, rank - 1, rank);
        } else {
            rank++;
        }
    }
    nest->rank = rank ? rank : 1;
}

void tr_nest_insert(tr_nest *nest, int position, const tr_view *views, int axis)
{
    for (int loop = nest->rank++; loop > position; loop--)
        copy_loop(nest, loop, loop - 1);
    set_loop(nest, position, views, axis);
}

static void move_entry(int64_t *list, int from, int to)
{
    int64_t moved = list[from];
    for (int step = from < to ? 1 : -1; from != to; from += step)
        list[from] = list[from + step];
    list[to] = moved;
}

void tr_nest_move(tr_nest *nest, int from, int to)
{
    move_entry(nest->shape, from, to);
    for (int i = 0; i < nest->operands; i++)
        move_entry(nest->stride[i], from, to);
}

void tr_nest_bring_longest(tr_nest *nest, int last)
{
    int longest = last;
    for (int loop = last - 1; loop >= 0; loop--)
        if (nest->shape[loop] > nest->shape[longest])
            longest = loop;
    tr_nest_move(nest, longest, last);
}

int64_t tr_nest_count(const tr_nest *nest)
{
    int64_t count = 1;
    for (int loop = 0; loop < nest->rank; loop++)
        count *= nest->shape[loop];
    return count;
}

void tr_tiling_begin(tr_tiling *tiling, int cores, int64_t bytes)
{
    for (int loop = 0; loop < TR_MAX_RANK; loop++)
        tiling->tile[loop] = 1;
    tiling->variant = 0;
    tiling->unit = 1;
    tiling->scratch = 0;
    tiling->packed = 0;
    tiling->threads = (int)tr_max64(1, tr_min64(cores, bytes / BYTES_PER_THREAD));
}

int64_t tr_block_points(const tr_tiling *tiling, int64_t most)
{
    most = tr_max64(most, 1);
    if (tiling->threads == 1)
        return most;
    int64_t blocks = (int64_t)tiling->threads * BLOCKS_PER_THREAD;
    return tr_min64(most, tr_ceil_div(tr_nest_count(&tiling->nest), blocks));
}

void tr_grow_tile(tr_tiling *tiling, int innermost, int outermost, int64_t points)
{
    for (int loop = innermost; loop >= outermost && loop >= 0; loop--) {
        int64_t extent = tiling->nest.shape[loop];
        if (extent > points) {
            // A multiple of 64 keeps the blocks of a dense row on cache-line boundaries.
            tiling->tile[loop] = points > 64 ? points & -64 : tr_max64(points, 1);
            return;
        }
        tiling->tile[loop] = extent;
        if (loop > 0)
            points /= extent;
    }
}

void tr_tiling_end(tr_tiling *tiling)
{
    tiling->blocks = 1;
    for (int loop = 0; loop < tiling->nest.rank; loop++)
        if (tiling->tile[loop] < tiling->nest.shape[loop])
            tiling->blocks *= tr_ceil_div(tiling->nest.shape[loop], tiling->tile[loop]);
    tiling->threads = (int)tr_min64(tiling->threads, tiling->blocks);
}

void tr_block_at(const tr_tiling *tiling, int64_t index, tr_block *block)
{
    const tr_nest *nest = &tiling->nest;
    memcpy(block->offset, nest->start, sizeof block->offset);
    for (int loop = nest->rank - 1; loop >= 0; loop--) {
        int64_t origin = 0;
        if (index > 0) {
            int64_t tiles = tr_ceil_div(nest->shape[loop], tiling->tile[loop]);
            origin = index % tiles * tiling->tile[loop];
            index /= tiles;
            for (int i = 0; i < nest->operands; i++)
                block->offset[i] += origin * nest->stride[i][loop];
        }
        block->origin[loop] = origin;
        block->extent[loop] = tr_min64(tiling->tile[loop], nest->shape[loop] - origin);
    }
}
