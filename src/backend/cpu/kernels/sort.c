// The sort step: fetches batches of lines, has each ordered, and delivers values and places.
#include "plan/steps/sort.h"
#include "backend/cpu/kernel.h"
#include "backend/cpu/kernels/move.h"
#include "backend/cpu/kernels/sort_line.h"
#include "backend/cpu/kernels/sort_uniform.h"

// Some whole lines, and the places that are wanted of each.
typedef struct {
    const tr_work *work;
    const tr_block *block;
    int64_t lines, length, wanted;
    tr_dtype dtype;
    const char *elements; // dense
    uint32_t *places;     // dense
} batch;

static const int64_t *strides_of(const batch *b, int operand)
{
    return b->work->tiling.nest.stride[operand] + b->work->tiling.nest.rank - 2;
}

static char *address_of(const batch *b, int operand)
{
    return b->work->job->data[operand] + b->block->offset[operand];
}

// Makes each line of the batch its `kept` elements from `values`, and then those from `first` on.
static const char *fetch_elements(const batch *b, const char *values, int64_t kept, int64_t first,
                                  char *buffer)
{
    const int64_t size = tr_dtype_size(b->dtype);
    const int64_t dense[] = {b->length * size, size};
    const int64_t *stride = strides_of(b, TR_SORT_IN);
    const char *from = address_of(b, TR_SORT_IN) + first * stride[1];
    if (!kept && stride[1] == size && (b->lines == 1 || stride[0] == dense[0]))
        return from;
    if (kept)
        tr_move_box(&(tr_box){2, (int64_t[]){b->lines, kept}, size}, buffer, dense, values, NULL,
                    false);
    tr_move_box(&(tr_box){2, (int64_t[]){b->lines, b->length - kept}, size}, buffer + kept * size,
                dense, from, stride, false);
    return buffer;
}

// Each line works just after the places kept from those before it.
static void order_lines(const batch *b, keys k, workspace w, uint32_t *candidates)
{
    const tr_sort_params *sort = b->work->job->step->params;
    for (int64_t line = 0; line < b->lines; line++, k.leading += b->length, k.rest += b->length) {
        const char *elements = b->elements + line * b->length * tr_dtype_size(b->dtype);
        int64_t nans = sort->start == TR_FROM_FIRST ? 0 : count_nans(b->dtype, elements, b->length);
        int64_t first = tr_first_rank(sort, b->length, b->length - nans);
        if (b->work->tiling.variant == TR_SORT_SELECT) {
            select_from_line(w, k, b->length, first, b->wanted, candidates);
        } else if (b->work->tiling.variant == TR_SORT_PICK) {
            pick_from_line(w, k, b->length, first, candidates);
        } else {
            sort_line(w, k, b->length);
            if (first)
                memmove(w.places, w.places + first, (size_t)b->wanted * sizeof *w.places);
        }
        w.places += b->wanted;
    }
}

TR_INLINE void pick_values(batch b, char *restrict to, int64_t size)
{
    for (int64_t line = 0; line < b.lines; line++)
        for (int64_t i = line * b.wanted; i < (line + 1) * b.wanted; i++)
            memcpy(to + i * size, b.elements + (line * b.length + b.places[i]) * size,
                   (size_t)size);
}

static void deliver(const batch *b, int operand, const char *dense, int64_t size)
{
    tr_box box = {2, (int64_t[]){b->lines, b->wanted}, size};
    tr_move_box(&box, address_of(b, operand), strides_of(b, operand), dense, NULL, false);
}

static void collect_values(const batch *b, char *buffer)
{
    int64_t size = tr_dtype_size(b->dtype);
    if (size == 1)
        pick_values(*b, buffer, 1);
    else if (size == 2)
        pick_values(*b, buffer, 2);
    else if (size == 4)
        pick_values(*b, buffer, 4);
    else
        pick_values(*b, buffer, 8);
}

// Turns places in the batch into places in the whole lines, and notes them in `kept_places`.
static void keep_places(const batch *b, uint32_t *kept_places, int64_t kept, int64_t first)
{
    for (int64_t line = 0; kept && line < b->lines; line++) {
        uint32_t *place = b->places + line * kept;
        for (int64_t i = 0; i < kept; i++)
            place[i] = place[i] < kept ? kept_places[line * kept + place[i]]
                                       : (uint32_t)(first + place[i] - kept);
    }
    memcpy(kept_places, b->places, (size_t)(b->lines * b->wanted) * sizeof *kept_places);
}

static void deliver_places(const batch *b, int64_t size, int64_t *buffer)
{
    for (int64_t i = 0, count = b->lines * b->wanted; size == 8 && i < count; i++)
        buffer[i] = b->places[i];
    deliver(b, TR_SORT_PLACES, size == 8 ? (char *)buffer : (char *)b->places, size);
}

static void sort_block(const tr_work *work, const tr_block *block, void *memory)
{
    char *scratch = memory;
    const tr_sort_params *sort = work->job->step->params;
    const tr_view *operand = work->job->step->operand;
    int64_t array = work->tiling.scratch / TR_SORT_ARRAYS;
    keys k = {.leading = (uint32_t *)scratch, .rest = (uint32_t *)(scratch + array / 2)};
    char *buffer = scratch + 2 * array;
    workspace w = {(uint32_t *)(scratch + array), (uint32_t *)(scratch + array + array / 2),
                   (item *)buffer};
    batch b = {.work = work,
               .block = block,
               .lines = tr_block_extent(&work->tiling, block, 1),
               .wanted = operand[TR_SORT_PLACES].shape[sort->axis],
               .dtype = operand[TR_SORT_IN].dtype,
               .places = w.places};
    const bool gives_values = operand[TR_SORT_VALUES].slot != TR_NO_SLOT;
    const int64_t length = tr_block_extent(&work->tiling, block, 0);
    const int64_t pieces = tr_sort_pieces(work->job->step, &work->tiling);
    for (int64_t piece = 0; piece < pieces; piece++) {
        const int64_t first = length * piece / pieces;
        const int64_t kept = piece ? b.wanted : 0;
        b.length = kept + length * (piece + 1) / pieces - first;
        b.elements = fetch_elements(&b, buffer, kept, first, scratch + 4 * array);
        make_keys((ordering){b.dtype, sort->is_descending}, &k, b.elements, b.lines * b.length,
                  buffer);
        order_lines(&b, k, w, (uint32_t *)(scratch + 5 * array));
        if (gives_values || piece + 1 < pieces)
            collect_values(&b, buffer);
        if (pieces > 1)
            keep_places(&b, (uint32_t *)(scratch + 5 * array + array / 2), kept, first);
    }
    if (gives_values)
        deliver(&b, TR_SORT_VALUES, buffer, tr_dtype_size(b.dtype));
    deliver_places(&b, tr_dtype_size(operand[TR_SORT_PLACES].dtype), (int64_t *)buffer);
}

static void sort_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    for_each_block(context, begin, end, scratch, sort_block);
}

TR_CPU_STEP(sort)(const tr_job *job)
{
    tr_work work;
    tr_work_init(&work, job);
    if (work.tiling.variant == TR_SORT_UNIFORM)
        return tr_sort_uniform(&work);
    return tr_run_work(&work, sort_blocks, &work);
}
