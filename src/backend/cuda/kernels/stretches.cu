#include "backend/cuda/kernels/stretches.h"

#include "backend/cuda/kernels/chunk.cuh"
#include "backend/cuda/kernels/order.cuh"
#include "plan/ends.h"
#include "plan/pairs.h"

constexpr tr_dtype_set INDICES = TR_SET(TR_I32) | TR_SET(TR_I64);

TR_DEVICE int64_t listed(const tr_cuda_list &list, int64_t at)
{
    return peek_index(list.data + at * list.step, list.dtype == TR_I64);
}

TR_DEVICE int64_t number_at(const char *address)
{
    return int64_t(reinterpret_cast<uintptr_t>(address));
}

// The places of one stretch. A bad one raises a fault, and is empty.
TR_DEVICE void find_stretch(const tr_cuda_list &ends, int64_t at, int64_t count,
                            const tr_cuda_alarm &alarm, int64_t &first, int64_t &end)
{
    first = at ? listed(ends, at - 1) : 0;
    end = at < ends.count ? listed(ends, at) : count;
    if (!tr_is_good_end(0, first, count)) { // the stretch before raises it
        end = first;
    } else if (!tr_is_good_end(first, end, count)) {
        raise_fault(alarm, TR_FAULT_BAD_INDEX, tr_blamed_for_end(first, end), count + 1);
        end = first;
    }
}

template <class T> TR_KERNEL_FOR(4) void join_bags(TR_ARGUMENTS(tr_cuda_bag_args) a)
{
    enum { OUT, NAMES, SIZES, TABLE, BAG, COLUMN, OPERANDS };
    for (uint32_t point = first_point(); point < a.nest.points; point += grid_points()) {
        char *data[OPERANDS];
        address_point(data, a.nest, point);
        int64_t place, end, name = 0, size = 0;
        find_stretch(a.ends, number_at(data[BAG]), a.index.count, a.alarm, place, end);
        T value = 0;
        for (; place < end; place++) {
            int64_t entry = listed(a.index, place);
            bool is_inside = uint64_t(entry) < uint64_t(a.rows);
            if (!is_inside)
                raise_fault(a.alarm, TR_FAULT_BAD_INDEX, entry, a.rows);
            if (!is_inside || entry == a.padding)
                continue;
            T x = load_one<HELD_BY<T>, T>(a.dtype, data[TABLE] + entry * a.row_bytes);
            if (a.factors.data)
                x *= load_one<HELD_BY<T>, T>(a.dtype, a.factors.data + place * a.factors.step);
            if (!a.keeps_largest) {
                value += x;
            } else if (size == 0 || beats(x, value, false)) {
                value = x;
                name = x == x ? entry : 0;
            }
            size++;
        }
        store_one<HELD_BY<T>>(a.dtype, data[OUT], a.averages && size ? value / T(size) : value);
        if (a.nest.data[NAMES])
            store_one<INDICES>(a.names_dtype, data[NAMES], name);
        if (a.nest.data[SIZES] && number_at(data[COLUMN]) == 0)
            store_one<INDICES>(a.sizes_dtype, data[SIZES], size);
    }
}

cudaError_t tr_cuda_launch_bag(tr_cuda_grid grid, const tr_cuda_bag_args *a)
{
    return launch(a->dtype == TR_F64 ? join_bags<double> : join_bags<float>, grid, a);
}

// A point checks one end and fills one place, as far as there are any.
template <class Unit> TR_KERNEL void fill_segments(TR_ARGUMENTS(tr_cuda_segments_args) a)
{
    for (int64_t point = first_point(); point < tr_max64(a.out.count, a.ends.count);
         point += grid_points()) {
        int64_t low = 0, high = 0;
        if (point < a.ends.count)
            find_stretch(a.ends, point, a.out.count, a.alarm, low, high);
        if (point >= a.out.count)
            continue;
        for (low = 0, high = a.ends.count; low < high;) {
            int64_t middle = low + (high - low) / 2;
            if (listed(a.ends, middle) <= point)
                low = middle + 1;
            else
                high = middle;
        }
        char *out = a.out.data + point * a.out.step;
        if (a.must_cover && low == a.ends.count)
            raise_fault(a.alarm, TR_FAULT_BAD_INDEX, low, low);
        else if (a.source.data)
            poke(out, peek<Unit>(a.source.data + low * a.source.step));
        else
            store_one<INDICES>(a.out.dtype, out, low);
    }
}

cudaError_t tr_cuda_launch_segments(tr_cuda_grid grid, const tr_cuda_segments_args *a)
{
    return with_unit(tr_dtype_size(a->out.dtype),
                     [&](auto u) { return launch(fill_segments<decltype(u)>, grid, a); });
}

TR_DEVICE double raised(double x, double power)
{
    return power == 1 ? x : power == 2 ? x * x : power == 0.5 ? sqrt(x) : pow(x, power);
}

TR_KERNEL_FOR(2) void measure_pairs(TR_ARGUMENTS(tr_cuda_distance_args) a)
{
    enum { OUT, A, B, ROW, COLUMN, OPERANDS };
    const bool is_largest = a.order == INFINITY;
    for (uint32_t point = first_point(); point < a.nest.points; point += grid_points()) {
        char *data[OPERANDS];
        address_point(data, a.nest, point);
        int64_t row = number_at(data[ROW]), column = number_at(data[COLUMN]);
        if (a.pairs.data && row >= column)
            continue;
        if (a.pairs.data)
            data[OUT] = a.pairs.data + tr_place_of_pair(a.rows, row, column) * a.pairs.step;
        double total = 0;
        for (int64_t k = 0; k < a.length; k++) {
            double x = fabs(load_one<TR_FLOATS, double>(a.dtype, data[A] + k * a.step[0]) -
                            load_one<TR_FLOATS, double>(a.dtype, data[B] + k * a.step[1]));
            if (is_largest)
                total = beats(x, total, false) ? x : total;
            else
                total += a.order == 0 ? x != 0 : raised(x, a.order);
        }
        store_one<TR_FLOATS>(a.dtype, data[OUT],
                             is_largest || a.order == 0 ? total : raised(total, 1 / a.order));
    }
}

cudaError_t tr_cuda_launch_distance(tr_cuda_grid grid, const tr_cuda_distance_args *a)
{
    return launch(measure_pairs, grid, a);
}
