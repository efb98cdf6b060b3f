#include "check/nan.h"

#include "check/runs.h"
#include "plan/kinds.h"
#include "runtime/launch.h"

#include <stdlib.h>
#include <string.h>

enum { UNJUDGED, FINITE, HAS_INFINITY, HAS_NAN };

// Without its sign, a float's bits order as its magnitude does, with every NaN above infinity.
typedef struct {
    int64_t size;
    uint64_t largest;
} scan;

#define FOLD_LARGEST(type, most)                               \
    do {                                                       \
        type largest = 0;                                      \
        for (int64_t at = 0; at < bytes; at += sizeof(type)) { \
            type bits;                                         \
            memcpy(&bits, run + at, sizeof bits);              \
            bits &= (most);                                    \
            largest = bits > largest ? bits : largest;         \
        }                                                      \
        s->largest = tr_max64((int64_t)s->largest, largest);   \
    } while (0)

static bool scan_run(const char *run, int64_t bytes, void *context)
{
    scan *s = context;
    if (s->size == 2)
        FOLD_LARGEST(int16_t, INT16_MAX);
    else if (s->size == 4)
        FOLD_LARGEST(int32_t, INT32_MAX);
    else
        FOLD_LARGEST(int64_t, INT64_MAX);
    return true;
}

static int finiteness_of(const tr_view *view, const void *data)
{
    if (!tr_dtype_in(view->dtype, TR_INEXACT))
        return FINITE;
    scan s = {.size = tr_dtype_size(view->dtype) / (tr_dtype_in(view->dtype, TR_COMPLEX) ? 2 : 1)};
    tr_each_run(view, data, scan_run, &s);
    uint64_t infinity = view->dtype == TR_F16 ? 0x7c00
                        : s.size == 2         ? 0x7f80
                        : s.size == 4         ? 0x7f800000
                                              : 0x7ff0000000000000;
    return s.largest < infinity ? FINITE : s.largest == infinity ? HAS_INFINITY : HAS_NAN;
}

static int finiteness_of_access(const tr_access *access)
{
    const char *data = tr_backing_of(access->first) - (access->first - access->data);
    return finiteness_of(&access->view, data);
}

static void count_input(tr_use *use, int finiteness)
{
    use->finiteness = finiteness > use->finiteness ? finiteness : use->finiteness;
}

static void scan_inputs(void *context)
{
    tr_use *use = context;
    for (int i = 0; i < use->accesses; i++)
        if (use->access[i].reads)
            count_input(use, finiteness_of_access(&use->access[i]));
}

static void scan_inputs_and_outputs(void *context)
{
    tr_use *use = context;
    for (int i = 0; i < use->accesses; i++)
        if (use->access[i].reads || use->access[i].writes)
            count_input(use, finiteness_of_access(&use->access[i]));
}

// Whether what an output held before may show in it afterwards: no step replaces all of it.
static bool keeps_old_values(const tr_plan *p)
{
    bool *is_replaced = tr_zeroed(p->slots, sizeof *is_replaced);
    for (const tr_step *step = p->first; step; step = step->next)
        for (int i = 0; i < step->outputs && step->kind != TR_STEP_SCATTER; i++) {
            const tr_view *out = &step->operand[i];
            if (out->slot != TR_NO_SLOT)
                is_replaced[out->slot] |= tr_count(out) >= tr_count(&p->slot[out->slot]->view);
        }
    bool keeps = p->counted;
    for (int i = 0; i < p->slots; i++)
        keeps |= p->slot[i]->kind == TR_SLOT_ARGUMENT && p->slot[i]->is_written && !is_replaced[i];
    free(is_replaced);
    return keeps;
}

void tr_judge_inputs(tr_queue *queue, tr_use *use, const tr_plan *p)
{
    use->finiteness = FINITE;
    for (int i = 0; i < p->slots; i++)
        if (p->slot[i]->kind == TR_SLOT_CONSTANT && p->slot[i]->name &&
            p->slot[i]->span.first < p->slot[i]->span.end)
            count_input(use, finiteness_of(&p->slot[i]->view, p->slot[i]->data));
    tr_action *scan_first = keeps_old_values(p) ? scan_inputs_and_outputs : scan_inputs;
    tr_defer(queue, (tr_deferred){.action = scan_first, .context = use});
}

void tr_judge_outputs(const tr_use *use)
{
    for (int i = 0; i < use->accesses && use->finiteness != UNJUDGED; i++) {
        const tr_access *access = &use->access[i];
        int finiteness = access->writes ? finiteness_of_access(access) : FINITE;
        if (finiteness > use->finiteness)
            tr_report_finding(
                (tr_finding){TR_FOUND_NAN, &use->site, access->name,
                             .block = tr_allocation_at(access->first), .view = &access->view},
                "holds %s, though %s", finiteness == HAS_NAN ? "a NaN" : "an infinity",
                use->finiteness == FINITE ? "every input was finite" : "no input held one");
    }
}
