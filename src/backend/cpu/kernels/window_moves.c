// The window step's moves between its operands and its scratch. An operand in another dtype moves
// as it is, in the scratch's layout, and is converted there as one long row.
#include "backend/cpu/kernels/loops.h"
#include "backend/cpu/kernels/window.h"
#include "core/element.h"

static const int64_t PART_BYTES = 16; // of a vector, as vec_zip sees it

enum { ROWS_AHEAD = 8 };

// Part of an operand, and its place in the scratch. Strides and offsets count elements.
typedef struct {
    int rank;
    int64_t extent[TR_MAX_RANK], own_stride[TR_MAX_RANK], held_stride[TR_MAX_RANK];
    int64_t own, held;
} part;

// Between a row and its even and odd elements, which lie `apart` bytes apart. Each round of zips
// rotates the bits of an element's index by one, so all but one of them undo one.
TR_INLINE void move_pairs(char *row, char *even, int64_t apart, int64_t pairs, int64_t size,
                          bool stores, int64_t ahead)
{
    for (int64_t next = 0; next < pairs * size; next += VEC_BYTES) {
        const int64_t at = tr_min64(next, pairs * size - VEC_BYTES);
        vec_prefetch(row, 2 * at + ahead);
        vu8 v[2];
        for (int i = 0; i < 2; i++)
            v[i] = stores ? vec_load(even + i * apart + at)
                          : vec_load_parts(row + 2 * at + i * PART_BYTES, 2 * PART_BYTES);
#pragma GCC unroll 4
        for (int64_t round = stores ? PART_BYTES / 2 : size; round < PART_BYTES; round *= 2) {
            const vu8 low = vec_zip(v[0], v[1], size, false);
            v[1] = vec_zip(v[0], v[1], size, true);
            v[0] = low;
        }
        for (int i = 0; i < 2 && !stores; i++)
            vec_store(even + i * apart + at, v[i], false);
#pragma GCC unroll 4
        for (int64_t i = 0; i < VEC_BYTES / PART_BYTES * 2 && stores; i++)
            memcpy(row + 2 * at + i * PART_BYTES, (char *)&v[i % 2] + i / 2 * PART_BYTES,
                   PART_BYTES);
    }
}

// A stride of 2 along dense rows, which is too common to move an element at a time.
static bool is_paired(const part *p, int64_t size)
{
    return p->rank == AXES + 1 && p->extent[AXES] == 2 && p->own_stride[AXES] == 1 &&
           p->own_stride[WIDTH] == 2 && p->held_stride[WIDTH] == 1 && (size == 2 || size == 4) &&
           p->extent[WIDTH] * size >= VEC_BYTES;
}

static void move_paired(const part *p, char *own, char *held, int64_t size, bool stores)
{
    const int64_t plane[AXES] = {1, 1, 1, 1, p->extent[HEIGHT], p->extent[WIDTH]};
    const int64_t apart = p->held_stride[AXES] * size;
    const int64_t ahead =
        p->extent[HEIGHT] > 1 ? ROWS_AHEAD * p->own_stride[HEIGHT] * size : PREFETCH_DISTANCE;
    tr_region whole = {{0}, {0}};
    memcpy(whole.extent, p->extent, sizeof whole.extent);
    tr_region at = tr_first_part(&whole, plane);
    do {
        for (int64_t i = 0; i < plane[HEIGHT]; i++) {
            char *row =
                own + (tr_offset_of(at.origin, p->own_stride) + i * p->own_stride[HEIGHT]) * size;
            char *even =
                held +
                (tr_offset_of(at.origin, p->held_stride) + i * p->held_stride[HEIGHT]) * size;
            if (size == 4 && stores)
                move_pairs(row, even, apart, plane[WIDTH], 4, true, ahead);
            else if (size == 4)
                move_pairs(row, even, apart, plane[WIDTH], 4, false, ahead);
            else if (stores)
                move_pairs(row, even, apart, plane[WIDTH], 2, true, ahead);
            else
                move_pairs(row, even, apart, plane[WIDTH], 2, false, ahead);
        }
    } while (tr_next_part(&whole, plane, &at));
}

