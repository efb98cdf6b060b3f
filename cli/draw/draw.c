#include "draw/state.h"

#include "case/data.h"

#include <string.h>

enum { DTYPE_ATTEMPTS = 24, MAX_ATTEMPTS = 200, CALLING_THREADS = 4 };
// Of all tensors of all callers. It bounds the fuzzer's memory, however long the run.
enum { MAX_CASE_BYTES = 8 << 20, MAX_TYPICAL_BYTES_AN_ELEMENT = 48 };

const char *const tr_scenario_names[] = {"normal",   "dtypes",  "non_contig", "multithread",
                                         "boundary", "invalid", NULL};

typedef enum {
    DRAWN,
    REFUSED,    // meant to be legal, but planning says no: perhaps for its dtypes
    UNSUITABLE, // too large, or no defect fitted
    BROKEN,     // the sampler left something out
} outcome;

static tr_sampler *samplers;

void tr_register_sampler(tr_sampler *sampler)
{
    sampler->next = samplers;
    samplers = sampler;
}

static tr_status find_sampler(const tr_op *op, const tr_sampler **sampler)
{
    for (*sampler = samplers; *sampler; *sampler = (*sampler)->next)
        if (strcmp((*sampler)->name, op->sample) == 0)
            return TR_OK;
    tr_fail(TR_INVALID, op->name, "its row names the sampler '%s', which cli/sample lacks",
            op->sample);
    return TR_INVALID;
}

tr_tolerance tr_tolerance_of(const tr_op *op)
{
    const tr_sampler *sampler;
    return find_sampler(op, &sampler) == TR_OK ? sampler->tolerance : (tr_tolerance){0};
}

static void draw_bools(tr_sample *s, int index)
{
    const tr_param *param = &s->c->op->param[index];
    int64_t count = tr_draw(s, param->least, param->most);
    int64_t *value = tr_take_zeroed(&s->c->arena, (size_t)count, sizeof *value);
    for (int64_t i = 0; i < count; i++)
        value[i] = !tr_chance(s, 3);
    s->c->spec[index] = (tr_spec){.state = TR_GIVEN, .ints = {value, count}};
}

static void draw_attribute(tr_sample *s, int index)
{
    const tr_param *param = &s->c->op->param[index];
    tr_spec *spec = &s->c->spec[index];
    bool is_typical = tr_is_typical(s);
    s->param[index].is_absent =
        param->is_unsupported ||
        (param->is_optional && !(is_typical ? tr_is_typically_present(param) : tr_draw(s, 0, 2)));
    if (param->is_unsupported)
        return;
    if (is_typical && param->fallback && !param->dtypes) {
        tr_parse_value(s->c, index, param->fallback);
        return;
    }
    if (param->kind == TR_PARAM_SCALAR)
        tr_draw_scalar(s, index, is_typical ? 1 : -3, 3);
    else if (param->kind == TR_PARAM_DTYPE)
        *spec = (tr_spec){.state = TR_GIVEN, .integer = s->param[index].dtype};
    else if (param->kind == TR_PARAM_BOOL)
        *spec = (tr_spec){.state = TR_GIVEN, .integer = tr_draw(s, 0, 1)};
    else if (param->kind == TR_PARAM_INT && param->most != INT64_MAX)
        *spec = (tr_spec){.state = TR_GIVEN, .integer = tr_draw(s, param->least, param->most)};
    else if (param->kind == TR_PARAM_BOOLS && param->most != INT64_MAX)
        draw_bools(s, index);
    else if (param->fallback)
        tr_parse_value(s->c, index, param->fallback); // tr_case_complete reports a bad one
}

