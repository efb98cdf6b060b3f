#include "judge/judge.h"

#include "case/data.h"
#include "judge/compare.h"
#include "judge/execute.h"
#include "judge/route.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool tr_takes_any_refusal(const tr_settings *settings, const tr_case *c)
{
    // The drawn codes, and those of an aclnn name, are from toprope's aclnn contract.
    bool is_off_aclnn = c->route != TR_ROUTE_ACLNN;
    return c->status == TR_ANY_REFUSAL ||
           (c->status != TR_OK && c->defect && (settings->is_foreign || is_off_aclnn)) ||
           (c->status == TR_NULL_ARGUMENT && c->op->header && is_off_aclnn);
}

void tr_apply_settings(const tr_settings *settings, tr_case *c)
{
    tr_fit_to_route(c);
    if (settings->is_binary)
        c->tolerance = (tr_tolerance){0};
    // Each of two devices may be that far from the truth.
    if (settings->against)
        c->tolerance.ulps *= 2;
}

static bool check_status(const tr_settings *settings, const tr_case *c, const tr_outcome *outcome,
                         tr_result *result)
{
    tr_status status = outcome->status;
    if (outcome->is_setback)
        return tr_conclude(result, TR_BAD_CASE, "", "%s gave %d: %s", outcome->where, status,
                           outcome->message);
    if (status != TR_OK && c->status == TR_OK)
        return tr_conclude(result, TR_LEGAL_REFUSED, outcome->message, "%s gave %d: %s",
                           outcome->where, status, outcome->message);
    if (status == TR_OK && c->status != TR_OK)
        return tr_conclude(result, TR_ILLEGAL_ACCEPTED, c->defect ? c->defect : "",
                           "the call succeeded, though %s",
                           c->defect ? c->defect : "a refusal is expected");
    if (status != c->status && !tr_takes_any_refusal(settings, c))
        return tr_conclude(result, TR_WRONG_STATUS, outcome->message, "%s gave %d, expected %d: %s",
                           outcome->where, status, c->status, outcome->message);
    return true;
}

// Puts back what the outputs held before, so that any change that remains is a stray one.
static void undo_outputs(const tr_scene *scene, const tr_outcome *outcome)
{
    for (const tr_operand *out = scene->operand; out < scene->operand + scene->operands; out++) {
        if (!tr_is_output(out->kind) || !out->fits)
            continue;
        const tr_storage *storage = &scene->storage[out->storage];
        char *dense = tr_zeroed((size_t)out->bytes, 1);
        tr_pack(out->spec, storage->before + storage->guard, dense);
        tr_unpack(out->spec, dense, outcome->after[out->storage] + storage->guard);
        free(dense);
    }
}

static bool check_untouched(const tr_storage *storage, const char *after, bool was_refused,
                            tr_result *result)
{
    for (const tr_span *part = storage->window; part < storage->window + storage->windows; part++) {
        int64_t at = part->first;
        if (memcmp(after + at, storage->before + at, (size_t)(part->end - at)) == 0)
            continue;
        while (after[at] == storage->before[at])
            at++;
        return tr_conclude(result, TR_STRAY_WRITE, storage->name,
                           "byte %" PRId64 " of the %" PRId64 "-byte storage of %s changed, %s",
                           at - storage->guard, storage->bytes - 2 * storage->guard, storage->name,
                           was_refused ? "though the call was refused"
                                       : "and belongs to no element of an output");
    }
    return true;
}

// Entries past an output's final shape mean nothing, so they are given the expected values.
static bool check_shape(const tr_scene *scene, const tr_outcome *outcome, const tr_operand *out,
                        char *got, tr_result *result)
{
    if (!outcome->shape)
        return true;
    const tr_view *said = &outcome->shape[out - scene->operand];
    if (out->shape.rank != TR_UNKNOWN_RANK && !tr_same_shape(said, &out->shape))
        return tr_conclude(result, TR_WRONG_VALUE, out->name, "%s ends with shape %s, expected %s",
                           out->name, tr_shape_text(said).text, tr_shape_text(&out->shape).text);
    tr_tensor_spec kept = tr_final_spec(scene, outcome, out);
    int64_t used = tr_bytes_of(kept.dtype, tr_spec_count(&kept));
    memcpy(got + used, out->want + used, (size_t)(out->bytes - used));
    return true;
}