// Channels or groups that lie side by side move as runs or as transposed tiles, but only if the
// axis that is dense in the scratch comes last.
static int choose_innermost(const part *p)
{
    bool has_channels_last = false;
    for (int axis = 0; axis <= IMAGE && axis < p->rank; axis++)
        has_channels_last |= p->own_stride[axis] == 1 && p->extent[axis] > 1;
    for (int axis = 0; axis < p->rank && has_channels_last; axis++)
        if (p->held_stride[axis] == 1 && p->extent[axis] > 1)
            return axis;
    return p->rank - 1;
}

static void move_part(const tr_window_cursor *c, int operand, const part *p, char *scratch)
{
    const int innermost = choose_innermost(p);
    int64_t extent[TR_MAX_RANK];
    const tr_box box = {p->rank, extent, tr_dtype_size(c->view[operand].dtype)};
    int64_t own_stride[TR_MAX_RANK];
    int64_t held_stride[TR_MAX_RANK];
    for (int axis = 0; axis < p->rank; axis++) {
        if (p->extent[axis] <= 0)
            return;
        const int loop = axis == innermost ? p->rank - 1 : axis - (axis > innermost);
        extent[loop] = p->extent[axis];
        own_stride[loop] = p->own_stride[axis] * box.size;
        held_stride[loop] = p->held_stride[axis] * box.size;
    }
    char *own = c->job->data[operand] + p->own * box.size;
    char *held = scratch + p->held * box.size;
    if (is_paired(p, box.size))
        move_paired(p, own, held, box.size, operand == TR_WINDOW_OUT);
    else if (operand == TR_WINDOW_OUT)
        tr_move_box(&box, own, own_stride, held, held_stride, false);
    else
        tr_move_box(&box, held, held_stride, own, own_stride, false);
}

static void convert(char *to, tr_dtype to_dtype, char *from, tr_dtype from_dtype, int64_t count)
{
    if (to != from)
        tr_convert_rows(&(tr_rows){to, 0, to_dtype, false}, &(tr_rows){from, 0, from_dtype, false},
                        1, count, false);
}

// Where a part of the scratch is kept in the operand's own dtype.
static char *unconverted(const tr_window_cursor *c, int operand, int64_t offset)
{
    return c->scratch + (c->view[operand].dtype == c->window->compute ? offset : c->layout->spare);
}

static int64_t held_elements(const part *p)
{
    int64_t last = 0;
    for (int axis = 0; axis < p->rank; axis++)
        last += (p->extent[axis] - 1) * p->held_stride[axis];
    return last + 1;
}

static void fetch_part(const tr_window_cursor *c, int operand, const part *p, int64_t offset)
{
    char *raw = unconverted(c, operand, offset);
    move_part(c, operand, p, raw);
    convert(c->scratch + offset, c->window->compute, raw, c->view[operand].dtype, held_elements(p));
}

void tr_repeat_element(char *to, const char *value, int64_t count, int64_t size)
{
    tr_move_box(&(tr_box){1, &count, size}, to, NULL, value, &(int64_t){0}, false);
}

void tr_list_offsets(const tr_window_cursor *c, const int64_t *extent, bool of_taps,
                     int32_t *offset)
{
    int64_t count = 1;
    offset[0] = 0;
    for (int axis = WIDTH; axis >= (of_taps ? CHANNEL : IMAGE); count *= extent[axis--]) {
        const tr_stage_axis *s = &c->layout->stage_axis[axis];
        for (int64_t i = 1; i < extent[axis]; i++) {
            int64_t step = i * s->place_stride;
            if (of_taps)
                step = i % s->phases * s->phase_stride + i / s->phases * s->shift * s->place_stride;
            for (int64_t inner = 0; inner < count; inner++)
                offset[i * count + inner] = offset[inner] + (int32_t)(step * c->size);
        }
    }
}

typedef struct {
    const tr_window_cursor *c;
    const tr_window_axis *axis;
    int64_t start[AXES]; // in x, of the first place of the first phase
    tr_margins margins[AXES];
} staging;

static tr_run places_inside(const staging *s, int axis, int64_t phase)
{
    return tr_run_inside(s->start[axis] + phase * s->axis[axis].dilation, s->axis[axis].stride,
                         s->margins[axis].places, s->c->view[TR_WINDOW_X].shape[axis]);
}

