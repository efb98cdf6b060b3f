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

// Writes PART_BYTES / size rows of `bytes` each, a vector or a part, from the columns that hold
// them.
TR_INLINE void transpose_tile(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                              int64_t size, int64_t bytes)
{
    const int64_t rows = PART_BYTES / size;
    vu8 v[PART_BYTES];
#pragma GCC unroll 16
    for (int64_t i = 0; i < rows; i++)
        v[i] = vec_load_parts(from + i * from_stride, bytes > PART_BYTES ? rows * from_stride : 0);
    vec_transpose_parts(v, size);
#pragma GCC unroll 16
    for (int64_t i = 0; i < rows; i++) {
        const vu8 row = v[i];
        if (bytes == VEC_BYTES)
            vec_store(to + i * to_stride, row, false);
        else
            memcpy(to + i * to_stride, &row, PART_BYTES);
    }
}

// Ragged edges are whole tiles that overlap their neighbours. The source is read along its lines,
// so that each is fetched once whatever its stride does to the cache's sets.
TR_INLINE void transpose(char *to, const char *from, plane p, int64_t size, int64_t bytes)
{
    const int64_t tile_rows = PART_BYTES / size;
    const int64_t tile_cols = bytes / size;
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
                           from + col * p.inner.from + row * size, p.inner.from, size, bytes);
        }
    }
}

