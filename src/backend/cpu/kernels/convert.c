// Conversions of dense rows. The plain loops here are left to the compiler to vectorise; the 16-bit
// floats go through the f32 map loop, which converts them in registers.
#include "backend/cpu/kernels/loops.h"
#include "backend/cpu/kernels/move.h"
#include "backend/cpu/kernels/unaligned.h"

// The step before a 16-bit float: f32 rounded to odd, so that the value is rounded only once.
#define ODD_F32 TR_F16

enum { CHUNK = 256 };

typedef void convert_loop(char *to, const char *from, int64_t count);

#define WRITE(type, to, value) memcpy(to, &(type){(type)(value)}, sizeof(type))

TR_INLINE int64_t read_integer(tr_dtype dtype, const char *from)
{
    switch (dtype) {
    case TR_BOOL:
        return *from != 0;
    case TR_U8:
        return READ(uint8_t, from);
    case TR_I8:
        return READ(int8_t, from);
    case TR_U16:
        return READ(uint16_t, from);
    case TR_I16:
        return READ(int16_t, from);
    case TR_U32:
        return READ(uint32_t, from);
    case TR_I32:
        return READ(int32_t, from);
    default:
        return READ(int64_t, from);
    }
}

TR_INLINE bool has_f32_parts(tr_dtype dtype)
{
    return dtype == TR_F32 || dtype == TR_C64;
}

TR_INLINE bool fits_i32(tr_dtype dtype)
{
    return dtype <= TR_I16 || dtype == TR_I32;
}

TR_INLINE double read_f64(tr_dtype dtype, const char *from)
{
    if (tr_dtype_in(dtype, TR_INEXACT))
        return has_f32_parts(dtype) ? READ(float, from) : READ(double, from);
    int64_t value = read_integer(dtype, from);
    return fits_i32(dtype)   ? (int32_t)value
           : dtype == TR_U64 ? (double)(uint64_t)value
                             : (double)value;
}

TR_INLINE float read_f32(tr_dtype dtype, const char *from)
{
    if (tr_dtype_in(dtype, TR_INEXACT))
        return has_f32_parts(dtype) ? READ(float, from) : (float)READ(double, from);
    int64_t value = read_integer(dtype, from);
    return fits_i32(dtype)   ? (float)(int32_t)value
           : dtype == TR_U64 ? (float)(uint64_t)value
                             : (float)value;
}

TR_INLINE double read_imaginary(tr_dtype dtype, const char *from)
{
    return tr_dtype_in(dtype, TR_COMPLEX) ? read_f64(dtype, from + tr_dtype_size(dtype) / 2) : 0;
}

// Keeps 12 bits of the fraction, of which the last is set if any later one is. That is two more
// than f16 has, and f32 holds it exactly unless both 16-bit floats round it to zero or infinity.
TR_INLINE float shorten_to_odd(double value)
{
    const uint64_t lost = ((uint64_t)1 << 40) - 1;
    uint64_t bits = READ(uint64_t, &value);
    bits = (bits | ((bits & lost) + lost)) & ~lost;
    return (float)READ(double, &bits);
}

TR_INLINE float read_odd_f32(tr_dtype dtype, const char *from)
{
    if (dtype <= TR_I16 || has_f32_parts(dtype))
        return read_f32(dtype, from);
    if (dtype == TR_U64)
        return shorten_to_odd(tr_u64_to_odd_f64(READ(uint64_t, from)));
    return shorten_to_odd(dtype == TR_I64 ? tr_i64_to_odd_f64(READ(int64_t, from))
                                          : read_f64(dtype, from));
}

TR_INLINE int64_t read_for_integer(tr_dtype target, tr_dtype dtype, const char *from)
{
    if (!tr_dtype_in(dtype, TR_INEXACT))
        return read_integer(dtype, from);
    if (fits_i32(target) && has_f32_parts(dtype))
        return tr_f32_to_i32(read_f32(dtype, from));
    double value = read_f64(dtype, from);
    if (fits_i32(target))
        return tr_f64_to_i32(value);
    if (target == TR_U32)
        return tr_f64_to_u32(value);
    return target == TR_U64 ? (int64_t)tr_f64_to_u64(value) : tr_f64_to_i64(value);
}

TR_INLINE bool read_truth(tr_dtype dtype, const char *from)
{
    if (!tr_dtype_in(dtype, TR_INEXACT))
        return read_integer(dtype, from) != 0;
    if (dtype == TR_F32)
        return read_f32(dtype, from) != 0;
    return read_f64(dtype, from) != 0 || read_imaginary(dtype, from) != 0;
}

TR_INLINE void convert_one(tr_dtype target, char *to, tr_dtype dtype, const char *from)
{
    double imaginary = read_imaginary(dtype, from);
    if (target == TR_BOOL)
        WRITE(uint8_t, to, read_truth(dtype, from));
    else if (target == TR_U8)
        WRITE(uint8_t, to, read_for_integer(target, dtype, from));
    else if (target == TR_U16)
        WRITE(uint16_t, to, read_for_integer(target, dtype, from));
    else if (target == TR_U32 || target == TR_I32)
        WRITE(uint32_t, to, read_for_integer(target, dtype, from));
    else if (target == TR_U64 || target == TR_I64)
        WRITE(int64_t, to, read_for_integer(target, dtype, from));
    else if (target == ODD_F32)
        WRITE(float, to, read_odd_f32(dtype, from));
    else if (has_f32_parts(target))
        WRITE(float, to, read_f32(dtype, from));
    else
        WRITE(double, to, read_f64(dtype, from));
    if (target == TR_C64)
        WRITE(float, to + sizeof(float), imaginary);
    if (target == TR_C128)
        WRITE(double, to + sizeof(double), imaginary);
}

