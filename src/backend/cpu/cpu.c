#include "backend/cpu/cpu.h"

#include "backend/cpu/kernel.h"
#include "core/diag.h"
#include "plan/steps/map.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
    cache_bytes = tr_min64(tr_max64(sysconf(_SC_LEVEL3_CACHE_SIZE), 8 << 20), 32 << 20);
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
    const char *name = getenv("TOPROPE_ISA");
    return tr_cpu_use_isa(name && *name ? name : isas[runnable_isas() - 1]->name);
}

tr_status tr_cpu_run(const tr_job *job)
{
    return __atomic_load_n(&chosen, __ATOMIC_RELAXED)->run[job->step->kind](job);
}

// Streaming saves reading the old output before overwriting it, but leaves the result out of the
// cache for the next operator. It pays once the step's own data would flush the cache anyway.
static bool should_stream(const tr_job *job)
{
    const tr_step *step = job->step;
    int64_t count = tr_count(&step->operand[0]);
    int64_t written = count * tr_dtype_size(step->operand[0].dtype);
    if (written < cache_bytes / 8)
        return false;
    int64_t traffic = written;
    for (int i = step->outputs; i < step->operands; i++) {
        if (job->data[i] == job->data[0])
            return false;
        tr_span span;
        if (step->operand[i].slot != TR_NO_SLOT && tr_checked_span(&step->operand[i], &span))
            traffic += tr_min64(span.end - span.first,
                                tr_capped_mul(count, tr_dtype_size(step->operand[i].dtype)));
    }
    return traffic > cache_bytes / 2;
}

void tr_work_init(tr_work *work, const tr_job *job)
{
    work->job = job;
    work->streams = should_stream(job);
    tr_tile(job->step, tr_pool_threads(), &work->tiling);
}

tr_status tr_run_blocks(const tr_job *job, tr_task *task)
{
    tr_work work;
    tr_work_init(&work, job);
    return tr_parallel(work.tiling.blocks, work.tiling.threads, (size_t)work.tiling.scratch, task,
                       &work);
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
