#include "backend/cuda_coverage.h"

#include "plan/kinds.h"
#include "plan/steps/attention_grad.h"
#include "plan/steps/matmul.h"
#include "plan/steps/random.h"
#include "plan/steps/reduce.h"
#include "plan/steps/rope.h"
#include "plan/steps/row.h"
#include "plan/steps/row_grad.h"
#include "plan/steps/scatter.h"
#include "plan/steps/sort.h"
#include "plan/steps/window.h"

#define NO_KERNEL "it has no kernel"
#define COMPLEX "complex arithmetic"
#define ODD_DTYPES "these dtypes"

enum { NARROW_FLOATS = TR_HALVES | TR_SET(TR_F32) };

static tr_dtype_set dtypes_of(const tr_step *step)
{
    tr_dtype_set set = 0;
    for (int i = 0; i < step->operands; i++)
        if (step->operand[i].slot != TR_NO_SLOT)
            set |= TR_SET(step->operand[i].dtype);
    return set;
}

static bool is_one(tr_dtype_set set)
{
    return (set & (set - 1)) == 0;
}

static const char *unless(bool is_covered, const char *obstacle)
{
    return is_covered ? NULL : obstacle;
}

static const char *matmul_obstacle(const tr_step *step, tr_dtype_set dtypes)
{
    const tr_matmul_params *matmul = step->params;
    if (step->operand[TR_MATMUL_SCALE].slot != TR_NO_SLOT) {
        bool has_floats = tr_dtype_in(step->operand[TR_MATMUL_OUT].dtype, NARROW_FLOATS);
        for (int i = TR_MATMUL_A; i < step->operands; i++)
            has_floats &= i == TR_MATMUL_B || step->operand[i].slot == TR_NO_SLOT ||
                          tr_dtype_in(step->operand[i].dtype, NARROW_FLOATS);
        return unless(has_floats, ODD_DTYPES);
    }
    return unless(tr_dtype_in(matmul->compute, TR_INEXACT) && !(dtypes & TR_SET(TR_I4)),
                  "an integer product");
}

static const char *attention_obstacle(const tr_step *step, int forward)
{
    for (int i = 0; i < step->operands; i++) {
        const tr_view *view = &step->operand[i];
        if (view->slot == TR_NO_SLOT || i >= forward + TR_ATTENTION_MASK)
            continue;
        if (!tr_dtype_in(view->dtype, NARROW_FLOATS))
            return ODD_DTYPES;
        if (forward && tr_count(view) == 0)
            return "no keys or no queries";
    }
    return NULL;
}

static const char *rope_obstacle(const tr_step *step)
{
    const tr_rope_params *rope = step->params;
    return unless(rope->mode == TR_ROPE_MATRIX ||
                      (rope->mode < TR_ROPE_MATRIX && is_one(dtypes_of(step))),
                  NO_KERNEL);
}

// Of a step with real dtypes.
static const char *variant_obstacle(const tr_step *step)
{
    const void *params = step->params;
    switch (step->kind) {
    case TR_STEP_ATTENTION:
        return attention_obstacle(step, 0);
    case TR_STEP_ATTENTION_GRAD:
        return attention_obstacle(step, TR_ATTENTION_GRAD_FORWARD);
    case TR_STEP_RANDOM:
        return unless(((const tr_random_params *)params)->distribution <= TR_COIN_BITS, NO_KERNEL);
    case TR_STEP_REDUCE:
        return unless(((const tr_reduce_params *)params)->reduction <= TR_REDUCE_DOT, NO_KERNEL);
    case TR_STEP_ROPE:
        return rope_obstacle(step);
    case TR_STEP_ROW:
        return unless(((const tr_row_params *)params)->function <= TR_ROW_LAYER_NORM, NO_KERNEL);
    case TR_STEP_ROW_GRAD:
        return unless(((const tr_row_grad_params *)params)->function <= TR_ROW_GRAD_NORM,
                      NO_KERNEL);
    case TR_STEP_SCATTER:
        return unless(((const tr_scatter_params *)params)->mode <= TR_SCATTER_SMALLEST, NO_KERNEL);
    case TR_STEP_SORT:
        return unless(((const tr_sort_params *)params)->start == TR_FROM_FIRST, "a median");
    case TR_STEP_WINDOW:
        return unless(((const tr_window_params *)params)->kind <= TR_WINDOW_FOLD, NO_KERNEL);
    default:
        return NULL;
    }
}

static bool takes_complex(const tr_step *step)
{
    if (step->kind == TR_STEP_SCATTER)
        return ((const tr_scatter_params *)step->params)->mode == TR_SCATTER_REPLACE;
    return step->kind == TR_STEP_MAP || step->kind == TR_STEP_CHAIN || step->kind == TR_STEP_PAD ||
           step->kind == TR_STEP_JOIN || step->kind == TR_STEP_GATHER ||
           step->kind == TR_STEP_COMPACT || step->kind == TR_STEP_SEGMENTS;
}

const char *tr_cuda_obstacle(const tr_step *step)
{
#define ROW(KIND, kind, operands, bytes) [TR_STEP_##KIND] = {operands, bytes},
    static const struct {
        int operands;
        size_t bytes;
    } known[TR_STEP_KIND_COUNT] = {TR_CUDA_KINDS(ROW)};
    if (step->operands > known[step->kind].operands || step->params_size > known[step->kind].bytes)
        return NO_KERNEL;
    tr_dtype_set dtypes = dtypes_of(step);
    if (step->kind == TR_STEP_MATMUL)
        return matmul_obstacle(step, dtypes);
    if (dtypes & TR_SET(TR_I4))
        return ODD_DTYPES;
    if (dtypes & TR_COMPLEX)
        return unless(takes_complex(step), COMPLEX);
    return variant_obstacle(step);
}