TR_INLINE void convert_all(tr_dtype target, char *to, tr_dtype dtype, const char *from,
                           int64_t count)
{
    int64_t size = tr_dtype_size(target == ODD_F32 ? TR_F32 : target);
    for (int64_t i = 0; i < count; i++)
        convert_one(target, to + i * size, dtype, from + i * tr_dtype_size(dtype));
}

// i8 and i16 targets get the same bits as u8 and u16.
#define EACH_TARGET(X, from) \
    X(TR_BOOL, from)         \
    X(TR_U8, from)           \
    X(TR_U16, from)          \
    X(TR_U32, from)          \
    X(TR_I32, from)          \
    X(TR_U64, from)          \
    X(TR_I64, from)          \
    X(ODD_F32, from) X(TR_F32, from) X(TR_F64, from) X(TR_C64, from) X(TR_C128, from)
#define DEFINE(target, dtype)                                                         \
    static void convert_##dtype##_##target(char *to, const char *from, int64_t count) \
    {                                                                                 \
        convert_all(target, to, dtype, from, count);                                  \
    }
#define LIST(target, dtype) [dtype][target] = convert_##dtype##_##target,
#define DEFINE_FROM(DTYPE, dtype) EACH_TARGET(DEFINE, TR_##DTYPE)
#define LIST_FROM(DTYPE, dtype) EACH_TARGET(LIST, TR_##DTYPE)

DEFINE_FROM(BOOL, bool)
TR_COMPUTE_TYPES(DEFINE_FROM)
static convert_loop *const loops[TR_DTYPE_COUNT][TR_DTYPE_COUNT] = {
    LIST_FROM(BOOL, bool) TR_COMPUTE_TYPES(LIST_FROM)};

static convert_loop *loop_for(tr_dtype target, tr_dtype dtype)
{
    if (target == TR_I8 || target == TR_I16)
        target = target == TR_I8 ? TR_U8 : TR_U16;
    return loops[dtype][target == TR_BF16 ? ODD_F32 : target];
}

static void convert_floats(tr_rows to, tr_rows from, int64_t rows, int64_t cols, bool streams)
{
    tr_map_rows(TR_FN_copy, TR_F32, (tr_rows[]){to, from}, rows, cols, streams);
}

// At most CHUNK elements, through a buffer on either side of the plain loop as needed.
static void convert_chunk(tr_rows to, tr_rows from, int64_t count, bool streams)
{
    _Alignas(CACHE_LINE) char before[CHUNK * sizeof(float)];
    _Alignas(CACHE_LINE) char after[CHUNK * TR_MAX_ELEMENT_SIZE];
    if (tr_dtype_in(from.dtype, TR_HALVES)) {
        tr_rows widened = {.data = before, .dtype = TR_F32};
        convert_floats(widened, from, 1, count, false);
        from = widened;
    }
    bool narrows = tr_dtype_in(to.dtype, TR_HALVES);
    loop_for(to.dtype, from.dtype)(narrows || streams ? after : to.data, from.data, count);
    if (narrows)
        convert_floats(to, (tr_rows){.data = after, .dtype = TR_F32}, 1, count, streams);
    else if (streams)
        move_run(to.data, after, count * tr_dtype_size(to.dtype), true);
}

static void convert_row(tr_rows to, tr_rows from, int64_t count, bool streams)
{
    if (!streams && !tr_dtype_in(to.dtype, TR_HALVES) && !tr_dtype_in(from.dtype, TR_HALVES)) {
        loop_for(to.dtype, from.dtype)(to.data, from.data, count);
        return;
    }
    while (count > 0) {
        int64_t chunk = tr_min64(count, CHUNK);
        convert_chunk(to, from, chunk, streams);
        to.data += chunk * tr_dtype_size(to.dtype);
        from.data += chunk * tr_dtype_size(from.dtype);
        count -= chunk;
    }
}

void tr_convert_rows(const tr_rows *to, const tr_rows *from, int64_t rows, int64_t cols,
                     bool streams)
{
    if (to->stride == cols * tr_dtype_size(to->dtype) &&
        from->stride == cols * tr_dtype_size(from->dtype)) {
        cols *= rows;
        rows = 1;
    }
    if (tr_compute_dtype(to->dtype) == TR_F32 && tr_compute_dtype(from->dtype) == TR_F32) {
        convert_floats(*to, *from, rows, cols, streams);
        return;
    }
    for (int64_t row = 0; row < rows; row++)
        convert_row((tr_rows){.data = to->data + row * to->stride, .dtype = to->dtype},
                    (tr_rows){.data = from->data + row * from->stride, .dtype = from->dtype}, cols,
                    streams);
}
