// Choices, and the numbers and shapes made of them.
#include "draw/state.h"

#include "case/data.h"

#include <math.h>

enum { SMALL_BUDGET = 200, MEDIUM_BUDGET = 4000, LARGE_BUDGET = 150000 };
static const int64_t huge_extent = ((int64_t)1 << 32) + 1;

int64_t tr_roll(tr_sample *s, tr_tape_name tape, int64_t count)
{
    return (int64_t)(tr_random(&s->random[tape]) % (uint64_t)count);
}

int64_t tr_choose(tr_sample *s, tr_tape_name tape, int64_t most, int64_t proposal)
{
    int place = s->used[tape];
    if (place == TR_TAPE_LENGTH)
        return 0;
    int64_t *choice = &s->recipe->choice[tape][s->used[tape]++];
    if (s->is_replay)
        proposal = place < s->recipe->length[tape] ? *choice : 0;
    return *choice = tr_max64(0, tr_min64(proposal, most));
}

int64_t tr_choose_any(tr_sample *s, tr_tape_name tape, int64_t most)
{
    // Always one roll, so that the same seed gives the same shapes whatever the dtypes.
    return tr_choose(s, tape, most, tr_roll(s, tape, tr_max64(most, 0) + 1));
}

int64_t tr_choose_rarely(tr_sample *s, tr_tape_name tape, int64_t most, int one_in)
{
    bool happens = most > 0 && tr_roll(s, tape, one_in) == 0;
    return tr_choose(s, tape, most, happens ? 1 + tr_roll(s, tape, most) : 0);
}

static int64_t roll(tr_sample *s, int64_t count)
{
    return tr_roll(s, TR_TAPE_SHAPES, count);
}

int64_t tr_draw(tr_sample *s, int64_t least, int64_t most)
{
    return least + tr_choose_any(s, TR_TAPE_SHAPES, most - least);
}

bool tr_chance(tr_sample *s, int one_in)
{
    bool is_too_rare = tr_is_typical(s) && one_in > 2;
    return tr_choose_rarely(s, TR_TAPE_SHAPES, !is_too_rare, one_in);
}

double tr_draw_real(tr_sample *s, double least, double most)
{
    int64_t first = (int64_t)ceil(least * 64), last = (int64_t)floor(most * 64);
    if (first > last)
        return least;
    // Counts up from 1 and wraps, so that the simplest value is a plain one.
    int64_t count = last - first + 1, start = first <= 64 && 64 <= last ? 64 - first : 0;
    return (double)(first + (start + tr_draw(s, 0, count - 1)) % count) / 64;
}

void tr_choose_budget(tr_sample *s)
{
    int64_t typical = s->recipe->size;
    if (typical) {
        int64_t proposal = typical * 3 / 4 + roll(s, typical / 2 + 1);
        s->budget = 1 + tr_choose(s, TR_TAPE_SHAPES, 2 * typical, proposal);
        return;
    }
    int64_t size = roll(s, 128);
    int64_t most = size == 0 ? LARGE_BUDGET : size < 14 ? MEDIUM_BUDGET : SMALL_BUDGET;
    s->budget = 1 + tr_choose(s, TR_TAPE_SHAPES, LARGE_BUDGET, most / 8 + roll(s, most - most / 8));
}

void tr_scale_budget(tr_sample *s, int64_t factor)
{
    s->budget = tr_capped_mul(s->budget, factor);
}

// Tiny, or anywhere on a logarithmic scale, or within one of a power of two.
static int64_t propose_extent(tr_sample *s, int64_t most)
{
    int64_t power = (int64_t)1 << roll(s, 64 - __builtin_clzll((uint64_t)most));
    int64_t kind = roll(s, 3);
    int64_t extent = kind == 0   ? 1 + roll(s, 4)
                     : kind == 1 ? power + roll(s, power)
                                 : power - 1 + roll(s, 3);
    return tr_max64(1, tr_min64(extent, most));
}

// On the tape 0 stands for an extent of 1 and 1 for an extent of 0, since 1 is the simpler.
static int64_t choose_extent(tr_sample *s, int64_t proposal)
{
    bool may_be_empty = s->scenario == TR_BOUNDARY;
    int64_t choice = may_be_empty && roll(s, 8) == 0 ? 1 : proposal == 1 ? 0 : proposal;
    choice = tr_choose(s, TR_TAPE_SHAPES, tr_max64(s->budget, 3), choice);
    int64_t extent = choice > 1 ? choice : !(choice && may_be_empty);
    s->budget = tr_max64(1, s->budget / tr_max64(extent, 1));
    return extent;
}

