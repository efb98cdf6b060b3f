#include "backend/cuda/kernels/indices.h"

#include "backend/cuda/kernels/chunk.cuh"

TR_KERNEL void write_terms(TR_ARGUMENTS(tr_cuda_sequence_args) a)
{
    for (uint32_t point = first_point(); point < a.nest.points; point += grid_points()) {
        char *data[2];
        address_point(data, a.nest, point);
        uint64_t i = reinterpret_cast<uintptr_t>(data[1]);
        if (a.is_exact)
            store_one<EXACT>(a.dtype, data[0], a.whole_start + i * a.whole_step);
        else
            store_one<REALS>(a.dtype, data[0], a.start + double(i) * a.step);
    }
}

cudaError_t tr_cuda_launch_sequence(tr_cuda_grid grid, const tr_cuda_sequence_args *a)
{
    return launch(write_terms, grid, a);
}

TR_KERNEL void locate_entries(TR_ARGUMENTS(tr_cuda_locate_args) a)
{
    for (uint32_t point = first_point(); point < a.nest.points; point += grid_points()) {
        char *data[2];
        address_point(data, a.nest, point);
        int64_t base = a.is_first ? a.base : peek<int64_t>(data[0]);
        int64_t given = peek_index(data[1], a.has_wide_indices);
        int64_t entry = a.wraps && given < 0 ? given + a.limit : given;
        bool is_inside = uint64_t(entry) < uint64_t(a.limit);
        if (!is_inside)
            raise_fault(a.alarm, TR_FAULT_BAD_INDEX, given, a.limit);
        poke(data[0], is_inside && base != a.nowhere ? base + entry * a.stride : a.nowhere);
    }
}

cudaError_t tr_cuda_launch_locate(tr_cuda_grid grid, const tr_cuda_locate_args *a)
{
    return launch(locate_entries, grid, a);
}

template <class Unit> TR_KERNEL void compact_entries(TR_ARGUMENTS(tr_cuda_compact_args) a)
{
    for (uint32_t flag = first_point(); flag < a.flags; flag += grid_points()) {
        int32_t before = flag ? peek<int32_t>(a.totals + flag - 1) : 0;
        int32_t total = peek<int32_t>(a.totals + flag);
        if (flag + 1 == a.flags)
            poke<int64_t>(a.count, total);
        if (total == before)
            continue;
        char *row = a.out + (a.deals ? flag : before) * a.row_bytes;
        if (a.deals && before >= a.source_length)
            raise_fault(a.alarm, TR_FAULT_BAD_INDEX, before, a.source_length);
        else if (a.source)
            poke(row, peek<Unit>(a.source + (a.deals ? before : flag) * a.source_step));
        uint32_t rest = flag;
        for (int column = a.columns - 1; column >= 0; column--)
            poke<int64_t>(row + column * a.column_bytes, take_index(rest, a.axis[column]));
    }
}

cudaError_t tr_cuda_launch_compact(tr_cuda_grid grid, const tr_cuda_compact_args *a, int64_t unit)
{
    return with_unit(unit, [&](auto u) { return launch(compact_entries<decltype(u)>, grid, a); });
}
