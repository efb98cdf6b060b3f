#include "backend/cpu/cpu.h"

#include "backend/cpu/kernel.h"
#include "core/diag.h"
#include "core/settings.h"
#include "plan/kinds.h"
#include "plan/steps/map.h"

#include <string.h>
#include <unistd.h>

enum {
    SMALLEST_CACHE = 8 << 20,
    LARGEST_CACHE = 32 << 20,
    CORE_CACHE_BYTES = 384 << 10, // stays in the second-level cache of any recent core
    SEGMENTS = 16,                // a power of two
};

typedef struct {
    const char *name;
    tr_cpu_step *run[TR_STEP_KIND_COUNT];
} isa;

#define DECLARE(KIND, kind) tr_cpu_step TR_KERNEL(cpu_##kind);
#define ROW(KIND, kind) [TR_STEP_##KIND] = TR_KERNEL(cpu_##kind),

#ifdef __x86_64__
#define TR_ISA baseline
TR_STEP_KINDS(DECLARE)
static const isa baseline_isa = {"baseline", {TR_STEP_KINDS(ROW)}};
#undef TR_ISA
#define TR_ISA avx2
TR_STEP_KINDS(DECLARE)
static const isa avx2_isa = {"avx2", {TR_STEP_KINDS(ROW)}};
static const isa *const isas[] = {&baseline_isa, &avx2_isa};

static int runnable_isas(void)
{
    // The x86-64-v3 level. Every processor with AVX2 and FMA has F16C too.
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? 2 : 1;
}
#else
#define TR_ISA neon
TR_STEP_KINDS(DECLARE)
static const isa neon_isa = {"neon", {TR_STEP_KINDS(ROW)}};
static const isa *const isas[] = {&neon_isa};

static int runnable_isas(void)
{
    return 1;
}
#endif

static const isa *chosen;
static int64_t cache_bytes;

__attribute__((constructor)) static void measure_machine(void)
{
    __atomic_store_n(&chosen, isas[0], __ATOMIC_RELAXED);
    // A virtual machine reports its host's whole cache, and some systems report none.
    cache_bytes = tr_min64(tr_max64(sysconf(_SC_LEVEL3_CACHE_SIZE), SMALLEST_CACHE), LARGEST_CACHE);
}

const char *tr_cpu_isa_name(int index)
{
    return index < runnable_isas() ? isas[index]->name : NULL;
}

const char *tr_cpu_isa(void)
{
    return __atomic_load_n(&chosen, __ATOMIC_RELAXED)->name;
}

tr_status tr_cpu_use_isa(const char *name)
{
    int count = runnable_isas();
    for (int i = 0; i < count; i++) {
        if (strcmp(name, isas[i]->name) == 0) {
            __atomic_store_n(&chosen, isas[i], __ATOMIC_RELAXED);
            return TR_OK;
        }
    }
    return tr_fail(TR_INVALID, "TOPROPE_ISA", "\"%s\" cannot run here; allowed: %s%s%s", name,
                   isas[0]->name, count > 1 ? ", " : "", count > 1 ? isas[count - 1]->name : "");
}

tr_status tr_cpu_init(void)
{
    return tr_cpu_use_isa(tr_text_setting("TOPROPE_ISA", isas[runnable_isas() - 1]->name));
}

tr_status tr_cpu_run(const tr_job *job)
{
    return __atomic_load_n(&chosen, __ATOMIC_RELAXED)->run[job->step->kind](job);
}

void tr_cpu_assume_cache(int64_t bytes)
{
    cache_bytes = bytes;
}

// About how many bytes of memory the step touches; the output counts once if it is also an input.
static int64_t footprint(const tr_job *job, bool *is_in_place)
{
    const tr_step *step = job->step;
    int64_t total = 0;
    for (int i = 0; i < step->operands; i++) {
        const tr_view *view = &step->operand[i];
        int64_t bytes = tr_dtype_size(view->dtype);
        for (int axis = 0; axis < view->rank; axis++)
            bytes *= view->stride[axis] ? view->shape[axis] : 1;
        bool is_output = i > 0 && job->data[i] == job->data[0];
        *is_in_place |= is_output;
        total += is_output ? 0 : bytes;
    }
    return total;
}

void tr_work_init(tr_work *work, const tr_job *job)
{
    work->job = job;
    work->streams = work->outgrows_core = false;
    tr_tile(job->step, tr_pool_threads(), &work->tiling);
    if (work->tiling.blocks == 1 && cache_bytes >= SMALLEST_CACHE)
        return;
    bool is_in_place = false;
    int64_t bytes = footprint(job, &is_in_place);
    // Streaming saves reading the old output before overwriting it, but leaves the result out of
    // the cache for the next operator. It pays once the step would flush the cache anyway.
    work->streams = !is_in_place && bytes > cache_bytes;
    work->outgrows_core = bytes / work->tiling.threads > CORE_CACHE_BYTES;
}

typedef struct {
    const tr_work *work;
    tr_task *task;
    const void *context;
} backward_run;

// Each thread's share is SEGMENTS items, and it takes them last first.
static void run_backward(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const backward_run *run = context;
    int64_t blocks = run->work->tiling.blocks;
    int64_t segments = (int64_t)run->work->tiling.threads * SEGMENTS;
    for (int64_t item = begin; item < end; item++) {
        int64_t segment = item ^ (SEGMENTS - 1);
        int64_t first = blocks * segment / segments;
        int64_t past = blocks * (segment + 1) / segments;
        if (first < past)
            run->task(run->context, first, past, scratch);
    }
}

// A step usually reads what the one before it wrote, and the end of that is still in the cache. So
// large steps take turns to go forward and backward.
tr_status tr_run_work(const tr_work *work, tr_task *task, const void *context)
{
    static _Thread_local bool goes_backward;
    const tr_tiling *tiling = &work->tiling;
    if (work->outgrows_core)
        goes_backward = !goes_backward;
    if (!work->outgrows_core || !goes_backward)
        return tr_parallel(tiling->blocks, tiling->threads, (size_t)tiling->scratch, task, context);
    return tr_parallel((int64_t)tiling->threads * SEGMENTS, tiling->threads,
                       (size_t)tiling->scratch, run_backward, &(backward_run){work, task, context});
}

tr_status tr_run_blocks(const tr_job *job, tr_task *task)
{
    tr_work work;
    tr_work_init(&work, job);
    return tr_run_work(&work, task, &work);
}

void tr_cpu_copy_bytes(void *to, const void *from, size_t bytes)
{
    const tr_view view = {.shape = {(int64_t)bytes}, .stride = {1}, .rank = 1, .dtype = TR_U8};
    const tr_view operand[] = {view, view};
    const tr_map_params map = {TR_FN_copy, TR_U8};
    const tr_step step = {
        .kind = TR_STEP_MAP, .outputs = 1, .operands = 2, .params = &map, .operand = operand};
    // A dense copy needs no scratch, so it cannot fail.
    if (bytes)
        tr_cpu_run(&(tr_job){&step, {to, (char *)from}, NULL});
}