static bool is_transpose(loop outer, loop inner, int64_t size)
{
    return size < PART_BYTES && !(size & (size - 1)) && inner.to == size && outer.from == size &&
           inner.extent * size >= (size < 8 ? PART_BYTES : VEC_BYTES) &&
           outer.extent * size >= PART_BYTES;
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

static bool is_weave(loop outer, loop inner, int64_t size)
{
    if (!VEC_IS_CURRENT || size > 4 || size == 3 || outer.extent < 2 || outer.extent > 4 ||
        inner.extent < SHORT_LOOP)
        return false;
    int64_t woven = outer.extent * size;
    if (outer.from == size)
        return inner.from == woven && inner.to == size;
    return outer.to == size && inner.to == woven && inner.from == size;
}

// Each element twice, as in upsampling. The last vector may overlap the one before.
TR_INLINE void double_line(char *to, const char *from, int64_t bytes, int64_t size)
{
    for (int64_t next = 0; next < bytes; next += VEC_BYTES) {
        const int64_t at = tr_min64(next, bytes - VEC_BYTES);
        vec_prefetch(to, 2 * at + PREFETCH_DISTANCE);
        vu8 v[2];
        vec_double(v, from + at, size);
        vec_store(to + 2 * at, v[0], false);
        vec_store(to + 2 * at + VEC_BYTES, v[1], false);
    }
}

// Runs of more than `piece` bytes, and at most twice that. Where they lie side by side, as the
// pixels of a mirrored row do, a whole double piece may spill into the next.
TR_INLINE void move_short_runs(char *to, const char *from, plane p, size_t piece)
{
    const bool spills = 2 * piece <= PART_BYTES && p.inner.to == p.size && p.inner.from == -p.size;
    const int64_t spilled = spills ? p.inner.extent - 1 : 0;
    for (int64_t i = 0; i < p.outer.extent; i++, to += p.outer.to, from += p.outer.from) {
        move_ends(to, from, p.size, piece);
        int64_t j = 1;
#pragma GCC unroll 4
        for (; j < spilled; j++)
            memcpy(to + j * p.size, from - j * p.size, 2 * piece);
        for (; j < p.inner.extent; j++)
            move_ends(to + j * p.inner.to, from + j * p.inner.from, p.size, piece);
    }
}

TR_INLINE void move_runs(char *to, const char *from, plane p, bool streams)
{
    if (p.size < 4)
        move_short_runs(to, from, p, 2);
    else if (p.size < 8)
        move_short_runs(to, from, p, 4);
    else if (p.size < 16)
        move_short_runs(to, from, p, 8);
    else if (p.size <= 32)
        move_short_runs(to, from, p, 16);
    else if (p.size < CACHE_LINE && p.size <= (int64_t)2 * VEC_BYTES)
        move_short_runs(to, from, p, VEC_BYTES);
    else
        for (int64_t i = 0; i < p.outer.extent; i++)
            for (int64_t j = 0; j < p.inner.extent; j++)
                move_run(to + i * p.outer.to + j * p.inner.to,
                         from + i * p.outer.from + j * p.inner.from, p.size, streams);
}

#define EACH_METHOD(X) \
    X(RUNS) X(STREAMED_RUNS) X(LINES) X(DOUBLED) X(TILES) X(NARROW_TILES) X(WOVEN)
#define NAME_METHOD(NAME) BY_##NAME,
typedef enum { EACH_METHOD(NAME_METHOD) } method;

static method method_for(const loop *loops, int64_t size, bool streams)
{
    const bool has_vector = loops[0].extent * size >= VEC_BYTES;
    if (size > TR_MAX_ELEMENT_SIZE || size & (size - 1))
        return streams ? BY_STREAMED_RUNS : BY_RUNS;
    if (is_transpose(loops[1], loops[0], size))
        return has_vector ? BY_TILES : BY_NARROW_TILES;
    if (!is_weave(loops[1], loops[0], size))
        return BY_LINES;
    return loops[1].extent == 2 && loops[1].from == 0 && has_vector ? BY_DOUBLED : BY_WOVEN;
}

// Runs the innermost three loops.
TR_INLINE void move_planes(method how, char *to, const char *from, const loop *loops, int64_t size)
{
    const plane p = {loops[1], loops[0], size};
    const loop planes = loops[2];
    for (int64_t k = 0; k < planes.extent; k++, to += planes.to, from += planes.from) {
        if (how == BY_RUNS || how == BY_STREAMED_RUNS)
            move_runs(to, from, p, how == BY_STREAMED_RUNS);
        else if (how == BY_LINES)
            for (int64_t i = 0; i < p.outer.extent; i++)
                move_line(to + i * p.outer.to, from + i * p.outer.from, p.inner, size);
        else if (how == BY_DOUBLED)
            double_line(to, from, p.inner.extent * size, size);
        else if (how != BY_WOVEN)
            transpose(to, from, p, size, how == BY_TILES ? VEC_BYTES : PART_BYTES);
        else if (p.outer.extent == 2)
            weave(to, from, p, 2, size);
        else if (p.outer.extent == 3)
            weave(to, from, p, 3, size);
        else
            weave(to, from, p, 4, size);
    }
}

// With the size as a constant, for the sizes that the method takes.
TR_INLINE void move_by(method how, char *to, const char *from, const loop *loops, int64_t size)
{
    if (how == BY_RUNS || how == BY_STREAMED_RUNS)
        move_planes(how, to, from, loops, size);
    else if (size == 1)
        move_planes(how, to, from, loops, 1);
    else if (size == 2)
        move_planes(how, to, from, loops, 2);
    else if (size == 4 || (how != BY_LINES && how != BY_TILES))
        move_planes(how, to, from, loops, 4);
    else if (size == 8 || how != BY_LINES)
        move_planes(how, to, from, loops, 8);
    else
        move_planes(how, to, from, loops, 16);
}

// Each method is a function of its own, or every call would pay for setting up all of them.
typedef void mover(char *to, const char *from, const loop *loops, int64_t size);
#define DEFINE_MOVER(NAME)                                                               \
    static void move_##NAME(char *to, const char *from, const loop *loops, int64_t size) \
    {                                                                                    \
        move_by(BY_##NAME, to, from, loops, size);                                       \
    }
#define LIST_MOVER(NAME) move_##NAME,
EACH_METHOD(DEFINE_MOVER)
static mover *const movers[] = {EACH_METHOD(LIST_MOVER)};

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
    if (count > 1 && is_weave(loops[0], loops[1], size)) {
        swap_loops(&loops[0], &loops[1]);
        return;
    }
    for (int place = 0; place < 3 && size < CACHE_LINE; place++)
        for (int k = place + 1; k < count; k++)
            if (loops[place].extent < SHORT_LOOP && loops[k].extent > loops[place].extent)
                swap_loops(&loops[place], &loops[k]);
}

void tr_move_box(const tr_box *box, char *to, const int64_t *to_stride, const char *from,
                 const int64_t *from_stride, bool streams)
{
    loop loops[TR_MAX_RANK];
    loops[0] = loops[1] = loops[2] = (loop){1, 0, 0};
    int64_t size = box->size;
    int count = list_loops(box, to_stride, from_stride, loops, &size);
    choose_inner_loops(loops, count, size);
    mover *const move = movers[method_for(loops, size, streams)];
    int64_t index[TR_MAX_RANK] = {0};
    for (int k = 3;; k = 3) {
        move(to, from, loops, size);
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