static bool check_outcome(const tr_settings *settings, tr_scene *scene, const tr_outcome *outcome,
                          tr_result *result)
{
    if (!check_status(settings, scene->c, outcome, result))
        return false;
    bool holds = true;
    for (const tr_operand *out = scene->operand; out < scene->operand + scene->operands; out++) {
        if (!holds || outcome->status != TR_OK || !tr_is_output(out->kind))
            continue;
        char *got = tr_output_of(scene, outcome, out);
        holds = out->want && check_shape(scene, outcome, out, got, result) &&
                tr_compare_output(scene, out, got, result);
        free(got);
        if (!out->want)
            result->verdict = TR_BAD_CASE;
    }
    // Bad data is found while the outputs are being written.
    bool was_refused = outcome->status != TR_OK && !outcome->has_run;
    if (!was_refused)
        undo_outputs(scene, outcome);
    for (int i = 0; i < scene->storages; i++)
        if (!check_untouched(&scene->storage[i], outcome->after[i], was_refused, result))
            return false;
    return holds;
}

static bool find_expected(tr_scene *scene, tr_oracle *oracle, tr_result *result)
{
    if (scene->c->status != TR_OK)
        return true;
    if (oracle && !oracle(scene, result))
        return false;
    // The library is still asked: its refusal is the finding. The detail is for if it accepts.
    if (!oracle && tr_expect_reference(scene) != TR_OK)
        tr_conclude(result, TR_PASSED, "", "there are no expected values, since toprope says: %s",
                    tr_last_cause());
    return tr_expect_stated(scene) == TR_OK ||
           tr_conclude(result, TR_BAD_CASE, "", "column expect: %s", tr_last_cause());
}

static void judge_scene(const tr_settings *settings, tr_scene *scene, tr_oracle *oracle,
                        tr_result *result)
{
    if (!find_expected(scene, oracle, result))
        return;
    tr_outcome outcome[TR_MAX_CALLERS];
    tr_execute_case(scene, outcome);
    tr_enter_stage(TR_STAGE_REFERENCE);
    result->seconds = outcome[0].seconds;
    bool holds = true;
    for (int i = 0; i < scene->c->threads; i++) {
        holds = holds && check_outcome(settings, scene, &outcome[i], result);
        tr_outcome_release(scene, &outcome[i]);
    }
    if (holds)
        *result->detail = '\0';
}

bool tr_is_callable(const tr_settings *settings, tr_case *c, tr_result *result)
{
    const char *route = tr_route_names[c->route];
    if (!tr_is_on_route(c->op, c->route, settings->is_foreign))
        return tr_conclude(result, TR_SKIPPED, "", "%s is not on the %s route%s", c->op->name,
                           route, settings->is_foreign ? " of another toolkit" : "");
    const char *obstacle = tr_route_obstacle(c);
    if (obstacle)
        return tr_conclude(result, TR_SKIPPED, "", "the %s route %s", route, obstacle);
    tr_enter_stage(TR_STAGE_RUNTIME);
    return tr_load_names(c) == TR_OK || tr_conclude(result, TR_SKIPPED, "", "%s", tr_last_cause());
}

void tr_judge(const tr_settings *settings, tr_case *c, tr_oracle *oracle, tr_result *result)
{
    if (!tr_is_callable(settings, c, result))
        return;
    if (c->is_extension && settings->is_foreign) {
        tr_conclude(result, TR_SKIPPED, "", "only toprope's wider contract covers the call");
        return;
    }
    tr_apply_settings(settings, c);
    tr_enter_stage(TR_STAGE_REFERENCE);
    tr_scene scene;
    if (tr_scene_init(&scene, c) == TR_OK)
        judge_scene(settings, &scene, oracle, result);
    else
        tr_conclude(result, TR_BAD_CASE, "", "%s", tr_last_cause());
    tr_scene_release(&scene);
}
