// Views, aliasing and special values, laid over a call whose shapes are all known.
#include "draw/state.h"

#include "case/data.h"
#include "plan/overlap.h"

#include <string.h>

enum { DENSE, SLICED, TRANSPOSED, PADDED, SCATTERED, ARBITRARY };
enum { MAX_GROWTH = 6 }; // how many times larger than its view a storage may get, roughly

static int64_t any(tr_sample *s, int64_t most)
{
    return tr_choose_any(s, TR_TAPE_LAYOUTS, most);
}

static int64_t rarely(tr_sample *s, int64_t most, int one_in)
{
    return tr_choose_rarely(s, TR_TAPE_LAYOUTS, most, one_in);
}

// Strides that give each element its own place: the axes nest in some order, with gaps.
static void nest_axes(tr_sample *s, tr_tensor_spec *tensor, int64_t layout)
{
    int order[TR_SPEC_RANK]; // innermost first
    for (int i = 0; i < tensor->rank; i++) {
        int place = i - (layout == TRANSPOSED || layout >= SCATTERED ? (int)any(s, i) : 0);
        order[i] = place == i ? 0 : order[place];
        order[place] = tensor->rank - 1 - i;
    }
    int64_t stride = 1, count = 1;
    for (int i = 0; i < tensor->rank; i++) {
        int64_t extent = tr_max64(tensor->shape[order[i]], 1);
        bool has_room = layout != TRANSPOSED && stride / count < MAX_GROWTH / 2;
        int64_t step = 1 + (has_room && layout != PADDED ? rarely(s, 2, 3) : 0);
        int64_t padding = has_room ? rarely(s, tr_min64(extent, 9), 2) : 0;
        tensor->stride[order[i]] = stride * step;
        stride *= extent * step + padding;
        count *= extent;
    }
}

static void flip_axes(tr_sample *s, tr_tensor_spec *tensor)
{
    for (int axis = 0; axis < tensor->rank; axis++)
        if (rarely(s, 1, 6)) {
            tensor->offset += tr_max64(tensor->shape[axis] - 1, 0) * tensor->stride[axis];
            tensor->stride[axis] = -tensor->stride[axis];
        }
}

static bool may_repeat_elements(const tr_tensor_spec *tensor, tr_param_kind kind)
{
    tr_data_kind data = tensor->data.kind;
    return !tr_is_output(kind) && data != TR_DATA_REPEAT && !tensor->data.is_distinct;
}

static void draw_view(tr_sample *s, tr_tensor_spec *tensor, int64_t layout, bool may_repeat)
{
    if (layout == DENSE || tr_spec_count(tensor) == 0)
        return;
    tensor->has_strides = tensor->rank > 0;
    nest_axes(s, tensor, layout);
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (layout == ARBITRARY && may_repeat && rarely(s, 1, 2))
            tensor->stride[axis] = any(s, 7);
        // The stride of an axis of extent 1 means nothing, and clients leave rubbish in it.
        if (layout >= SCATTERED && tensor->shape[axis] == 1 && rarely(s, 1, 3))
            tensor->stride[axis] = (int64_t)1 << 61;
    }
    if (layout >= SCATTERED)
        flip_axes(s, tensor);
    if (layout != TRANSPOSED)
        tensor->offset += any(s, 17);
    tr_span span;
    tr_tensor_spec bytes = *tensor;
    bytes.dtype = TR_U8;
    if (layout == PADDED && tr_spec_span(&bytes, &span))
        tensor->storage = span.end + any(s, 9);
}

static void draw_tensor(tr_sample *s, tr_tensor_spec *tensor, tr_param_kind kind, bool has_views)
{
    if (has_views) {
        // Half of the outputs stay dense, because other toolkits take no others.
        int64_t layout = tr_is_output(kind) ? rarely(s, ARBITRARY, 2) : any(s, ARBITRARY);
        draw_view(s, tensor, layout, may_repeat_elements(tensor, kind));
    }
    if (s->scenario == TR_BOUNDARY && tensor->rank == 0 && !tensor->offset && any(s, 1))
        tensor->storage = 1;
}

static bool is_free_tensor(const tr_sample *s, int param)
{
    const tr_spec *spec = &s->c->spec[param];
    return tr_member_kind(s->c->op->param[param].kind) < TR_PARAM_VALUE && spec->tensors &&
           !s->param[param].is_pinned && tr_spec_count(spec->tensor) > 0;
}

