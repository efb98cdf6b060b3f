// Both questions come down to one: can a sum of strides, each taken between 0 and some number of
// times, land in a given range? That is a knapsack, so the search has a budget; layouts that occur
// in practice are settled in a few nodes.
#include "plan/overlap.h"

#include <stdlib.h>

__extension__ typedef __int128 wide;

enum {
    SELF_BUDGET = 1 << 18,
    PAIR_BUDGET = 1 << 10,
    MAX_TERMS = 2 * TR_MAX_RANK,
    FEW_SLOTS = 32,       // up to here every input is tried against every output
    MOST_NEIGHBOURS = 64, // outputs that one input is tried against before it is just copied
};

typedef struct {
    int count;
    int64_t stride[MAX_TERMS]; // positive and falling
    wide times[MAX_TERMS];     // the most times that each may be taken
    wide reach[MAX_TERMS + 1]; // the largest sum of the terms from here on
    int64_t divisor[MAX_TERMS + 1];
    int budget;
} search;

static void add_term(search *s, int64_t stride, wide times)
{
    int place = s->count++;
    for (; place > 0 && s->stride[place - 1] < stride; place--) {
        s->stride[place] = s->stride[place - 1];
        s->times[place] = s->times[place - 1];
    }
    s->stride[place] = stride;
    s->times[place] = times;
}

static int64_t gcd(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void prepare(search *s)
{
    s->reach[s->count] = 0;
    s->divisor[s->count] = 0;
    for (int k = s->count - 1; k >= 0; k--) {
        if (k > 0 && s->stride[k - 1] == s->stride[k]) {
            s->times[k - 1] += s->times[k];
            s->times[k] = 0;
        }
        s->reach[k] = s->reach[k + 1] + s->stride[k] * s->times[k];
        s->divisor[k] = gcd(s->stride[k], s->divisor[k + 1]);
    }
}

// Whether the terms from `k` on can sum to a value in [low, high].
// NOLINTNEXTLINE(misc-no-recursion): at most MAX_TERMS deep
static tr_overlap can_reach(search *s, int k, wide low, wide high)
{
    if (high < 0 || low > s->reach[k])
        return TR_DISJOINT;
    if (low <= 0 || high >= s->reach[k])
        return TR_OVERLAPS;
    if (high / s->divisor[k] * s->divisor[k] < low)
        return TR_DISJOINT;
    wide shortfall = low - s->reach[k + 1];
    wide taken = shortfall > 0 ? (shortfall - 1) / s->stride[k] + 1 : 0;
    for (; taken <= s->times[k] && taken * s->stride[k] <= high; taken++) {
        if (--s->budget < 0)
            return TR_UNDECIDED;
        wide sum = taken * s->stride[k];
        tr_overlap found = can_reach(s, k + 1, low - sum, high - sum);
        if (found != TR_DISJOINT)
            return found;
    }
    return TR_DISJOINT;
}

// The usual case: each axis steps over everything that the later axes reach.
static bool is_nested(const tr_view *view)
{
    int64_t reach = 0;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        if (view->shape[axis] == 1)
            continue;
        if (tr_abs64(view->stride[axis]) <= reach)
            return false;
        reach += tr_abs64(view->stride[axis]) * (view->shape[axis] - 1);
    }
    return true;
}

static void add_view(search *s, const tr_view *view, int64_t size)
{
    for (int axis = 0; axis < view->rank; axis++)
        if (view->shape[axis] > 1 && view->stride[axis] != 0)
            add_term(s, tr_abs64(view->stride[axis]) * size, view->shape[axis] - 1);
}

// Whether two indices collide whose first difference, in the order of `axes`, is on axis `first`.
// They differ there by 1 to n - 1, and on each later axis by -(n - 1) to n - 1.
static tr_overlap collides_from(const search *axes, int first, int *budget)
{
    search s = {.budget = *budget};
    wide target = -axes->stride[first];
    add_term(&s, axes->stride[first], axes->times[first] - 1);
    for (int k = first + 1; k < axes->count; k++) {
        add_term(&s, axes->stride[k], 2 * axes->times[k]);
        target += axes->stride[k] * axes->times[k];
    }
    if (target < 0)
        return TR_DISJOINT;
    prepare(&s);
    tr_overlap found = can_reach(&s, 0, target, target);
    *budget = s.budget;
    return found;
}