int64_t tr_draw_extent(tr_sample *s)
{
    int64_t most = tr_max64(s->budget, 3);
    return choose_extent(s, tr_is_typical(s) ? most : propose_extent(s, most));
}

// Shares the budget among the axes in a random order. The last often takes all that is left.
static void propose_extents(tr_sample *s, tr_shape *shape)
{
    int64_t left = s->budget;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t extent = propose_extent(s, left);
        if (axis == shape->rank - 1 && (s->budget > MEDIUM_BUDGET || roll(s, 2)))
            extent = left;
        else if (shape->rank - axis > 3)
            extent = tr_min64(extent, 2 + roll(s, 3));
        left /= extent;
        int64_t place = roll(s, axis + 1);
        shape->extent[axis] = shape->extent[place];
        shape->extent[place] = extent;
    }
}

static void maybe_make_huge(tr_sample *s, tr_shape *shape)
{
    int64_t axis = tr_choose_rarely(s, TR_TAPE_SHAPES, TR_MAX_RANK, 2) - 1;
    if (axis >= 0 && axis < shape->rank && shape->extent[axis] && !tr_shape_count(*shape) &&
        !s->has_huge_extent) {
        shape->extent[axis] = huge_extent;
        s->has_huge_extent = true;
    }
}

tr_shape tr_draw_shape(tr_sample *s, int least_rank, int most_rank)
{
    int64_t rank = 1 + roll(s, 4);
    if (tr_is_typical(s))
        rank = tr_typical_rank(s, least_rank, most_rank);
    else if (s->scenario == TR_BOUNDARY && roll(s, 2))
        rank = roll(s, 2) ? least_rank : most_rank;
    else if (rank < least_rank || rank > most_rank || roll(s, 5) == 0)
        rank = least_rank + roll(s, most_rank - least_rank + 1);
    rank = least_rank + tr_choose(s, TR_TAPE_SHAPES, most_rank - least_rank, rank - least_rank);

    tr_shape shape = {.rank = (int)rank};
    if (tr_is_typical(s))
        tr_typical_extents(s, &shape);
    else
        propose_extents(s, &shape);
    // A fixed number of choices, so that a lower rank leaves later ones where they were.
    for (int axis = 0; axis < TR_MAX_RANK; axis++)
        if (axis < rank)
            shape.extent[axis] = choose_extent(s, shape.extent[axis]);
        else
            tr_choose(s, TR_TAPE_SHAPES, 0, 0);
    maybe_make_huge(s, &shape);
    return shape;
}

tr_shape tr_draw_broadcast(tr_sample *s, tr_shape shape)
{
    if (tr_is_typical(s))
        return shape;
    int64_t ones = tr_choose_rarely(s, TR_TAPE_SHAPES, (1 << shape.rank) - 1, 2);
    int dropped = (int)tr_choose_rarely(s, TR_TAPE_SHAPES, shape.rank, 4);
    for (int axis = 0; axis < shape.rank; axis++)
        if (ones >> axis & 1)
            shape.extent[axis] = 1;
    return tr_shape_part(shape, dropped, shape.rank);
}

int64_t tr_shape_count(tr_shape shape)
{
    int64_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        count = tr_capped_mul(count, shape.extent[axis]);
    return count;
}

tr_shape tr_shape_part(tr_shape shape, int first, int end)
{
    tr_shape part = {0};
    for (int axis = first; axis < end; axis++)
        part.extent[part.rank++] = shape.extent[axis];
    return part;
}

tr_shape tr_shape_join(tr_shape front, tr_shape back)
{
    for (int axis = 0; axis < back.rank && front.rank < TR_SPEC_RANK; axis++)
        front.extent[front.rank++] = back.extent[axis];
    return front;
}

tr_shape tr_nonempty(tr_shape shape)
{
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.extent[axis] == 0 || shape.extent[axis] == huge_extent)
            shape.extent[axis] = 1;
    return shape;
}

static bool break_with(tr_sample *s, const char *defect, tr_status status)
{
    bool is_wanted = s->scenario == TR_INVALID_CALLS || s->scenario == TR_BOUNDARY;
    if (!is_wanted || !tr_chance(s, s->scenario == TR_BOUNDARY ? 16 : 8) || s->c->defect)
        return false;
    s->c->defect = defect;
    s->c->status = status;
    return true;
}

bool tr_break_rule(tr_sample *s, const char *defect)
{
    return break_with(s, defect, TR_INVALID);
}

bool tr_break_data(tr_sample *s, const char *defect)
{
    return break_with(s, defect, TR_BAD_DATA);
}
