// Calls that toprope takes, but that are past a limit which the vendor's clients and headers
// record. docs/checking.md lists them.
#include "check/check.h"
#include "check/finding.h"
#include "runtime/device.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    NARROW_FLOATS = TR_HALVES | TR_SET(TR_F32),
    WIDE_UNSIGNED = TR_SET(TR_U16) | TR_SET(TR_U32) | TR_SET(TR_U64),
};

static const tr_view *argument(const tr_plan *p, int parameter)
{
    for (int i = 0; i < p->slots; i++)
        if (p->slot[i]->kind == TR_SLOT_ARGUMENT && p->slot[i]->parameter == parameter)
            return &p->slot[i]->view;
    return NULL;
}

static void warn_if(bool is_past, const tr_plan *p, const tr_view *view, const char *limit)
{
    if (!is_past)
        return;
    tr_site site;
    tr_take_site(&site, p->name, TR_STACK_DEPTH);
    tr_lock_watch();
    tr_report_finding((tr_finding){TR_FOUND_VENDOR_LIMIT, &site, .argument = tr_name(p, view)},
                      "is %s%s, but the vendor's operator %s", tr_dtype_name(view->dtype),
                      tr_shape_text(view).text, limit);
    tr_unlock_watch();
}

static void check_rotary_tables(const tr_plan *p, const tr_view *x, const tr_view *cos,
                                const tr_view *sin)
{
    warn_if(cos->dtype != x->dtype, p, cos, "needs x's dtype");
    warn_if(sin->dtype != x->dtype, p, sin, "needs x's dtype");
    warn_if(!tr_same_shape(sin, cos), p, sin, "needs the shape of cos");
    warn_if(cos->rank != x->rank, p, cos, "needs x's rank");
    warn_if(x->rank == 4 && cos->rank == 4 && cos->shape[0] < x->shape[0] && cos->shape[1] > 1 &&
                cos->shape[2] > 1,
            p, cos, "does not broadcast along the first axis alone");
}

static void check_rotary(const tr_op *op, const tr_plan *p)
{
    const tr_view *x = argument(p, 0);
    const tr_view *cos = argument(p, 1);
    const tr_view *sin = argument(p, 2);
    const tr_view *out = argument(p, op->params - 1);
    if (!x || !cos || !sin || !out || x->rank == 0)
        return;
    bool is_910 = strncmp(tr_soc_name(), "Ascend910", strlen("Ascend910")) == 0;
    warn_if(!tr_dtype_in(x->dtype, NARROW_FLOATS), p, x, "takes only f16, bf16 and f32");
    warn_if(x->rank != 3 && x->rank != 4, p, x, "takes only ranks 3 and 4");
    warn_if(x->shape[x->rank - 1] > (is_910 ? 896 : 1024), p, x,
            is_910 ? "takes rows of at most 896 on this chip" : "takes rows of at most 1024");
    check_rotary_tables(p, x, cos, sin);
    warn_if(out->dtype != x->dtype, p, out, "needs x's dtype");
    warn_if(!tr_is_dense(out), p, out, "needs a contiguous output, and this is strided");
}

static void check_gather(const tr_op *op, const tr_plan *p)
{
    (void)op;
    const tr_view *self = argument(p, 0);
    warn_if(self && tr_dtype_in(self->dtype, WIDE_UNSIGNED), p, self, "lacks that dtype");
}

static void check_mul_no_nan(const tr_op *op, const tr_plan *p)
{
    (void)op;
    const tr_view *x1 = argument(p, 0);
    const tr_view *x2 = argument(p, 1);
    if (!x1 || !x2)
        return;
    warn_if(!tr_dtype_in(x1->dtype, TR_INEXACT), p, x1, "takes only floats and complex numbers");
    warn_if(tr_count(x1) > 1 || tr_count(x2) > 1 ? !tr_same_shape(x1, x2) : false, p, x2,
            "needs the shape of x1");
}

void tr_check_vendor_limits(const tr_op *op, const tr_plan *p)
{
    static const struct {
        const char *name;
        void (*check)(const tr_op *op, const tr_plan *p);
    } limits[] = {
        {"aclnnRotaryPositionEmbedding", check_rotary},
        {"aclnnRotaryPositionEmbeddingV2", check_rotary},
        {"RotaryPositionEmbedding", check_rotary},
        {"aclnnGatherV2", check_gather},
        {"aclnnGatherV3", check_gather},
        {"MulNoNan", check_mul_no_nan},
    };
    for (size_t i = 0; i < TR_COUNT_OF(limits); i++)
        if (strcmp(op->name, limits[i].name) == 0)
            limits[i].check(op, p);
}