tr_overlap tr_self_overlap(const tr_view *view)
{
    if (tr_count(view) == 0 || is_nested(view))
        return TR_DISJOINT;
    for (int axis = 0; axis < view->rank; axis++)
        if (view->shape[axis] > 1 && view->stride[axis] == 0)
            return TR_OVERLAPS;
    search axes = {0};
    add_view(&axes, view, 1);
    int budget = SELF_BUDGET;
    tr_overlap found = TR_DISJOINT;
    for (int first = axes.count - 2; first >= 0 && found == TR_DISJOINT; first--)
        found = collides_from(&axes, first, &budget);
    return found;
}

// For views whose spans meet. `distance` is from a's first byte to the end of b.
static tr_overlap share_bytes(const tr_view *a, const tr_view *b, wide distance)
{
    if (a->dtype == TR_I4 || b->dtype == TR_I4)
        return TR_UNDECIDED;
    int64_t a_size = tr_dtype_size(a->dtype);
    int64_t b_size = tr_dtype_size(b->dtype);
    search s = {.budget = PAIR_BUDGET};
    add_view(&s, a, a_size);
    add_view(&s, b, b_size);
    prepare(&s);
    // Walk up from a's lowest element and down from b's highest, until they meet.
    wide gap = distance - b_size;
    return can_reach(&s, 0, gap - (a_size - 1), gap + (b_size - 1));
}

// `gap` is from a's storage to b's.
static bool spans_meet(tr_span a, tr_span b, wide gap)
{
    return a.first < gap + b.end && gap + b.first < a.end;
}

static wide gap_between(const void *a, const void *b)
{
    return (wide)(uintptr_t)b - (wide)(uintptr_t)a;
}

tr_overlap tr_views_overlap(const tr_view *a, const void *a_storage, const tr_view *b,
                            const void *b_storage)
{
    tr_span a_span, b_span;
    if (!tr_checked_span(a, &a_span) || !tr_checked_span(b, &b_span))
        return TR_UNDECIDED;
    wide gap = gap_between(a_storage, b_storage);
    if (!tr_count(a) || !tr_count(b) || !spans_meet(a_span, b_span, gap))
        return TR_DISJOINT;
    return share_bytes(a, b, gap + b_span.end - a_span.first);
}

static bool same_elements(const tr_view *a, const tr_view *b, void *const slot_data[])
{
    if (tr_operand_address(a, slot_data) != tr_operand_address(b, slot_data) ||
        tr_dtype_size(a->dtype) != tr_dtype_size(b->dtype) || !tr_same_shape(a, b))
        return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->shape[axis] > 1 && a->stride[axis] != b->stride[axis])
            return false;
    return true;
}

// Whether input `i` of the step is safe from the step's own writes to slot `written`.
static bool works_in_place(const tr_step *step, int i, int written, void *const slot_data[])
{
    for (int k = 0; k < step->outputs; k++)
        if (step->operand[k].slot == written &&
            !((step->in_place >> i & 1) &&
              same_elements(&step->operand[k], &step->operand[i], slot_data)))
            return false;
    return true;
}

// Where a slot lies, and when the steps use it.
typedef struct {
    wide first, end;
    const tr_step *writer;      // the first
    int first_write, last_read; // places in the plan
} usage;

static void trace(const tr_plan *p, void *const slot_data[], usage *use)
{
    for (int i = 0; i < p->slots; i++) {
        wide address = (wide)(uintptr_t)slot_data[i];
        use[i] = (usage){.first = address + p->slot[i]->span.first,
                         .end = address + p->slot[i]->span.end};
    }
    int place = 0;
    for (const tr_step *step = p->first; step; step = step->next, place++)
        for (int i = 0; i < step->operands; i++) {
            if (step->operand[i].slot == TR_NO_SLOT)
                continue;
            usage *used = &use[step->operand[i].slot];
            if (i >= step->outputs) {
                used->last_read = place;
            } else if (!used->writer) {
                used->writer = step;
                used->first_write = place;
            }
        }
}

