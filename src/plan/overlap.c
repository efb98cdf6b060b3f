// Both questions come down to one: can a sum of strides, each taken between 0 and some number of
// times, land in a given range? That is a knapsack, so the search has a budget; layouts that occur
// in practice are settled in a few nodes.
#include "plan/overlap.h"

__extension__ typedef __int128 wide;

enum {
    SELF_BUDGET = 1 << 18,
    PAIR_BUDGET = 1 << 10,
    MAX_TERMS = 2 * TR_MAX_RANK,
    MOST_TRACED_SLOTS = 256, // past this, tracing each input through the steps would be quadratic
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

static bool may_share_bytes(const tr_slot *a, const tr_slot *b, wide a_first, wide b_end)
{
    if (a->view.dtype == TR_I4 || b->view.dtype == TR_I4)
        return true;
    int64_t a_size = tr_dtype_size(a->view.dtype);
    int64_t b_size = tr_dtype_size(b->view.dtype);
    search s = {.budget = PAIR_BUDGET};
    add_view(&s, &a->view, a_size);
    add_view(&s, &b->view, b_size);
    prepare(&s);
    // Walk up from a's lowest element and down from b's highest, until they meet.
    wide gap = b_end - b_size - a_first;
    return can_reach(&s, 0, gap - (a_size - 1), gap + (b_size - 1)) != TR_DISJOINT;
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

static bool reads_before_writing(const tr_plan *p, int read, int written, void *const slot_data[])
{
    bool was_written = false;
    for (const tr_step *step = p->first; step; step = step->next) {
        for (int i = step->outputs; i < step->operands; i++)
            if (step->operand[i].slot == read &&
                (was_written || !works_in_place(step, i, written, slot_data)))
                return false;
        for (int k = 0; k < step->outputs; k++)
            was_written |= step->operand[k].slot == written;
    }
    return true;
}

static bool needs_snapshot(const tr_plan *p, int read, int written, void *const slot_data[])
{
    const tr_slot *input = p->slot[read];
    const tr_slot *output = p->slot[written];
    wide input_first = (wide)(uintptr_t)slot_data[read] + input->span.first;
    wide input_end = (wide)(uintptr_t)slot_data[read] + input->span.end;
    wide output_first = (wide)(uintptr_t)slot_data[written] + output->span.first;
    wide output_end = (wide)(uintptr_t)slot_data[written] + output->span.end;
    if (input_first == input_end || input_first >= output_end || output_first >= input_end)
        return false;
    if (p->slots <= MOST_TRACED_SLOTS && reads_before_writing(p, read, written, slot_data))
        return false;
    return may_share_bytes(input, output, input_first, output_end);
}

void tr_mark_snapshots(const tr_plan *p, void *const slot_data[], bool is_marked[])
{
    for (int written = 0; written < p->slots; written++) {
        if (!p->slot[written]->is_written || p->slot[written]->kind != TR_SLOT_ARGUMENT)
            continue;
        for (int read = 0; read < p->slots; read++) {
            const tr_slot *slot = p->slot[read];
            if (slot->kind == TR_SLOT_ARGUMENT && slot->is_read && !slot->is_written)
                is_marked[read] = is_marked[read] || needs_snapshot(p, read, written, slot_data);
        }
    }
}
