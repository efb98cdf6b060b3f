#include "plan/counted.h"

tr_status tr_count_output(tr_plan *p, const tr_view *out, int axis, const tr_view *from,
                          const tr_view *count)
{
    if (axis > 0 && !tr_is_dense(out))
        return tr_refuse(p, "%s must be dense, since data decides its extent along axis %d",
                         tr_name(p, out), axis);
    if (!p->counted) {
        p->counted = tr_plan_take(p, sizeof *p->counted);
        if (!p->counted)
            return TR_NO_MEMORY;
        *p->counted = (tr_counted){.count_slot = count->slot};
    }
    p->counted->output[p->counted->outputs++] =
        (tr_counted_output){*out, from ? *from : (tr_view){.slot = TR_NO_SLOT}, axis};
    p->slot[out->slot]->is_written = true;
    return TR_OK;
}

tr_view tr_counted_view(const tr_counted *counted, int k)
{
    const tr_counted_output *output = &counted->output[k];
    tr_view view = output->out;
    view.shape[output->axis] = counted->count;
    if (output->axis > 0) {
        tr_make_dense(&view);
        view.offset = output->out.offset;
    }
    return view;
}

tr_status tr_refuse_counted(const tr_plan *p, tr_status status, const char *where)
{
    return tr_fail(status, p->name, "data decides the shape of %s, so it cannot run %s",
                   tr_name(p, &p->counted->output[0].out), where);
}
