#include "backend/cpu/kernels/move.h"

#include "backend/cpu/kernels/vec_dot.h"

typedef struct {
    int64_t extent, to, from;
} loop;

// Two loops over items of `size` bytes: elements, or runs of them that are dense on both sides.
typedef struct {
    loop outer, inner;
    int64_t size;
} plane;

enum {
    PART_BYTES = 16,
    SHORT_LOOP = 8,
    LINES_AHEAD = 16,
    ITEMS_AHEAD = 256,
    CACHED_PLANE_BYTES = 16 << 10, // only tensors too large for the cache come in larger ones
};

TR_INLINE void move_line(char *to, const char *from, loop along, int64_t size)
{
    // Constant strides let the compiler vectorise a fill and a reversal.
    if (along.to == size && along.from == 0) {
        char item[TR_MAX_ELEMENT_SIZE];
        memcpy(item, from, (size_t)size);
        for (int64_t i = 0; i < along.extent; i++)
            memcpy(to + i * size, item, (size_t)size);
    } else if (along.to == size && along.from == -size) {
        for (int64_t i = 0; i < along.extent; i++)
            memcpy(to + i * size, from - i * size, (size_t)size);
    } else {
        int64_t i = 0;
        for (; along.to == size && i + 4 <= along.extent; i += 4) {
            const char *first = from + i * along.from;
            vec_prefetch(first, ITEMS_AHEAD * along.from);
            move_four(to + i * size,
                      (const char *[]){first, first + along.from, first + 2 * along.from,
                                       first + 3 * along.from},
                      size);
        }
#pragma GCC unroll 4
        for (; i < along.extent; i++)
            memcpy(to + i * along.to, from + i * along.from, (size_t)size);
    }
}

// Writes PART_BYTES / size rows of one vector each, from the columns that hold them.
TR_INLINE void transpose_tile(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                              int64_t size)
{
    const int64_t rows = PART_BYTES / size;
    vu8 v[PART_BYTES];
#pragma GCC unroll 16
    for (int64_t i = 0; i < rows; i++)
        v[i] = vec_load_parts(from + i * from_stride, rows * from_stride);
    vec_transpose_parts(v, size);
#pragma GCC unroll 16
    for (int64_t i = 0; i < rows; i++)
        vec_store(to + i * to_stride, v[i], false);
}

// Ragged edges are whole tiles that overlap their neighbours. The source is read along its lines,
// so that each is fetched once whatever its stride does to the cache's sets.
TR_INLINE void transpose(char *to, const char *from, plane p, int64_t size)
{
    const int64_t tile_rows = PART_BYTES / size;
    const int64_t tile_cols = VEC_BYTES / size;
    bool is_large = p.inner.extent * p.outer.extent * size > CACHED_PLANE_BYTES;
    for (int64_t next_col = 0; next_col < p.inner.extent; next_col += tile_cols) {
        int64_t col = tr_min64(next_col, p.inner.extent - tile_cols);
        for (int64_t ahead = col + LINES_AHEAD; is_large && ahead < col + LINES_AHEAD + tile_cols;
             ahead++)
            for (int64_t line = 0; line < p.outer.extent * size + size; line += CACHE_LINE)
                vec_prefetch(from,
                             ahead * p.inner.from + tr_min64(line, p.outer.extent * size - 1));
        for (int64_t next_row = 0; next_row < p.outer.extent; next_row += tile_rows) {
            int64_t row = tr_min64(next_row, p.outer.extent - tile_rows);
            transpose_tile(to + row * p.outer.to + col * size, p.outer.to,
                           from + col * p.inner.from + row * size, p.inner.from, size);
        }
    }
}

static bool is_transpose(loop outer, loop inner, int64_t size)
{
    return size < PART_BYTES && inner.to == size && outer.from == size &&
           inner.extent * size >= VEC_BYTES && outer.extent * size >= PART_BYTES;
}

// Between a few rows and one run that interleaves them, such as the channels of an image. With a
// constant number of rows, the compiler does it with shuffles.
TR_INLINE void weave(char *restrict to, const char *restrict from, plane p, int64_t rows,
                     int64_t size)
{
    if (p.outer.from == size)
        for (int64_t i = 0; i < p.inner.extent; i++) {
#pragma GCC unroll 4
            for (int64_t row = 0; row < rows; row++)
                memcpy(to + row * p.outer.to + i * size, from + (i * rows + row) * size,
                       (size_t)size);
        }
    else
        for (int64_t i = 0; i < p.inner.extent; i++) {
#pragma GCC unroll 4
            for (int64_t row = 0; row < rows; row++)
                memcpy(to + (i * rows + row) * size, from + row * p.outer.from + i * size,
                       (size_t)size);
        }
}

