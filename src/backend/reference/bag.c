#include "plan/steps/bag.h"
#include "backend/reference/order.h"
#include "backend/reference/walk.h"
#include "plan/ends.h"

static bool has(const tr_job *job, int operand)
{
    return job->step->operand[operand].slot != TR_NO_SLOT;
}

static void join_column(const tr_job *job, tr_index out, int64_t first, int64_t end)
{
    const tr_bag_params *bag = job->step->params;
    const tr_view *table = &job->step->operand[TR_BAG_TABLE];
    const tr_dtype compute = tr_compute_dtype(table->dtype);
    tr_number value = tr_real(0);
    int64_t name = 0;
    int64_t size = 0;
    for (tr_index place = {{first}}; place.at[0] < end; place.at[0]++) {
        int64_t entry = tr_load(job, TR_BAG_INDEX, &place).bits;
        bool is_inside = entry >= 0 && entry < table->shape[0];
        if (!is_inside)
            tr_raise_bad_index(job->fault, entry, table->shape[0]);
        if (!is_inside || entry == bag->padding)
            continue;
        tr_number x = tr_load(job, TR_BAG_TABLE, &(tr_index){{entry, out.at[1]}});
        if (has(job, TR_BAG_FACTORS))
            x = tr_cast(compute, tr_real(x.re * tr_load(job, TR_BAG_FACTORS, &place).re));
        if (bag->mode != TR_BAG_MAX) {
            value = tr_cast(compute, tr_real(value.re + x.re));
        } else if (size == 0 || tr_precedes(value, x)) {
            value = x;
            name = isnan(x.re) ? 0 : entry;
        }
        size++;
    }
    if (bag->mode == TR_BAG_MEAN && size > 0)
        value = tr_cast(compute, tr_real(value.re / (double)size));
    tr_store(job, TR_BAG_OUT, &out, value);
    if (has(job, TR_BAG_NAMES))
        tr_store(job, TR_BAG_NAMES, &out, tr_integer(name));
    if (has(job, TR_BAG_SIZES))
        tr_store(job, TR_BAG_SIZES, &out, tr_integer(size));
}

tr_status tr_reference_bag(const tr_job *job)
{
    const tr_view *operand = job->step->operand;
    const int64_t count = operand[TR_BAG_INDEX].shape[0];
    int64_t first = 0;
    for (tr_index out = {{0}}; out.at[0] < operand[TR_BAG_OUT].shape[0]; out.at[0]++) {
        bool is_listed = out.at[0] < operand[TR_BAG_ENDS].shape[0];
        int64_t end = is_listed ? tr_load(job, TR_BAG_ENDS, &out).bits : count;
        if (!tr_is_good_end(first, end, count)) {
            tr_raise_bad_index(job->fault, tr_blamed_for_end(first, end), count + 1);
            break;
        }
        for (out.at[1] = 0; out.at[1] < operand[TR_BAG_OUT].shape[1]; out.at[1]++)
            join_column(job, out, first, end);
        first = end;
    }
    return TR_OK;
}