static void narrow(const staging *s, int axis, int64_t phase, tr_run places, part *p)
{
    const tr_window_axis *a = &s->axis[axis];
    const tr_stage_axis *stage = &s->c->layout->stage_axis[axis];
    int64_t stride = s->c->view[TR_WINDOW_X].stride[axis];
    p->extent[axis] = places.end - places.first;
    p->own_stride[axis] = a->stride * stride;
    p->held_stride[axis] = stage->place_stride;
    p->own += (s->start[axis] + phase * a->dilation + places.first * a->stride) * stride;
    p->held += phase * stage->phase_stride + places.first * stage->place_stride;
}

static void stage_places(const staging *s, part p, int64_t phase, tr_run places)
{
    narrow(s, WIDTH, phase, places, &p);
    move_part(s->c, TR_WINDOW_X, &p, s->c->scratch + s->c->layout->raw);
}

// The places that are inside x in every phase move together, so that each row is read once.
static void stage_rows(const staging *s, part *p)
{
    int64_t phases = s->margins[WIDTH].phases;
    tr_run common = {places_inside(s, WIDTH, 0).first, places_inside(s, WIDTH, phases - 1).end};
    common.end = tr_max64(common.end, common.first);
    p->extent[AXES] = phases;
    stage_places(s, *p, 0, common);
    p->extent[AXES] = 1;
    for (int64_t phase = 0; phase < phases && phases > 1; phase++) {
        tr_run own = places_inside(s, WIDTH, phase);
        if (own.first < common.first)
            stage_places(s, *p, phase, (tr_run){own.first, tr_min64(own.end, common.first)});
        if (own.end > common.end)
            stage_places(s, *p, phase, (tr_run){common.end, own.end});
    }
}

static void stage_planes(const staging *s)
{
    const tr_window_cursor *c = s->c;
    part whole = {.rank = AXES + 1};
    whole.own_stride[AXES] = s->axis[WIDTH].dilation * c->view[TR_WINDOW_X].stride[WIDTH];
    whole.held_stride[AXES] = c->layout->stage_axis[WIDTH].phase_stride;
    for (int axis = GROUP; axis <= IMAGE; axis++)
        narrow(s, axis, 0, (tr_run){0, s->margins[axis].places}, &whole);
    for (int64_t depth = 0; depth < s->margins[DEPTH].phases; depth++) {
        for (int64_t height = 0; height < s->margins[HEIGHT].phases; height++) {
            part p = whole;
            narrow(s, DEPTH, depth, places_inside(s, DEPTH, depth), &p);
            narrow(s, HEIGHT, height, places_inside(s, HEIGHT, height), &p);
            stage_rows(s, &p);
        }
    }
}

void tr_fill_with_padding(const tr_window_cursor *c, int64_t count)
{
    tr_dtype dtype = c->view[TR_WINDOW_X].dtype;
    char padding[TR_MAX_ELEMENT_SIZE];
    tr_write(dtype, padding, tr_real(c->window->padding));
    tr_repeat_element(c->scratch + c->layout->raw, padding, count, tr_dtype_size(dtype));
}

void tr_stage(tr_window_cursor *c, const tr_window_axis *axis, const tr_region *outputs,
              const tr_region *taps)
{
    const tr_window_layout *layout = c->layout;
    const tr_view *x = &c->view[TR_WINDOW_X];
    staging s;
    s.c = c;
    s.axis = axis;
    bool has_padding = false;
    for (int i = 0; i < AXES; i++) {
        const tr_stage_axis *stage = &layout->stage_axis[i];
        int64_t later_taps = taps->extent[i] - 1;
        int64_t rounds = stage->phases == 1 ? later_taps : later_taps / stage->phases;
        int64_t places = (i == CHANNEL ? 1 : outputs->extent[i]) + rounds * stage->shift;
        int64_t phases = tr_min64(stage->phases, taps->extent[i]);
        s.start[i] = (i == CHANNEL ? 0 : outputs->origin[i]) * axis[i].stride +
                     taps->origin[i] * axis[i].dilation - axis[i].before;
        int64_t last = s.start[i] + (places - 1) * axis[i].stride + (phases - 1) * axis[i].dilation;
        s.margins[i] = (tr_margins){places, phases, tr_max64(-s.start[i], 0),
                                    tr_max64(last - (x->shape[i] - 1), 0)};
        has_padding |= s.margins[i].under || s.margins[i].over;
    }
    char *raw = c->scratch + layout->raw;
    if (has_padding && memcmp(c->padded, s.margins, sizeof s.margins) != 0)
        tr_fill_with_padding(c, layout->stage_elements);
    memcpy(c->padded, s.margins, sizeof s.margins);
    stage_planes(&s);
    convert(c->scratch + layout->stage, c->window->compute, raw, x->dtype, layout->stage_elements);
}