static bool reads_before_writing(const usage *use, int read, int written, void *const slot_data[])
{
    const tr_step *step = use[written].writer;
    if (!step || use[read].last_read != use[written].first_write)
        return !step || use[read].last_read < use[written].first_write;
    for (int i = step->outputs; i < step->operands; i++)
        if (step->operand[i].slot == read && !works_in_place(step, i, written, slot_data))
            return false;
    return true;
}

static bool needs_snapshot(const tr_plan *p, const usage *use, int read, int written,
                           void *const slot_data[])
{
    return !reads_before_writing(use, read, written, slot_data) &&
           share_bytes(&p->slot[read]->view, &p->slot[written]->view,
                       use[written].end - use[read].first) != TR_DISJOINT;
}

static bool is_input(const tr_slot *slot)
{
    return slot->kind == TR_SLOT_ARGUMENT && slot->is_read && !slot->is_written &&
           slot->span.first < slot->span.end;
}

static bool is_output(const tr_slot *slot)
{
    return slot->kind == TR_SLOT_ARGUMENT && slot->is_written && slot->span.first < slot->span.end;
}

static bool slots_meet(const tr_plan *p, int a, int b, void *const slot_data[])
{
    return spans_meet(p->slot[a]->span, p->slot[b]->span, gap_between(slot_data[a], slot_data[b]));
}

static void mark_among_few(const tr_plan *p, void *const slot_data[], bool is_marked[])
{
    usage use[FEW_SLOTS];
    bool is_traced = false;
    for (int written = 0; written < p->slots; written++) {
        if (!is_output(p->slot[written]))
            continue;
        for (int read = 0; read < p->slots; read++) {
            if (!is_input(p->slot[read]) || !slots_meet(p, read, written, slot_data))
                continue;
            if (!is_traced)
                trace(p, slot_data, use);
            is_traced = true;
            is_marked[read] = is_marked[read] || needs_snapshot(p, use, read, written, slot_data);
        }
    }
}

// An output, in a list that is sorted by `first`.
typedef struct {
    wide first;
    wide reach; // the highest end of it and of those before it
    int slot;
} placed;

static int compare_placed(const void *a, const void *b)
{
    wide difference = ((const placed *)a)->first - ((const placed *)b)->first;
    return (difference > 0) - (difference < 0);
}

static int sort_outputs(const tr_plan *p, const usage *use, placed *output)
{
    int count = 0;
    for (int i = 0; i < p->slots; i++)
        if (is_output(p->slot[i]))
            output[count++] = (placed){use[i].first, use[i].end, i};
    qsort(output, (size_t)count, sizeof *output, compare_placed);
    for (int i = 1; i < count; i++)
        if (output[i].reach < output[i - 1].reach)
            output[i].reach = output[i - 1].reach;
    return count;
}

static int count_starting_below(const placed *output, int count, wide address)
{
    int below = 0;
    while (below < count) {
        int middle = below + (count - below) / 2;
        if (output[middle].first < address)
            below = middle + 1;
        else
            count = middle;
    }
    return below;
}

static void mark_among_many(const tr_plan *p, void *const slot_data[], usage *use, bool is_marked[])
{
    placed *output = (placed *)(use + p->slots);
    trace(p, slot_data, use);
    int outputs = sort_outputs(p, use, output);
    for (int read = 0; read < p->slots; read++) {
        if (!is_input(p->slot[read]))
            continue;
        int last = count_starting_below(output, outputs, use[read].end) - 1;
        for (int k = last; k >= 0 && output[k].reach > use[read].first && !is_marked[read]; k--)
            is_marked[read] = last - k == MOST_NEIGHBOURS ||
                              (slots_meet(p, read, output[k].slot, slot_data) &&
                               needs_snapshot(p, use, read, output[k].slot, slot_data));
    }
}

void tr_mark_snapshots(const tr_plan *p, void *const slot_data[], bool is_marked[])
{
    if (p->slots <= FEW_SLOTS) {
        mark_among_few(p, slot_data, is_marked);
        return;
    }
    usage *use = malloc((size_t)p->slots * (sizeof(usage) + sizeof(placed)));
    if (use)
        mark_among_many(p, slot_data, use, is_marked);
    else // a copy is never wrong
        for (int i = 0; i < p->slots; i++)
            is_marked[i] |= is_input(p->slot[i]);
    free(use);
}