static tr_status settle_param(tr_sample *s, int index)
{
    const tr_param *param = &s->c->op->param[index];
    tr_spec *spec = &s->c->spec[index];
    bool is_output = tr_member_kind(param->kind) == TR_PARAM_OUT;
    bool is_unset =
        spec->state == TR_LEFT_OUT || (spec->tensors && spec->tensor->rank == TR_UNKNOWN_RANK);
    if (s->param[index].is_absent || (is_unset && !is_output && param->is_optional))
        *spec = (tr_spec){.state = TR_GIVEN_NULL};
    else if (is_unset && !is_output)
        return tr_fail(TR_INVALID, s->c->op->name, "the sampler '%s' does not set %s",
                       s->c->op->sample, param->name);
    else if (spec->state == TR_LEFT_OUT)
        tr_case_add_outputs(s->c, index, s->param[index].dtype);
    return TR_OK;
}

// An output that the sampler gave a shape but no dtype takes the one that planning would infer,
// or failing that the first tensor's.
static void settle_output_dtypes(tr_case *c)
{
    for (int i = 0; i < c->op->params; i++)
        for (int member = 0; member < c->spec[i].tensors; member++) {
            tr_tensor_spec *out = &c->spec[i].tensor[member];
            if (out->dtype != TR_NO_DTYPE || out->rank == TR_UNKNOWN_RANK)
                continue;
            tr_tensor_spec shaped = *out;
            out->rank = TR_UNKNOWN_RANK;
            tr_case_infer(c);
            shaped.dtype = out->dtype;
            *out = shaped;
        }
}

// A narrow dtype may hold too few.
static bool lacks_distinct_values(const tr_tensor_spec *tensor)
{
    const tr_data *data = &tensor->data;
    return data->is_distinct && data->high - data->low + 1 < (double)tr_spec_count(tensor);
}

// Of its storage or of a dense copy, whichever is larger.
static int64_t bytes_of(const tr_case *c, const tr_tensor_spec *tensor)
{
    return tr_max64(tr_storage_bytes(c, tensor), tr_bytes_of(tensor->dtype, tr_spec_count(tensor)));
}

static bool has_wider_view(const tr_tensor_spec *tensor, tr_param_kind kind)
{
    tr_view view = tr_spec_view(tensor);
    view.offset = 0;
    for (int axis = 0; axis < view.rank; axis++)
        if (view.stride[axis] < 0 || view.stride[axis] > INT32_MAX || view.shape[axis] > INT32_MAX)
            return true;
    return tensor->shares || (tr_is_output(kind) && tensor->has_strides && !tr_is_dense(&view));
}

// Marks what no record says that the vendor's library takes, and checks the sizes.
static bool survey_tensors(const tr_sample *s)
{
    tr_case *c = s->c;
    const tr_dtype_set rare = TR_SET(TR_U16) | TR_SET(TR_U32) | TR_SET(TR_U64) | TR_COMPLEX;
    int64_t typical_bytes = s->recipe->size * MAX_TYPICAL_BYTES_AN_ELEMENT;
    int64_t room = tr_max64(MAX_CASE_BYTES, typical_bytes) / c->threads;
    for (int i = 0; i < c->op->params; i++)
        for (int member = 0; member < c->spec[i].tensors; member++) {
            const tr_tensor_spec *tensor = &c->spec[i].tensor[member];
            room -= bytes_of(c, tensor);
            if (room < 0 || lacks_distinct_values(tensor))
                return false;
            c->is_extension |=
                tr_dtype_in(tensor->dtype, rare) || has_wider_view(tensor, c->op->param[i].kind);
        }
    return true;
}

static outcome draw_call(tr_sample *s, const tr_sampler *sampler)
{
    tr_case *c = s->c;
    c->tolerance = sampler->tolerance;
    tr_choose_budget(s);
    bool has_inputs = false;
    for (int i = 0; i < c->op->params; i++) {
        draw_attribute(s, i);
        tr_param_kind kind = tr_member_kind(c->op->param[i].kind);
        c->is_extension |= kind == TR_PARAM_OUT && has_inputs && s->param[i].dtype != TR_NO_DTYPE &&
                           s->param[i].dtype != s->param[0].dtype;
        has_inputs |= kind == TR_PARAM_IN;
    }
    sampler->draw(s);
    for (int i = 0; i < c->op->params; i++)
        if (settle_param(s, i) != TR_OK)
            return BROKEN;
    if (tr_case_complete(c) != TR_OK)
        return BROKEN;
    settle_output_dtypes(c);
    tr_status status = tr_case_infer(c);
    if (!survey_tensors(s))
        return UNSUITABLE;
    if (status == TR_OK || c->status == TR_INVALID)
        return DRAWN;
    if (s->scenario != TR_DTYPES)
        return REFUSED;
    c->status = status;
    c->defect = "its dtypes do not go together";
    c->is_extension = true;
    return DRAWN;
}

