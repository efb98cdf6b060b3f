// The running step. A line's state is the bits of an f64, an i64 or a u64.
#include "plan/steps/running.h"
#include "backend/cpu/kernels/pieces.h"
#include "backend/cpu/kernels/unaligned.h"
#include "backend/cpu/kernels/vec_dot.h"

enum { PREFETCHED_COLUMNS = 256 }; // the processor follows wider rows by itself

// Constants, so that each use is compiled on its own.
typedef struct {
    bool is_product, is_float;
    bool is_narrow; // x and out are f32
} form;

typedef struct {
    tr_rows x, out, places;
    int64_t rows, cols;
    int64_t first; // the place in its line of the piece's first element
    bool is_across;
    int64_t x_ahead, out_ahead; // bytes to the next piece
    uint64_t flip;  // these bits, flipped, make the wanted extreme the largest f64 or i64
    uint64_t *bits; // the state of each line
    int64_t *place;
} piece;

TR_INLINE double as_real(uint64_t bits)
{
    return READ(double, &bits);
}

TR_INLINE bool replaces(form f, uint64_t x, uint64_t so_far)
{
    double real = as_real(x);
    double best = as_real(so_far);
    if (f.is_float)
        return (real >= best) | (real != real);
    return (int64_t)x >= (int64_t)so_far;
}

TR_INLINE uint64_t as_bits(double real)
{
    return READ(uint64_t, &real);
}

TR_INLINE uint64_t load_value(form f, const char *row, int64_t col)
{
    return f.is_narrow ? as_bits(READ(float, row + col * 4)) : READ(uint64_t, row + col * 8);
}

TR_INLINE void store_value(form f, char *row, int64_t col, uint64_t bits)
{
    if (f.is_narrow)
        memcpy(row + col * 4, &(float){(float)as_real(bits)}, 4);
    else
        memcpy(row + col * 8, &bits, 8);
}

TR_INLINE uint64_t product(form f, uint64_t a, uint64_t b)
{
    return f.is_float ? as_bits(as_real(a) * as_real(b)) : a * b;
}

// One step of every line. The compiler vectorises it.
TR_INLINE void advance_across(form f, piece p, int64_t row, const char *restrict x,
                              char *restrict out, char *restrict places, uint64_t *restrict bits,
                              int64_t *restrict place)
{
    for (int64_t col = 0; col < p.cols; col++) {
        uint64_t value = load_value(f, x, col);
        if (f.is_product) {
            bits[col] = product(f, bits[col], value);
        } else {
            int64_t is_taken = -(int64_t)replaces(f, value ^ p.flip, bits[col] ^ p.flip);
            bits[col] ^= (bits[col] ^ value) & (uint64_t)is_taken;
            place[col] ^= (place[col] ^ (p.first + row)) & is_taken;
            memcpy(places + col * 8, &place[col], 8);
        }
        store_value(f, out, col, bits[col]);
    }
}

TR_INLINE void multiply_along(form f, piece p, int64_t row, const char *x, char *out)
{
    uint64_t bits = p.bits[row];
    double real = as_real(bits); // so that it stays in its own kind of register
    for (int64_t col = 0; col < p.cols; col++) {
        bits *= load_value(f, x, col);
        real *= as_real(load_value(f, x, col));
        store_value(f, out, col, f.is_float ? as_bits(real) : bits);
    }
    p.bits[row] = f.is_float ? as_bits(real) : bits;
}

// An extreme seldom changes, so each has a loop for the elements that it outlasts.
TR_INLINE void compare_along(form f, piece p, int64_t row, const char *x, char *out, char *places)
{
    uint64_t bits = p.bits[row];
    int64_t place = p.place[row];
    for (int64_t col = 0; col < p.cols;) {
        if (replaces(f, load_value(f, x, col) ^ p.flip, bits ^ p.flip)) {
            bits = load_value(f, x, col);
            place = p.first + col;
        }
        do {
            store_value(f, out, col, bits);
            memcpy(places + col * 8, &place, 8);
        } while (++col < p.cols && !replaces(f, load_value(f, x, col) ^ p.flip, bits ^ p.flip));
    }
    p.bits[row] = bits;
    p.place[row] = place;
}

TR_INLINE void run_as(form f, piece p)
{
    for (int64_t row = 0; row < p.rows; row++) {
        const char *x = p.x.data + row * p.x.stride;
        char *out = p.out.data + row * p.out.stride;
        char *places = f.is_product ? NULL : p.places.data + row * p.places.stride;
        if (p.is_across && p.cols < PREFETCHED_COLUMNS) {
            vec_prefetch_run(x, p.x_ahead, p.cols * (f.is_narrow ? 4 : 8));
            vec_prefetch_run(out, p.out_ahead, p.cols * (f.is_narrow ? 4 : 8));
        }
        if (p.is_across)
            advance_across(f, p, row, x, out, places, p.bits, p.place);
        else if (f.is_product)
            multiply_along(f, p, row, x, out);
        else
            compare_along(f, p, row, x, out, places);
    }
}

TR_INLINE void run_function(bool is_product, const piece *p)
{
    if (p->x.dtype == TR_F32)
        run_as((form){is_product, true, true}, *p);
    else if (p->x.dtype == TR_F64)
        run_as((form){is_product, true, false}, *p);
    else
        run_as((form){is_product, false, false}, *p);
}

static void run_piece(form f, const piece *p)
{
    if (f.is_product)
        run_function(true, p);
    else
        run_function(false, p);
}

static const uint64_t sign_bit = (uint64_t)1 << 63;

static uint64_t flip_for(tr_running_function function, tr_dtype dtype)
{
    uint64_t reversal = function != TR_RUNNING_MIN      ? 0
                        : tr_dtype_in(dtype, TR_FLOATS) ? sign_bit
                                                        : UINT64_MAX;
    return dtype == TR_U64 ? reversal ^ sign_bit : reversal;
}

// One, or a value that any element replaces.
static uint64_t first_state(form f, uint64_t flip)
{
    if (f.is_float)
        return as_bits(f.is_product ? 1 : -__builtin_inf()) ^ flip;
    return (f.is_product ? 1 : sign_bit) ^ flip;
}

static void run_group(tr_cursor *cursor, char *scratch)
{
    const tr_running_params *running = cursor->job->step->params;
    tr_dtype given = cursor->job->step->operand[TR_RUNNING_IN].dtype;
    form f = {running->function == TR_RUNNING_PRODUCT, tr_dtype_in(given, TR_FLOATS), false};
    tr_dtype dtype = f.is_float ? tr_compute_dtype(given) : given == TR_U64 ? TR_U64 : TR_I64;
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
        p.x_ahead = tr_next_piece_bytes(cursor, TR_RUNNING_IN, p.x);
        p.out_ahead = tr_next_piece_bytes(cursor, TR_RUNNING_OUT, p.out);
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
    const tr_line_spec spec = tr_running_line_spec(work->job->step);
    tr_lines_of(&lines, &work->tiling.nest, work->job->step, &spec);
    tr_cursor cursor = {.job = work->job, .lines = &lines};
    tr_block block;
    TR_FOR_BLOCKS (index, &block, &work->tiling, begin, end) {
        tr_begin_group(&cursor, &work->tiling, &block, 0, 0);
        run_group(&cursor, scratch);
    }
}

TR_CPU_STEP(running)(const tr_job *job)
{
    return tr_run_blocks(job, run_groups);
}
