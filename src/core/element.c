#include "core/element.h"

#include "core/convert.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a narrow integer is the start of i64");

typedef union {
    uint8_t u8;
    int8_t i8;
    uint16_t u16;
    int16_t i16;
    uint32_t u32;
    int32_t i32;
    uint64_t u64;
    int64_t i64;
    float f32[2];
    double f64[2];
} element;

// With the size known to the compiler, each of these is one move and not a call.
TR_INLINE void copy_element(void *to, const void *from, tr_dtype dtype)
{
    switch (tr_dtype_size(dtype)) {
    case 1:
        memcpy(to, from, 1);
        break;
    case 2:
        memcpy(to, from, 2);
        break;
    case 4:
        memcpy(to, from, 4);
        break;
    case 8:
        memcpy(to, from, 8);
        break;
    default:
        memcpy(to, from, TR_MAX_ELEMENT_SIZE);
    }
}

tr_number tr_integer(int64_t value)
{
    return (tr_number){TR_NUMBER_SIGNED, value, (double)value, 0};
}

tr_number tr_unsigned(uint64_t value)
{
    return (tr_number){TR_NUMBER_UNSIGNED, (int64_t)value, (double)value, 0};
}

tr_number tr_real(double value)
{
    return tr_complex(value, 0);
}

tr_number tr_complex(double re, double im)
{
    return (tr_number){TR_NUMBER_INEXACT, 0, re, im};
}

tr_number tr_read(tr_dtype dtype, const void *address)
{
    element e = {.f64 = {0, 0}};
    copy_element(&e, address, dtype);
    switch (dtype) {
    case TR_BOOL:
        return tr_integer(e.u8 != 0);
    case TR_U8:
        return tr_integer(e.u8);
    case TR_I8:
        return tr_integer(e.i8);
    case TR_U16:
        return tr_integer(e.u16);
    case TR_I16:
        return tr_integer(e.i16);
    case TR_U32:
        return tr_integer(e.u32);
    case TR_I32:
        return tr_integer(e.i32);
    case TR_U64:
        return tr_unsigned(e.u64);
    case TR_I64:
        return tr_integer(e.i64);
    case TR_F16:
        return tr_real(tr_f16_to_f32(e.u16));
    case TR_BF16:
        return tr_real(tr_bf16_to_f32(e.u16));
    case TR_F32:
    case TR_C64:
        return tr_complex(e.f32[0], e.f32[1]);
    default:
        return tr_complex(e.f64[0], e.f64[1]);
    }
}

// A double that rounds to any narrower float as `value` itself would.
TR_INLINE double unrounded(tr_number value)
{
    if (value.kind == TR_NUMBER_SIGNED)
        return tr_i64_to_odd_f64(value.bits);
    return value.kind == TR_NUMBER_UNSIGNED ? tr_u64_to_odd_f64((uint64_t)value.bits) : value.re;
}

TR_INLINE int64_t integer_bits(tr_dtype dtype, tr_number value)
{
    if (value.kind != TR_NUMBER_INEXACT)
        return value.bits;
    if (dtype == TR_U64)
        return (int64_t)tr_f64_to_u64(value.re);
    if (dtype == TR_U32)
        return tr_f64_to_u32(value.re);
    return dtype == TR_I64 ? tr_f64_to_i64(value.re) : tr_f64_to_i32(value.re);
}

TR_INLINE element convert(tr_dtype dtype, tr_number value)
{
    switch (dtype) {
    case TR_BOOL:
        return (element){.u8 = value.re != 0 || value.im != 0};
    case TR_F16:
        return (element){.u16 = tr_f32_to_f16(tr_f64_to_odd_f32(unrounded(value)))};
    case TR_BF16:
        return (element){.u16 = tr_f32_to_bf16(tr_f64_to_odd_f32(unrounded(value)))};
    case TR_F32:
    case TR_C64:
        return (element){.f32 = {(float)unrounded(value), (float)value.im}};
    case TR_F64:
    case TR_C128:
        return (element){.f64 = {value.re, value.im}};
    default:
        return (element){.i64 = integer_bits(dtype, value)};
    }
}

void tr_write(tr_dtype dtype, void *address, tr_number value)
{
    element converted = convert(dtype, value);
    copy_element(address, &converted, dtype);
}

tr_number tr_cast(tr_dtype dtype, tr_number value)
{
    element converted = convert(dtype, value);
    return tr_read(dtype, &converted);
}