static outcome apply_scenario(tr_sample *s)
{
    tr_case *c = s->c;
    c->threads = s->scenario == TR_MULTITHREAD ? CALLING_THREADS : 1;
    c->is_extension |= c->status == TR_BAD_DATA;
    if (c->status == TR_INVALID)
        return DRAWN;
    if (s->scenario == TR_INVALID_CALLS)
        return c->defect || tr_draw_defect(s, false) ? DRAWN : UNSUITABLE;
    if (s->scenario == TR_BOUNDARY && !c->defect && tr_choose_rarely(s, TR_TAPE_LAYOUTS, 1, 24) &&
        tr_draw_defect(s, true))
        return DRAWN;
    tr_draw_layouts(s);
    return survey_tensors(s) ? DRAWN : UNSUITABLE;
}

static outcome attempt_case(tr_sample *s, int attempt, int64_t combination)
{
    const tr_sampler *sampler;
    s->c->seed = s->recipe->seed;
    s->c->route = s->recipe->route;
    if (find_sampler(s->c->op, &sampler) != TR_OK)
        return BROKEN;
    tr_draw_dtypes(s, attempt, combination);
    outcome result = draw_call(s, sampler);
    if (result == DRAWN)
        result = apply_scenario(s);
    memcpy(s->recipe->length, s->used, sizeof s->used);
    return result;
}

static uint64_t hash_of(const char *text)
{
    uint64_t hash = 0;
    for (; *text; text++)
        hash = hash * 131 + (unsigned char)*text;
    return hash;
}

tr_status tr_draw_case(tr_case *c, tr_recipe *recipe, uint64_t seed, int64_t number)
{
    const tr_op *op = recipe->op;
    tr_scenario scenario = recipe->scenario;
    int64_t combination = number + (int64_t)(tr_mix(seed, 0) >> 40);
    // Not the operator's place in the table, so that a new row leaves the others' cases alone.
    seed = tr_mix(tr_mix(tr_mix(seed, hash_of(op->name)), scenario), (uint64_t)number);
    recipe->seed = seed % 1000000;
    uint64_t shapes = 0;
    for (int attempt = 0, refusals = 0;; attempt++) {
        tr_sample s = {.c = c, .recipe = recipe, .scenario = scenario};
        s.random[TR_TAPE_DTYPES] = tr_mix(seed, 3 * (uint64_t)attempt);
        s.random[TR_TAPE_LAYOUTS] = tr_mix(seed, 3 * (uint64_t)attempt + 1);
        s.random[TR_TAPE_SHAPES] = tr_mix(seed, 3 * shapes + 2);
        tr_case_init(c, op);
        outcome result = attempt_case(&s, refusals, combination);
        // Shapes that planning refuses with every dtype are kept: they will be a finding.
        if (result == DRAWN || (result == REFUSED && ++refusals == DTYPE_ATTEMPTS))
            return TR_OK;
        if (result == BROKEN)
            return TR_INVALID;
        if (attempt == MAX_ATTEMPTS)
            return tr_fail(TR_INVALID, op->name, "the sampler '%s' draws only unusable cases",
                           op->sample);
        shapes += result == UNSUITABLE;
        tr_case_release(c);
    }
}

tr_status tr_replay_case(tr_case *c, tr_recipe *recipe)
{
    tr_sample s = {.c = c, .recipe = recipe, .scenario = recipe->scenario, .is_replay = true};
    tr_case_init(c, recipe->op);
    return attempt_case(&s, 0, 0) == DRAWN ? TR_OK : TR_INVALID;
}