void tr_fetch_weights(const tr_window_cursor *c, const tr_region *taps, int64_t first,
                      int64_t channels, const int64_t *stride)
{
    const tr_view *weights = &c->view[TR_WINDOW_WEIGHTS];
    part p = {.rank = AXES + 1, .extent = {c->block.extent[GROUP], channels}};
    p.own = c->block.origin[GROUP] * weights->stride[0] +
            (c->block.origin[CHANNEL] + first) * weights->stride[1] +
            tr_offset_of(taps->origin, weights->stride + 1);
    for (int axis = 0; axis < p.rank; axis++) {
        if (axis > CHANNEL)
            p.extent[axis] = taps->extent[axis - 1];
        p.own_stride[axis] = weights->stride[axis];
        p.held_stride[axis] = stride[axis];
    }
    fetch_part(c, TR_WINDOW_WEIGHTS, &p, c->layout->weights);
}

const char *tr_fetch_biases(const tr_window_cursor *c, int64_t stride)
{
    const tr_view *bias = &c->view[TR_WINDOW_BIAS];
    const part p = {.rank = 2,
                    .extent = {c->block.extent[CHANNEL], c->block.extent[GROUP]},
                    .own_stride = {bias->stride[CHANNEL], bias->stride[GROUP]},
                    .held_stride = {stride, 1},
                    .own = tr_offset_of(c->block.origin, bias->stride)};
    if (bias->slot == TR_NO_SLOT)
        memset(c->scratch + c->layout->bias, 0, (size_t)(held_elements(&p) * c->size));
    else
        fetch_part(c, TR_WINDOW_BIAS, &p, c->layout->bias);
    return c->scratch + c->layout->bias;
}

char *tr_converted_sums(const tr_window_cursor *c)
{
    return unconverted(c, TR_WINDOW_OUT, c->layout->sums);
}

void tr_store_sums(const tr_window_cursor *c)
{
    const tr_window_layout *layout = c->layout;
    const tr_view *out = &c->view[TR_WINDOW_OUT];
    part p = {.rank = AXES + 1, .own = tr_offset_of(c->block.origin, out->stride)};
    for (int axis = 0; axis < AXES; axis++) {
        p.extent[axis] = c->block.extent[axis];
        p.own_stride[axis] = out->stride[axis];
        p.held_stride[axis] = layout->sums_stride[axis];
    }
    // The phases of a row are woven together: first its whole rounds, then what is left.
    const int64_t phases = layout->sums_phases;
    const int64_t rounds = c->block.extent[WIDTH] / phases;
    p.extent[WIDTH] = tr_ceil_div(c->block.extent[WIDTH], phases);
    p.own_stride[WIDTH] *= phases;
    p.extent[AXES] = phases;
    p.own_stride[AXES] = out->stride[WIDTH];
    p.held_stride[AXES] = layout->sums_stride[HEIGHT] / phases;
    char *raw = tr_converted_sums(c);
    if (c->variant != TR_WINDOW_PIXELS)
        convert(raw, out->dtype, c->scratch + layout->sums, c->window->compute, held_elements(&p));
    p.extent[WIDTH] = rounds;
    move_part(c, TR_WINDOW_OUT, &p, raw);
    p.own += rounds * p.own_stride[WIDTH];
    p.held += rounds;
    p.extent[WIDTH] = 1;
    p.extent[AXES] = c->block.extent[WIDTH] % phases;
    move_part(c, TR_WINDOW_OUT, &p, raw);
}