static bool may_share(const tr_sample *s, int owner, int guest)
{
    if (!is_free_tensor(s, owner) || !is_free_tensor(s, guest))
        return false;
    tr_param_kind owner_kind = tr_member_kind(s->c->op->param[owner].kind);
    tr_param_kind guest_kind = tr_member_kind(s->c->op->param[guest].kind);
    const tr_tensor_spec *first = s->c->spec[owner].tensor, *second = s->c->spec[guest].tensor;
    return owner_kind != TR_PARAM_OUT && !(tr_is_output(owner_kind) && tr_is_output(guest_kind)) &&
           first->dtype == second->dtype && second->data.kind == TR_DATA_DEFAULT &&
           (guest_kind == TR_PARAM_OUT || first->data.kind == TR_DATA_DEFAULT);
}

static bool names_each_element_once(const tr_tensor_spec *tensor)
{
    tr_view view = tr_spec_view(tensor);
    return tr_self_overlap(&view) == TR_DISJOINT;
}

// Puts one tensor in another's storage: as the very same view if it can be, else across it.
static void share(tr_sample *s, tr_tensor_spec *owner, const char *name, tr_tensor_spec *guest)
{
    bool same_shape = owner->rank == guest->rank &&
                      !memcmp(owner->shape, guest->shape, (size_t)owner->rank * sizeof(int64_t));
    int64_t shift = rarely(s, 5, 2);
    if (same_shape && names_each_element_once(owner) && !rarely(s, 1, 3)) {
        *guest = *owner;
        guest->data = (tr_data){0};
    }
    guest->offset += shift;
    guest->shares = name;
    guest->storage = owner->storage = 0;
}

// Two lists share member by member, now and then out of step.
static void draw_alias(tr_sample *s)
{
    int pair[TR_MAX_PARAMS][2], pairs = 0;
    for (int guest = 0; guest < s->c->op->params; guest++)
        for (int owner = 0; owner < guest && pairs < TR_MAX_PARAMS; owner++)
            if (may_share(s, owner, guest)) {
                pair[pairs][0] = owner;
                pair[pairs++][1] = guest;
            }
    int64_t choice = rarely(s, pairs, 3);
    if (choice < 1 || choice > pairs)
        return;
    int owner = pair[choice - 1][0];
    const tr_spec *owners = &s->c->spec[owner], *guests = &s->c->spec[pair[choice - 1][1]];
    int lag = owners->tensors > 1 ? (int)rarely(s, owners->tensors - 1, 3) : 0;
    for (int member = 0; member < tr_min64(owners->tensors, guests->tensors); member++) {
        int host = (member + lag) % owners->tensors;
        if (tr_spec_count(&owners->tensor[host]) && tr_spec_count(&guests->tensor[member]) &&
            owners->tensor[host].dtype == guests->tensor[member].dtype)
            share(s, &owners->tensor[host], tr_tensor_name(s->c, owner, host),
                  &guests->tensor[member]);
    }
}

static void add_special_values(tr_tensor_spec *tensor, tr_param_kind kind)
{
    if (kind == TR_PARAM_OUT || tensor->data.kind != TR_DATA_DEFAULT || tensor->shares)
        return;
    tensor->data = tr_default_range(tensor->dtype);
    tensor->data.has_special = true;
}

void tr_draw_layouts(tr_sample *s)
{
    if (tr_is_typical(s)) {
        if (s->scenario == TR_NON_CONTIG)
            tr_draw_typical_view(s);
        return;
    }
    const tr_op *op = s->c->op;
    bool has_views = s->scenario == TR_NON_CONTIG || s->scenario == TR_MULTITHREAD ||
                     (s->scenario != TR_NORMAL && rarely(s, 1, 4));
    has_views &= s->c->route == TR_ROUTE_ACLNN; // the other routes take dense tensors
    bool has_special = s->scenario == TR_BOUNDARY && any(s, 1);
    for (int i = 0; i < op->params; i++) {
        tr_param_kind kind = tr_member_kind(op->param[i].kind);
        for (int member = 0; kind != TR_PARAM_SCALAR && member < s->c->spec[i].tensors; member++)
            draw_tensor(s, &s->c->spec[i].tensor[member], kind,
                        has_views && !s->param[i].is_pinned && kind != TR_PARAM_VALUE);
    }
    if (has_views)
        draw_alias(s);
    for (int i = 0; has_special && i < op->params; i++)
        for (int member = 0; member < s->c->spec[i].tensors; member++)
            add_special_values(&s->c->spec[i].tensor[member], tr_member_kind(op->param[i].kind));
}