static bool is_weave(plane p)
{
    if (p.outer.extent < 2 || p.outer.extent > 4)
        return false;
    int64_t woven = p.outer.extent * p.size;
    if (p.outer.from == p.size)
        return p.inner.from == woven && p.inner.to == p.size;
    return p.outer.to == p.size && p.inner.to == woven && p.inner.from == p.size;
}

TR_INLINE void move_elements(char *to, const char *from, plane p, int64_t size)
{
    if (is_transpose(p.outer, p.inner, size)) {
        transpose(to, from, p, size);
        return;
    }
    if (VEC_IS_CURRENT && size <= 4 && is_weave(p)) {
        if (p.outer.extent == 2)
            weave(to, from, p, 2, size);
        else if (p.outer.extent == 3)
            weave(to, from, p, 3, size);
        else
            weave(to, from, p, 4, size);
        return;
    }
    for (int64_t i = 0; i < p.outer.extent; i++)
        move_line(to + i * p.outer.to, from + i * p.outer.from, p.inner, size);
}

static void move_runs(char *to, const char *from, plane p, bool streams)
{
    for (int64_t i = 0; i < p.outer.extent; i++)
        for (int64_t j = 0; j < p.inner.extent; j++)
            move_run(to + i * p.outer.to + j * p.inner.to,
                     from + i * p.outer.from + j * p.inner.from, p.size, streams);
}

static void move_plane(char *to, const char *from, plane p, bool streams)
{
    switch (p.size) {
    case 1:
        move_elements(to, from, p, 1);
        break;
    case 2:
        move_elements(to, from, p, 2);
        break;
    case 4:
        move_elements(to, from, p, 4);
        break;
    case 8:
        move_elements(to, from, p, 8);
        break;
    case 16:
        move_elements(to, from, p, 16);
        break;
    default:
        move_runs(to, from, p, streams);
    }
}

// Lists the loops that turn, innermost first, merging those that continue each other. Leading
// dense ones grow `size` instead. Returns their number.
static int list_loops(const tr_box *box, const int64_t *to_stride, const int64_t *from_stride,
                      loop *loops, int64_t *size)
{
    int count = 0;
    int64_t dense = box->size;
    for (int axis = box->rank - 1; axis >= 0; axis--) {
        loop next = {box->extent[axis], to_stride ? to_stride[axis] : dense,
                     from_stride ? from_stride[axis] : dense};
        dense *= next.extent;
        if (next.extent == 1)
            continue;
        loop *last = count ? &loops[count - 1] : NULL;
        if (!last && next.to == *size && next.from == *size)
            *size *= next.extent;
        else if (last && next.to == last->to * last->extent &&
                 next.from == last->from * last->extent)
            last->extent *= next.extent;
        else
            loops[count++] = next;
    }
    return count;
}

static void swap_loops(loop *a, loop *b)
{
    loop kept = *a;
    *a = *b;
    *b = kept;
}

// Puts first a pair of loops that transpose in registers or, failing that, a long one. A box is
// small enough for any order to stay in the cache.
static void choose_inner_loops(loop *loops, int count, int64_t size)
{
    for (int k = 1; k < count; k++) {
        if (is_transpose(loops[0], loops[k], size))
            swap_loops(&loops[0], &loops[k]);
        if (is_transpose(loops[k], loops[0], size)) {
            swap_loops(&loops[1], &loops[k]);
            return;
        }
    }
    if (count > 1 && is_weave((plane){loops[0], loops[1], size})) {
        swap_loops(&loops[0], &loops[1]);
        return;
    }
    for (int place = 0; place < 2 && size < CACHE_LINE; place++)
        for (int k = place + 1; k < count; k++)
            if (loops[place].extent < SHORT_LOOP && loops[k].extent > loops[place].extent)
                swap_loops(&loops[place], &loops[k]);
}

void tr_move_box(const tr_box *box, char *to, const int64_t *to_stride, const char *from,
                 const int64_t *from_stride, bool streams)
{
    loop loops[TR_MAX_RANK];
    loops[0] = loops[1] = (loop){1, 0, 0};
    int64_t size = box->size;
    int count = list_loops(box, to_stride, from_stride, loops, &size);
    choose_inner_loops(loops, count, size);
    int64_t index[TR_MAX_RANK] = {0};
    for (int k = 2;; k = 2) {
        move_plane(to, from, (plane){loops[1], loops[0], size}, streams);
        for (; k < count && ++index[k] == loops[k].extent; k++) {
            to -= (index[k] - 1) * loops[k].to;
            from -= (index[k] - 1) * loops[k].from;
            index[k] = 0;
        }
        if (k >= count)
            return;
        to += loops[k].to;
        from += loops[k].from;
    }
}
