#include "record.h"

#include "case/data.h"
#include "case/npy.h"
#include "core/settings.h"
#include "describe.h"
#include "runtime/launch.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LITERALS = 16, RANGE_SAMPLES = 512 };

// Values of these pick elements, so random ones would not make a legal call.
enum { PICKING = TR_SET(TR_BOOL) | TR_SET(TR_I32) | TR_SET(TR_I64) };

typedef struct {
    uint64_t key;
    tr_case *waiting; // until its first launch
} call;

typedef struct {
    tr_tensor_spec *tensor;
    const char *storage; // on the device
} input;

typedef struct {
    uint64_t key;
    tr_case *c;
    int inputs;
    input input[];
} launch;

static int compare_calls(const void *left, const void *right)
{
    const call *a = left;
    const call *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void discard(tr_case *c)
{
    tr_case_release(c);
    free(c);
}

static tr_buffer text_of(const tr_case *c)
{
    tr_buffer text = {0};
    tr_append_bytes(&text, c->op->name, strlen(c->op->name) + 1);
    tr_print_arguments(&text, c);
    return text;
}

void tr_note_call(const tr_op *op, const tr_value *value, tr_plan *p)
{
    static void *calls;
    call *made = tr_zeroed(1, sizeof *made);
    made->waiting = tr_resized(NULL, 1, sizeof *made->waiting);
    tr_describe_call(made->waiting, op, value);
    tr_buffer text = text_of(made->waiting);
    made->key = tr_hash(0, text.text, text.length);
    tr_buffer_release(&text);
    tr_lock_watch();
    call **known = tsearch(made, &calls, compare_calls);
    p->note = known ? *known : NULL;
    tr_unlock_watch();
    if (p->note != made) {
        discard(made->waiting);
        free(made);
    }
}

// Files are named by their contents, so that a table which many calls use is saved once.
static void save_values(tr_case *c, tr_tensor_spec *tensor, const void *storage)
{
    tr_view view = tr_spec_view(tensor);
    size_t bytes = (size_t)tr_bytes_of(tensor->dtype, tr_spec_count(tensor));
    char *dense = tr_zeroed(bytes, 1);
    tr_pack(tensor, storage, dense);
    uint64_t hash =
        tr_hash(tr_hash(view.dtype, view.shape, view.rank * sizeof *view.shape), dense, bytes);
    const char *folder = tr_text_setting(TR_WATCH_FOLDER, ".");
    char *path = tr_format("%s/%016" PRIx64 ".npy", folder, hash);
    char *draft = tr_format("%s.%d", path, gettid());
    mkdir(folder, 0777);
    if (access(path, F_OK) != 0 &&
        (tr_npy_write(draft, &view, dense) != TR_OK || rename(draft, path) != 0)) {
        tr_send_trouble(path, errno);
        remove(draft);
    }
    const char *relative = path + (basename(folder) - folder);
    tensor->data = (tr_data){.kind = TR_DATA_FILE,
                             .path = tr_take_text(&c->arena, relative, strlen(relative)),
                             .is_portable = true};
    free(draft);
    free(path);
    free(dense);
}

static void take_values(tr_case *c, const input *in)
{
    tr_span span;
    tr_spec_span(in->tensor, &span);
    char *copy = tr_resized(NULL, span.end - span.first, 1);
    tr_peek(copy, in->storage + span.first, span.end - span.first);
    const void *storage = (const void *)((uintptr_t)copy - span.first);
    if (tr_spec_count(in->tensor) <= MOST_LITERALS)
        tr_give_values(c, in->tensor, storage);
    else
        save_values(c, in->tensor, storage);
    free(copy);
}

// Random data in the range of the real data keeps a variance positive and a probability below 1.
static void take_range(const input *in)
{
    tr_view view = tr_spec_view(in->tensor);
    int64_t size = tr_dtype_size(view.dtype);
    tr_data range = {.kind = TR_DATA_RANGE, .low = INFINITY, .high = -INFINITY};
    uint64_t state = 0;
    bool has_zero = false;
    for (int i = 0; i < RANGE_SAMPLES; i++) {
        int64_t place = view.offset;
        for (int axis = 0; axis < view.rank; axis++)
            place += (int64_t)(tr_random(&state) % view.shape[axis]) * view.stride[axis];
        char element[TR_MAX_ELEMENT_SIZE];
        tr_peek(element, in->storage + place * size, size);
        double value = tr_read(view.dtype, element).re;
        has_zero |= value == 0;
        if (isfinite(value)) {
            range.low = fmin(range.low, value);
            range.high = fmax(range.high, value);
        }
    }
    bool may_be_divisor = tr_dtype_in(view.dtype, TR_INTEGERS) && !has_zero;
    if (may_be_divisor && range.low < 0 && range.high > 0)
        range.low = 1;
    if (range.low <= range.high && view.dtype == TR_U64) { // a case's ranges reach no further
        range.low = fmin(range.low, 0x1p62);
        range.high = fmin(range.high, 0x1p62);
    }
    if (range.low <= range.high)
        in->tensor->data = range;
}

static void finish_case(void *context)
{
    launch *l = context;
    for (const input *in = l->input; in < l->input + l->inputs; in++) {
        if (tr_watched.records_data || tr_dtype_in(in->tensor->dtype, PICKING))
            take_values(l->c, in);
        else if (in->tensor->dtype != TR_I4)
            take_range(in);
    }
    tr_buffer text = text_of(l->c);
    size_t bytes = text.length < TR_MOST_PAYLOAD ? text.length : strlen(text.text);
    tr_send((tr_message){.kind = TR_MESSAGE_CASE, .key = l->key}, text.text, bytes + 1);
    tr_buffer_release(&text);
    discard(l->c);
    free(l);
}

void tr_record_call(tr_queue *queue, const tr_plan *p, void *const slot_data[])
{
    call *noted = p->note;
    tr_case *c = noted ? __atomic_exchange_n(&noted->waiting, NULL, __ATOMIC_ACQ_REL) : NULL;
    if (!c)
        return;
    launch *l = tr_zeroed(1, sizeof *l + p->slots * sizeof *l->input);
    l->key = noted->key;
    l->c = c;
    for (int i = 0; i < p->slots; i++) {
        const tr_slot *slot = p->slot[i];
        if (slot->kind != TR_SLOT_ARGUMENT || !tr_is_used(slot) ||
            tr_member_kind(c->op->param[slot->parameter].kind) == TR_PARAM_OUT)
            continue;
        tr_tensor_spec *tensor = &c->spec[slot->parameter].tensor[tr_max64(slot->member, 0)];
        const void *data = tr_slot_address(p, slot_data, i);
        l->input[l->inputs++] = (input){tensor, tr_described_storage(tensor, &slot->view, data)};
    }
    tr_when_reached(queue, finish_case, l);
}
