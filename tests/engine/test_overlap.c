// The overlap rules against brute force: marking every byte of small random views.
#include "aclnnop/aclnn_add.h"
#include "plan/overlap.h"
#include "support/call.h"

#include <string.h>

enum { STORAGE = 1 << 14 };

static tr_view random_shape(rng *r, tr_dtype dtype, int most_axes)
{
    tr_view view = {.dtype = dtype, .rank = (int)random_in(r, 0, most_axes)};
    for (int axis = 0; axis < view.rank; axis++)
        view.shape[axis] = random_in(r, 1, 4);
    return view;
}

// Marks the view's bytes. True if one of them was marked before.
static bool mark(const tr_view *view, int64_t base, bool marked[STORAGE])
{
    int64_t size = tr_dtype_size(view->dtype);
    assert_true(base + storage_needed(view) * size <= STORAGE);
    bool met = false;
    for (int64_t i = 0; i < tr_count(view); i++) {
        bool *element = &marked[base + element_offset(view, i) * size];
        met |= memchr(element, true, size) != NULL;
        memset(element, true, size);
    }
    return met;
}

static bool overlaps_itself(const tr_view *view)
{
    return mark(view, 0, (bool[STORAGE]){0});
}

static void self_overlap_is_exact(void **state)
{
    (void)state;
    rng r = {1};
    int seen[2] = {0};
    for (int trial = 0; trial < 20000; trial++) {
        tr_view view = laid_out(&r, random_shape(&r, TR_U8, 5), LAYOUT_ARBITRARY);
        // A few wider strides make axes interleave without colliding.
        for (int axis = 0; axis < view.rank; axis++)
            if (view.stride[axis] > 0 && one_in(&r, 2))
                view.stride[axis] = random_in(&r, 13, 90);
        bool overlaps = overlaps_itself(&view);
        if (tr_self_overlap(&view) != (overlaps ? TR_OVERLAPS : TR_DISJOINT))
            fail_msg("%s: brute force says %d", view_text(&view).text, overlaps);
        seen[overlaps]++;
    }
    assert_true(seen[false] > 2000 && seen[true] > 2000);
}

static tr_view random_output(rng *r, tr_view shape)
{
    tr_view view;
    do
        view = laid_out(r, shape, one_in(r, 2) ? LAYOUT_ARBITRARY : LAYOUT_PADDED);
    while (overlaps_itself(&view));
    return view;
}

static bool same_places(const tensor *a, const tensor *b)
{
    for (int64_t i = 0; i < tr_count(&a->view); i++)
        if (tensor_at(a, i) != tensor_at(b, i))
            return false;
    return tr_dtype_size(a->view.dtype) == tr_dtype_size(b->view.dtype);
}

// Asks about the plan of out = in * 2.
static bool needs_snapshot(const tensor *in, const tensor *out)
{
    aclScalar *two = aclCreateScalar(&(int64_t){2}, ACL_INT64);
    tr_plan p;
    assert_ok(tr_plan_op(&p, tr_find_op("aclnnMuls"),
                         (tr_value[]){{.tensor = in->acl}, {.scalar = two}, {.tensor = out->acl}}));
    void *data[16] = {0};
    assert_in_range(p.slots, 3, TR_COUNT_OF(data));
    for (int i = 0; i < p.slots; i++)
        data[i] = p.slot[i]->data;
    data[0] = in->data;
    data[2] = out->data;
    assert_string_equal(p.slot[2]->name, "out");
    bool is_marked[TR_COUNT_OF(data)] = {0};
    tr_mark_snapshots(&p, data, is_marked);
    tr_plan_release(&p);
    assert_ok(aclDestroyScalar(two));
    return is_marked[0];
}

// A copy is needed exactly when the views share a byte, unless they are the very same elements.
static void snapshots_are_taken_exactly_when_needed(void **state)
{
    (void)state;
    static const tr_dtype dtypes[] = {TR_U8, TR_I16, TR_I32, TR_I64};
    static _Alignas(8) char storage[STORAGE];
    rng r = {2};
    int seen[2] = {0};
    for (int trial = 0; trial < 10000; trial++) {
        tr_view shape = random_shape(&r, RANDOM_PICK(&r, dtypes), 3);
        tensor out = tensor_over(random_output(&r, shape), storage);
        shape.dtype = one_in(&r, 2) ? shape.dtype : RANDOM_PICK(&r, dtypes);
        tr_view view = one_in(&r, 4) ? out.view : laid_out(&r, shape, LAYOUT_ARBITRARY);
        int64_t base = tr_dtype_size(view.dtype) * random_in(&r, 0, 3);
        tensor in = tensor_over(view, storage + base);

        bool marked[STORAGE] = {0};
        mark(&in.view, base, marked);
        bool expected = mark(&out.view, 0, marked) && !same_places(&in, &out);
        if (needs_snapshot(&in, &out) != expected)
            fail_msg("in %s at byte %d, out %s: brute force says %d", view_text(&in.view).text,
                     (int)base, view_text(&out.view).text, expected);
        seen[expected]++;
        tensor_free(in);
        tensor_free(out);
    }
    assert_true(seen[false] > 2000 && seen[true] > 2000);
}

// Three views of one storage: the sum is that of the values before the call.
static void inputs_are_read_before_any_write(void **state)
{
    (void)state;
    enum { COUNT = STORAGE / sizeof(int32_t) };
    tensor storage = tensor_new(DENSE(TR_I32, COUNT));
    int32_t *value = (int32_t *)storage.data, expected[COUNT];
    aclScalar *alpha = aclCreateScalar(&(int64_t){COUNT}, ACL_INT64);
    rng r = {3};
    for (int trial = 0; trial < 3000; trial++) {
        tr_view shape = random_shape(&r, TR_I32, 3);
        tensor out = tensor_over(random_output(&r, shape), value);
        tensor a = tensor_over(one_in(&r, 3) ? out.view : random_output(&r, shape), value);
        tensor b = tensor_over(laid_out(&r, shape, LAYOUT_ARBITRARY), value);
        for (int32_t i = 0; i < COUNT; i++)
            value[i] = expected[i] = i;
        for (int64_t i = 0; i < tr_count(&shape); i++)
            expected[element_offset(&out.view, i)] =
                (int32_t)(element_offset(&a.view, i) + COUNT * element_offset(&b.view, i));

        assert_ok(RUN_OP(NULL, aclnnAdd, a.acl, b.acl, alpha, out.acl));
        if (memcmp(value, expected, sizeof expected) != 0)
            fail_msg("a %s, b %s, out %s", view_text(&a.view).text, view_text(&b.view).text,
                     view_text(&out.view).text);
        tensor_free(a);
        tensor_free(b);
        tensor_free(out);
    }
    assert_ok(aclDestroyScalar(alpha));
    tensor_free(storage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(self_overlap_is_exact),
        cmocka_unit_test(snapshots_are_taken_exactly_when_needed),
        cmocka_unit_test(inputs_are_read_before_any_write),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
