// A case while it is being drawn. For this folder only.
#pragma once

#include "draw/draw.h"

struct tr_sample {
    tr_case *c;
    tr_recipe *recipe;
    tr_scenario scenario;
    bool is_replay;
    int used[TR_TAPE_COUNT];
    uint64_t random[TR_TAPE_COUNT];
    int64_t budget; // elements
    bool has_huge_extent;
    struct {
        tr_dtype dtype;
        bool is_absent, is_pinned;
        int axis_of_rank; // if it is an axis, the number of axes; else 0
    } param[TR_MAX_PARAMS];
};

// A random number in [0, count), to propose a choice with. It leaves no mark on the tape.
int64_t tr_roll(tr_sample *s, tr_tape_name tape, int64_t count);
// The next choice in [0, most]: `proposal` when drawing, and the tape's when replaying.
int64_t tr_choose(tr_sample *s, tr_tape_name tape, int64_t most, int64_t proposal);
int64_t tr_choose_any(tr_sample *s, tr_tape_name tape, int64_t most);
// 0, but once in `one_in` times any of the others.
int64_t tr_choose_rarely(tr_sample *s, tr_tape_name tape, int64_t most, int one_in);
void tr_choose_budget(tr_sample *s);

bool tr_is_among(const char *name, const char *names); // such as "self|x"
// Gives a scalar or a value tensor its one number, in the dtype that was drawn for it.
void tr_set_number(tr_sample *s, int param, tr_number value);
// A scalar, or each member of a list of them.
void tr_draw_scalar(tr_sample *s, int param, double low, double high);

// dtypes.c. Later attempts mix dtypes less. `combination` counts for the dtypes scenario.
void tr_draw_dtypes(tr_sample *s, int attempt, int64_t combination);
// A dtype of a non-empty set; choice 0 is the plainest.
tr_dtype tr_nth_dtype(tr_dtype_set set, int64_t choice);

// layout.c: views, aliasing and special values, as the scenario asks.
void tr_draw_layouts(tr_sample *s);

// typical.c: what takes the place of some choices when the recipe has a size.
int64_t tr_typical_rank(tr_sample *s, int least_rank, int most_rank);
void tr_typical_extents(tr_sample *s, tr_shape *shape);
// `first` is the dtype of the first parameter that has one, once that is known.
tr_dtype tr_typical_dtype(const tr_sample *s, const tr_param *param, tr_dtype first);
bool tr_is_typically_present(const tr_param *param);
void tr_draw_typical_view(tr_sample *s);

// defect.c: makes a legal call illegal. False if the chosen defect does not apply to it.
bool tr_draw_defect(tr_sample *s, bool only_rank);
