#include "case/data.h"

#include "case/npy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

tr_walk tr_walk_of(const tr_tensor_spec *tensor)
{
    tr_walk walk = {.count = tr_spec_count(tensor), .place = tensor->offset, .rank = tensor->rank};
    memcpy(walk.shape, tensor->shape, sizeof walk.shape);
    tr_spec_strides(tensor, walk.stride);
    return walk;
}

tr_number tr_get(tr_dtype dtype, const void *storage, int64_t place)
{
    const unsigned char *bytes = storage;
    if (dtype != TR_I4)
        return tr_read(dtype, bytes + place * tr_dtype_size(dtype));
    int nibble = (bytes[place / 2] >> (place % 2 * 4)) & 15;
    return tr_integer((nibble ^ 8) - 8);
}

void tr_put(tr_dtype dtype, void *storage, int64_t place, tr_number value)
{
    unsigned char *bytes = storage;
    if (dtype != TR_I4) {
        tr_write(dtype, bytes + place * tr_dtype_size(dtype), value);
        return;
    }
    int64_t shift = place % 2 * 4, nibble = tr_cast(TR_I64, value).bits & 15;
    bytes[place / 2] = (unsigned char)((bytes[place / 2] & ~(15 << shift)) | nibble << shift);
}

int64_t tr_bytes_of(tr_dtype dtype, int64_t count)
{
    return dtype == TR_I4 ? tr_ceil_div(count, 2) : tr_capped_mul(count, tr_dtype_size(dtype));
}

tr_data tr_default_range(tr_dtype dtype)
{
    tr_data data = {.kind = TR_DATA_RANGE, .low = -100, .high = 100};
    if (tr_dtype_in(dtype, TR_INEXACT))
        data.low = -(data.high = 4);
    else if (dtype == TR_I4)
        data.low = -(data.high = 7) - 1;
    else if (!tr_dtype_in(dtype, TR_SIGNED))
        data = (tr_data){.kind = TR_DATA_RANGE, .high = dtype == TR_BOOL ? 1 : 200};
    return data;
}

// Finite values near overflow are left out: there the result depends on the order of operations.
// So are complex infinities, which libraries multiply in different ways.
static tr_number special_value(tr_dtype dtype, uint64_t choice)
{
    static const double reals[] = {0.0, -0.0, 1, -1, NAN, INFINITY, -INFINITY};
    if (tr_dtype_in(dtype, TR_INEXACT))
        return tr_real(reals[choice % (tr_dtype_in(dtype, TR_FLOATS) ? 7 : 4)]);
    uint64_t top = (uint64_t)1 << (8 * tr_dtype_size(dtype) - 1);
    const uint64_t integers[] = {0, 1, UINT64_MAX, top, top - 1};
    return tr_unsigned(integers[choice % TR_COUNT_OF(integers)]);
}

static double random_real(const tr_data *data, uint64_t *state)
{
    return data->low + (data->high - data->low) * (double)(tr_random(state) >> 11) * 0x1p-53;
}

// What the elements of one tensor share.
typedef struct {
    tr_dtype dtype;
    tr_data data;
    uint64_t seed;
    uint64_t first, count; // of the whole numbers in a range
} source;

static source source_of(const tr_tensor_spec *tensor, uint64_t seed)
{
    source s = {.dtype = tensor->dtype, .data = tensor->data, .seed = seed};
    if (s.data.kind == TR_DATA_DEFAULT)
        s.data = tr_default_range(s.dtype);
    if (s.data.is_distinct || !tr_dtype_in(s.dtype, TR_INEXACT)) {
        s.first = (uint64_t)(int64_t)ceil(s.data.low);
        s.count = (uint64_t)(int64_t)floor(s.data.high) - s.first + 1;
    }
    return s;
}

TR_INLINE tr_number value_at(const source *s, int64_t place)
{
    if (s->data.kind == TR_DATA_IOTA)
        return tr_integer(place);
    uint64_t state = s->seed + (uint64_t)place * 0xd1342543de82ef95;
    if (s->data.has_special && tr_random(&state) % 8 == 0)
        return special_value(s->dtype, tr_random(&state));
    if (!tr_dtype_in(s->dtype, TR_INEXACT))
        return tr_integer((int64_t)(s->first + tr_random(&state) % s->count));
    double re = random_real(&s->data, &state);
    return tr_complex(re, tr_dtype_in(s->dtype, TR_COMPLEX) ? random_real(&s->data, &state) : 0);
}

