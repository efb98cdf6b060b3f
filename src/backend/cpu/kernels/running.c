// The running step. Every value passes through as the bits of an f64, an i64 or a u64.
#include "plan/steps/running.h"
#include "backend/cpu/kernels/pieces.h"

// Constants, so that each use is compiled on its own.
typedef struct {
    bool is_product, is_float;
} form;

typedef struct {
    tr_rows x, out, places;
    int64_t rows, cols;
    int64_t first; // the place in its line of the piece's first element
    bool is_across;
    uint64_t flip;  // these bits, flipped, make the wanted extreme the largest f64 or i64
    uint64_t *bits; // the state of each line
    int64_t *place;
} piece;

TR_INLINE double as_real(uint64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

TR_INLINE bool replaces(form f, uint64_t x, uint64_t so_far)
{
    double real = as_real(x);
    double best = as_real(so_far);
    if (f.is_float)
        return (real >= best) | (real != real);
    return (int64_t)x >= (int64_t)so_far;
}

// A float product is kept in `real`, so that it stays in its own kind of register.
typedef struct {
    uint64_t bits;
    double real;
    int64_t place;
} state;

TR_INLINE state load_state(const piece *p, int64_t line)
{
    return (state){p->bits[line], as_real(p->bits[line]), p->place[line]};
}

TR_INLINE void store_value(form f, void *to, state s)
{
    memcpy(to, f.is_product && f.is_float ? (void *)&s.real : &s.bits, 8);
}

TR_INLINE void store_state(form f, const piece *p, int64_t line, state s)
{
    store_value(f, p->bits + line, s);
    if (!f.is_product)
        p->place[line] = s.place;
}

TR_INLINE state advance(form f, const piece *p, int64_t row, int64_t col, int64_t place, state s)
{
    uint64_t x;
    memcpy(&x, p->x.data + row * p->x.stride + col * 8, 8);
    if (f.is_product) {
        s.bits *= x;
        s.real *= as_real(x);
    } else {
        bool is_taken = replaces(f, x ^ p->flip, s.bits ^ p->flip);
        s.bits = is_taken ? x : s.bits;
        s.place = is_taken ? place : s.place;
        memcpy(p->places.data + row * p->places.stride + col * 8, &s.place, 8);
    }
    store_value(f, p->out.data + row * p->out.stride + col * 8, s);
    return s;
}

TR_INLINE void run_as(form f, piece p)
{
    for (int64_t row = 0; p.is_across && row < p.rows; row++)
        for (int64_t col = 0; col < p.cols; col++)
            store_state(f, &p, col, advance(f, &p, row, col, p.first + row, load_state(&p, col)));
    for (int64_t row = 0; !p.is_across && row < p.rows; row++) {
        state s = load_state(&p, row);
        for (int64_t col = 0; col < p.cols; col++)
            s = advance(f, &p, row, col, p.first + col, s);
        store_state(f, &p, row, s);
    }
}

static void run_piece(form f, const piece *p)
{
    if (f.is_product && f.is_float)
        run_as((form){true, true}, *p);
    else if (f.is_product)
        run_as((form){true, false}, *p);
    else if (f.is_float)
        run_as((form){false, true}, *p);
    else
        run_as((form){false, false}, *p);
}

static const uint64_t sign_bit = (uint64_t)1 << 63;

static uint64_t flip_for(tr_running_function function, tr_dtype dtype)
{
    uint64_t reversal = function != TR_RUNNING_MIN ? 0 : dtype == TR_F64 ? sign_bit : UINT64_MAX;
    return dtype == TR_U64 ? reversal ^ sign_bit : reversal;
}

// One, or a value that any element replaces.
static uint64_t first_state(form f, uint64_t flip)
{
    uint64_t bits = f.is_product ? 1 : sign_bit;
    if (f.is_float)
        memcpy(&bits, &(double){f.is_product ? 1 : -__builtin_inf()}, sizeof bits);
    return bits ^ flip;
}

static void run_group(tr_cursor *cursor, char *scratch)
{
    const tr_running_params *running = cursor->job->step->params;
    tr_dtype given = cursor->job->step->operand[TR_RUNNING_IN].dtype;
    form f = {running->function == TR_RUNNING_PRODUCT, tr_dtype_in(given, TR_FLOATS)};
    tr_dtype dtype = f.is_float ? TR_F64 : given == TR_U64 ? TR_U64 : TR_I64;
    int64_t array = tr_line_values_bytes(cursor->lines);
    int64_t buffer = tr_piece_bytes(cursor->lines);
    char *out = scratch + TR_RUNNING_ARRAYS * array;
    char *places = out + buffer;
    cursor->staging = out + 3 * buffer;
    piece p = {.is_across = cursor->lines->is_across,
               .flip = f.is_product ? 0 : flip_for(running->function, dtype),
               .bits = (uint64_t *)scratch,
               .place = memset(scratch + array, 0, (size_t)array)};
    for (int64_t line = 0; line < cursor->count; line++)
        p.bits[line] = first_state(f, p.flip);
    for (int64_t i = 0; i < cursor->lines->pieces.blocks; i++, tr_next_piece(cursor)) {
        p.x = tr_fetch_piece(cursor, TR_RUNNING_IN, dtype, false, out + 2 * buffer);
        p.out = tr_place_piece(cursor, TR_RUNNING_OUT, dtype, out);
        if (!f.is_product)
            p.places = tr_place_piece(cursor, TR_RUNNING_PLACES, TR_I64, places);
        p.rows = cursor->rows;
        p.cols = cursor->cols;
        p.first = cursor->piece.origin[0];
        run_piece(f, &p);
        if (p.out.data == out)
            tr_deliver_piece(cursor, TR_RUNNING_OUT, p.out);
        if (!f.is_product && p.places.data == places)
            tr_deliver_piece(cursor, TR_RUNNING_PLACES, p.places);
    }
}

static void run_groups(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    tr_lines lines;
    tr_running_lines(&lines, work->job->step, &work->tiling);
    tr_cursor cursor = {.job = work->job, .lines = &lines};
    tr_block block;
    tr_block_at(&work->tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(&work->tiling, &block)) {
        tr_begin_group(&cursor, &work->tiling, &block, 0, 0);
        run_group(&cursor, scratch);
    }
}

TR_CPU_STEP(running)(const tr_job *job)
{
    return tr_run_blocks(job, run_groups);
}
