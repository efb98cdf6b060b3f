// A dtype for each parameter, from the schema's sets.
#include "draw/state.h"

enum { MIXING_ATTEMPTS = 6 };

static int64_t size_of(tr_dtype_set set)
{
    return __builtin_popcount(set);
}

tr_dtype tr_nth_dtype(tr_dtype_set set, int64_t choice)
{
    static const tr_dtype plainest_first[TR_DTYPE_COUNT] = {
        TR_F32, TR_I32,  TR_I64, TR_F16, TR_BF16, TR_I8,  TR_U8,   TR_I16,
        TR_F64, TR_BOOL, TR_U16, TR_U32, TR_U64,  TR_C64, TR_C128, TR_I4};
    for (int i = 0; i < TR_DTYPE_COUNT; i++)
        if (tr_dtype_in(plainest_first[i], set) && choice-- == 0)
            return plainest_first[i];
    return TR_NO_DTYPE;
}

static bool has_dtype(const tr_param *param)
{
    return param->dtypes && !param->is_unsupported;
}

// A scalar counts by its class alone, so one dtype of each class stands for it.
static tr_dtype_set enumerated_set(const tr_param *param)
{
    tr_dtype_set classes = TR_SET(TR_BOOL) | TR_SET(TR_I64) | TR_SET(TR_F64) | TR_SET(TR_C128);
    bool is_scalar = tr_member_kind(param->kind) == TR_PARAM_SCALAR && param->dtypes & classes;
    return is_scalar ? param->dtypes & classes : param->dtypes;
}

int64_t tr_dtype_combinations(const tr_op *op)
{
    int64_t count = 1;
    for (int i = 0; i < op->params; i++)
        if (has_dtype(&op->param[i]))
            count = tr_capped_mul(count, size_of(enumerated_set(&op->param[i])));
    return count;
}

// Counts in mixed radix, in steps of a prime: that reaches every combination once, and changes
// all the dtypes from the start.
static void enumerate(tr_sample *s, int64_t number)
{
    int64_t combination = number * 1000003;
    for (int i = 0; i < s->c->op->params; i++) {
        if (!has_dtype(&s->c->op->param[i]))
            continue;
        tr_dtype_set set = enumerated_set(&s->c->op->param[i]);
        int64_t choice = tr_choose(s, TR_TAPE_DTYPES, size_of(set) - 1, combination % size_of(set));
        s->param[i].dtype = tr_nth_dtype(set, choice);
        combination /= size_of(set);
    }
}

static tr_dtype choose_dtype(tr_sample *s, tr_dtype_set set)
{
    tr_dtype_set hot = set & (TR_HALVES | TR_SET(TR_F32));
    int64_t choice = tr_roll(s, TR_TAPE_DTYPES, size_of(set));
    // Models run on these three, and so do most of the special paths.
    if (hot && tr_roll(s, TR_TAPE_DTYPES, 3) == 0)
        while (!tr_dtype_in(tr_nth_dtype(set, choice), hot))
            choice = tr_roll(s, TR_TAPE_DTYPES, size_of(set));
    return tr_nth_dtype(set, tr_choose(s, TR_TAPE_DTYPES, size_of(set) - 1, choice));
}

// The dtype that goes with the first tensor's in an ordinary call.
static tr_dtype usual_dtype(const tr_param *param, tr_dtype first)
{
    if (tr_member_kind(param->kind) != TR_PARAM_SCALAR || first == TR_NO_DTYPE)
        return first;
    return first == TR_BOOL ? TR_BOOL : tr_dtype_in(first, TR_INEXACT) ? TR_F32 : TR_I64;
}

static void set_typical_dtypes(tr_sample *s)
{
    tr_dtype first = TR_NO_DTYPE;
    for (int i = 0; i < s->c->op->params; i++) {
        const tr_param *param = &s->c->op->param[i];
        if (has_dtype(param))
            s->param[i].dtype = tr_typical_dtype(s, param, first);
        if (first == TR_NO_DTYPE && tr_member_kind(param->kind) != TR_PARAM_SCALAR)
            first = s->param[i].dtype;
    }
}

void tr_draw_dtypes(tr_sample *s, int attempt, int64_t combination)
{
    for (int i = 0; i < s->c->op->params; i++)
        s->param[i].dtype = TR_NO_DTYPE;
    if (s->scenario == TR_DTYPES) {
        enumerate(s, combination);
        return;
    }
    if (tr_is_typical(s) && attempt < MIXING_ATTEMPTS) {
        set_typical_dtypes(s);
        return;
    }
    bool may_mix = attempt < MIXING_ATTEMPTS;
    bool mixes = may_mix && tr_roll(s, TR_TAPE_DTYPES, 3) == 0;
    tr_dtype first = TR_NO_DTYPE;
    for (int i = 0; i < s->c->op->params; i++) {
        const tr_param *param = &s->c->op->param[i];
        if (!has_dtype(param))
            continue;
        bool is_free =
            tr_member_kind(param->kind) == TR_PARAM_SCALAR || param->kind == TR_PARAM_DTYPE;
        bool differs = (mixes || (may_mix && is_free)) && tr_roll(s, TR_TAPE_DTYPES, 2);
        differs = tr_choose(s, TR_TAPE_DTYPES, 1, differs);
        tr_dtype other = choose_dtype(s, param->dtypes), usual = usual_dtype(param, first);
        if (tr_member_kind(param->kind) == TR_PARAM_OUT && !differs && first != TR_NO_DTYPE)
            continue; // inferred
        s->param[i].dtype = !differs && tr_dtype_in(usual, param->dtypes) ? usual : other;
        if (first == TR_NO_DTYPE)
            first = s->param[i].dtype;
    }
}