bool tr_fill_storage(const tr_tensor_spec *tensor, uint64_t seed, void *storage, int64_t length)
{
    const source s = source_of(tensor, seed);
    if ((s.data.kind != TR_DATA_RANGE && s.data.kind != TR_DATA_IOTA) || s.data.is_distinct)
        return false;
    for (int64_t place = 0; place < length; place++)
        tr_put(tensor->dtype, storage, place, value_at(&s, place));
    return true;
}

// Where `index` goes in a random permutation of [0, count): a permutation of the next power of
// two, applied again until it lands inside.
static uint64_t permuted(uint64_t index, uint64_t count, uint64_t seed)
{
    int bits = count > 1 ? 64 - __builtin_clzll(count - 1) : 1;
    uint64_t mask = UINT64_MAX >> (64 - bits);
    do {
        for (int round = 0; round < 3; round++) {
            index = (index * 0x9e3779b97f4a7c15 + (seed >> (16 * round))) & mask;
            index ^= index >> (bits / 2 + 1);
        }
    } while (index >= count);
    return index;
}

static tr_status fill_from_file(const tr_tensor_spec *tensor, void *storage)
{
    tr_npy npy;
    TR_TRY(tr_npy_open(&npy, tensor->data.path));
    void *dense = tr_zeroed((size_t)npy.count, (size_t)tr_dtype_size(npy.dtype));
    tr_walk walk = tr_walk_of(tensor);
    tr_status status = npy.count == walk.count
                           ? tr_npy_read(&npy, dense)
                           : tr_fail(TR_INVALID, npy.path, "it has another number of elements");
    if (status == TR_OK && npy.dtype == tensor->dtype)
        tr_unpack(tensor, dense, storage);
    else if (status == TR_OK)
        for (; walk.index < walk.count; tr_walk_next(&walk))
            tr_put(tensor->dtype, storage, walk.place, tr_get(npy.dtype, dense, walk.index));
    free(dense);
    tr_npy_close(&npy);
    return status;
}

tr_status tr_fill_view(const tr_tensor_spec *tensor, uint64_t seed, void *storage)
{
    const source s = source_of(tensor, seed);
    if (s.data.kind == TR_DATA_FILE)
        return fill_from_file(tensor, storage);
    for (tr_walk walk = tr_walk_of(tensor); walk.index < walk.count; tr_walk_next(&walk)) {
        tr_number value;
        if (s.data.kind == TR_DATA_VALUES || s.data.kind == TR_DATA_REPEAT)
            value = s.data.value[walk.index % s.data.count];
        else if (s.data.is_distinct)
            value = tr_integer((int64_t)(s.first + permuted((uint64_t)walk.index, s.count, seed)));
        else
            value = value_at(&s, walk.place);
        tr_put(tensor->dtype, storage, walk.place, value);
    }
    return TR_OK;
}

static inline void copy_element(tr_dtype dtype, void *to, int64_t to_place, const void *from,
                                int64_t from_place)
{
    int64_t size = tr_dtype_size(dtype);
    if (dtype == TR_I4)
        tr_put(dtype, to, to_place, tr_get(dtype, from, from_place));
    else
        memcpy((char *)to + to_place * size, (const char *)from + from_place * size, (size_t)size);
}

static bool is_one_run(const tr_tensor_spec *tensor)
{
    return !tensor->has_strides && tensor->dtype != TR_I4 && tr_spec_count(tensor);
}

void tr_pack(const tr_tensor_spec *tensor, const void *storage, void *dense)
{
    int64_t size = tr_dtype_size(tensor->dtype);
    if (is_one_run(tensor))
        memcpy(dense, (const char *)storage + tensor->offset * size,
               (size_t)(tr_spec_count(tensor) * size));
    else
        for (tr_walk walk = tr_walk_of(tensor); walk.index < walk.count; tr_walk_next(&walk))
            copy_element(tensor->dtype, dense, walk.index, storage, walk.place);
}

void tr_unpack(const tr_tensor_spec *tensor, const void *dense, void *storage)
{
    int64_t size = tr_dtype_size(tensor->dtype);
    if (is_one_run(tensor))
        memcpy((char *)storage + tensor->offset * size, dense,
               (size_t)(tr_spec_count(tensor) * size));
    else
        for (tr_walk walk = tr_walk_of(tensor); walk.index < walk.count; tr_walk_next(&walk))
            copy_element(tensor->dtype, storage, walk.place, dense, walk.index);
}
