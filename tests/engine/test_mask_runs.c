// Masks made of runs, which the CPU takes as copies and fills until it meets a row with too many.
#include "support/call.h"

#include <string.h>

enum { ROWS = 40 };

// Later rows may have more runs. Any byte but zero is true.
static void draw_mask(rng *r, char *mask, int64_t cols)
{
    for (int64_t row = 0; row < ROWS; row++) {
        bool is_set = one_in(r, 2);
        for (int64_t col = 0, cuts = random_in(r, 0, row < ROWS / 2 ? 2 : 4); col < cols; cuts--) {
            int64_t length = cuts ? random_in(r, 1, cols - col) : cols - col;
            memset(mask + row * cols + col, is_set ? (int)random_in(r, 1, 255) : 0, (size_t)length);
            col += length;
            is_set = !is_set;
        }
    }
}

static void check_where(rng *r, tr_dtype dtype, int64_t cols, int64_t picked_cols)
{
    const tr_view x = DENSE(dtype, ROWS, cols);
    const call_spec spec = {.op = "aclnnSWhere",
                            {DENSE(TR_BOOL, ROWS, cols), DENSE(dtype, ROWS, picked_cols), x, x}};
    call c;
    call_open(&c, &spec, tensor_new, VALUES_ROUGH);
    draw_mask(r, c.tensor[0].data, cols);
    assert_ok(call_run(&c));
    for (int64_t i = 0; i < ROWS * cols; i++) {
        const char *expected = c.tensor[0].data[i]
                                   ? tensor_at(&c.tensor[1], picked_cols == 1 ? i / cols : i)
                                   : tensor_at(&c.tensor[2], i);
        assert_memory_equal(tensor_at(c.out, i), expected, tr_dtype_size(dtype));
    }
    call_close(&c);
}

static void where_follows_each_run(void **state)
{
    (void)state;
    const tr_dtype dtypes[] = {TR_I8, TR_F16, TR_F32, TR_I64};
    rng r = {1};
    for (int variant = 0; use_cpu_variant(variant); variant++)
        for (size_t i = 0; i < TR_COUNT_OF(dtypes); i++)
            for (int64_t cols = 64; cols < 300; cols += random_in(&r, 1, 32)) {
                check_where(&r, dtypes[i], cols, cols);
                check_where(&r, dtypes[i], cols, 1);
            }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(where_follows_each_run)};
    return cmocka_run_group_tests(tests, open_device, close_device);
}
