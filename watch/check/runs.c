#include "check/runs.h"

#include "plan/plan.h"

static bool visit_loop(const tr_nest *nest, int loop, const char *at, int64_t size,
                       tr_run_visitor *visit, void *context)
{
    if (loop == nest->rank)
        return visit(at, size, context);
    if (loop == nest->rank - 1 && nest->stride[0][loop] == size)
        return visit(at, size * nest->shape[loop], context);
    for (int64_t i = 0; i < nest->shape[loop]; i++)
        if (!visit_loop(nest, loop + 1, at + i * nest->stride[0][loop], size, visit, context))
            return false;
    return true;
}

bool tr_each_run(const tr_view *view, const void *data, tr_run_visitor *visit, void *context)
{
    tr_span span;
    if (view->dtype == TR_I4 && tr_checked_span(view, &span))
        return visit((const char *)data + span.first, span.end - span.first, context);
    tr_view distinct = *view;
    for (int axis = 0; axis < view->rank; axis++)
        if (view->stride[axis] == 0)
            distinct.shape[axis] = 1;
    tr_nest nest;
    tr_nest_of(&nest, &distinct, 1, 0);
    int64_t size = tr_dtype_size(view->dtype);
    const char *start = (const char *)data + view->offset * size + nest.start[0];
    return visit_loop(&nest, 0, start, size, visit, context);
}
