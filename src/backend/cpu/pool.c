// Each thread has a share of the job in a cache line of its own. The caller fills the shares; a
// thread claims ranges from the front of its own and then from the back of the others'. The job is
// over when no share has unfinished units, so a worker that is late or asleep delays nobody.
#include "backend/cpu/pool.h"

#include "core/diag.h"
#include "core/host.h"
#include "core/settings.h"
#include "core/spare.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LINE_PAIR = 128, // processors prefetch cache lines in pairs
    SPIN_NANOSECONDS = 1000000,
    KEEN_NANOSECONDS = 3000, // after this a spinning worker gives way to the program's threads
    SPINS_PER_CLOCK_READING = 64,
    SPINS_BEFORE_YIELDING = 2048,
    UNIT_BITS = 24,
    MAX_UNITS = (1 << UNIT_BITS) - 1,
};

// A share's unclaimed units. It is one word, so that one exchange claims a range, and it names the
// job's thread count, so that a worker left over from a wider job cannot join this one.
typedef struct {
    int threads;
    int begin, end;
} offer;

typedef struct {
    _Alignas(LINE_PAIR) _Atomic uint64_t offer;
    atomic_int unfinished;
    atomic_int callers_processor; // when it last dealt
    // Steady for as long as any unit is unfinished, so read them only after a claim.
    uint32_t float_mode;
    tr_task *task;
    const void *context;
    int64_t first_item, items, unit;

    _Alignas(64) tr_spare scratch; // of the worker that owns the share
} share;

static struct {
    _Alignas(LINE_PAIR) atomic_bool is_busy;
    atomic_int callers;   // that are running a job which could use the pool
    int workers;          // started so far; belongs to the caller that set is_busy
    atomic_uint sleepers; // the futex: a sleep_bit for each worker that may be waiting on it
    _Alignas(LINE_PAIR) atomic_int threads;
    share share[TR_MAX_THREADS];
} pool;

// Workers round and flush to zero as the caller does, or results would depend on who ran a range.
#ifdef __x86_64__
static uint32_t get_float_mode(void)
{
    const uint32_t exception_flags = 0x3F;
    return __builtin_ia32_stmxcsr() & ~exception_flags;
}

static void set_float_mode(uint32_t mode)
{
    __builtin_ia32_ldmxcsr(mode);
}

static void relax(void)
{
    __builtin_ia32_pause();
}
#else
static uint32_t get_float_mode(void)
{
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return (uint32_t)mode;
}

static void set_float_mode(uint32_t mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode));
}

static void relax(void)
{
    __asm__ volatile("isb");
}
#endif

static uint64_t pack(offer o)
{
    return (uint64_t)o.threads << 2 * UNIT_BITS | (uint64_t)o.begin << UNIT_BITS | (uint64_t)o.end;
}

static offer unpack(uint64_t word)
{
    return (offer){(int)(word >> 2 * UNIT_BITS), (int)(word >> UNIT_BITS & MAX_UNITS),
                   (int)(word & MAX_UNITS)};
}

// Takes a third of what is left: few claims in all, and small ones at the end.
static bool claim(share *from, int thread, offer *taken)
{
    uint64_t word = atomic_load_explicit(&from->offer, memory_order_relaxed);
    offer left;
    do {
        *taken = left = unpack(word);
        if (left.begin == left.end || thread >= left.threads)
            return false;
        int count = (left.end - left.begin + 2) / 3;
        if (from == &pool.share[thread])
            taken->end = left.begin += count;
        else
            taken->begin = left.end -= count;
    } while (!atomic_compare_exchange_weak_explicit(&from->offer, &word, pack(left),
                                                    memory_order_acquire, memory_order_relaxed));
    return true;
}

static void drain(share *from, int thread, const tr_spare *scratch)
{
    int finished = 0;
    for (offer taken; claim(from, thread, &taken); finished += taken.end - taken.begin) {
        if (thread != 0 && !finished && from->float_mode != get_float_mode())
            set_float_mode(from->float_mode);
        int64_t end = tr_min64(taken.end * from->unit, from->items);
        from->task(from->context, from->first_item + taken.begin * from->unit,
                   from->first_item + end, scratch->data);
    }
    if (finished)
        atomic_fetch_sub_explicit(&from->unfinished, finished, memory_order_release);
}

static void drain_all(int thread, int threads, const tr_spare *scratch)
{
    for (int i = thread; i < thread + threads; i++)
        drain(&pool.share[i < threads ? i : i - threads], thread, scratch);
}

// The thread count of the job that has work in this share, or 0.
static int offered_threads(share *own)
{
    offer o = unpack(atomic_load_explicit(&own->offer, memory_order_relaxed));
    return o.begin < o.end ? o.threads : 0;
}

// The kernel often wakes a worker on the processor of its waker, where it would only keep the
// caller waiting. False if it is there and has nowhere else to go.
static bool keep_clear_of_caller(share *own)
{
    int taken = atomic_load_explicit(&own->callers_processor, memory_order_relaxed);
    cpu_set_t allowed;
    if (taken < 0 || sched_getcpu() != taken || sched_getaffinity(0, sizeof allowed, &allowed))
        return true;
    cpu_set_t others = allowed;
    CPU_CLR(taken, &others);
    if (sched_setaffinity(0, sizeof others, &others))
        return false;
    sched_setaffinity(0, sizeof allowed, &allowed);
    return true;
}

static int spin_for_work(share *own)
{
    int64_t start = 0;
    while (keep_clear_of_caller(own)) {
        for (int spin = 0; spin < SPINS_PER_CLOCK_READING; spin++) {
            int threads = offered_threads(own);
            if (threads)
                return threads;
            relax();
        }
        int64_t now = tr_nanoseconds();
        if (!start)
            start = now;
        if (now - start > SPIN_NANOSECONDS)
            break;
        if (now - start > KEEN_NANOSECONDS)
            sched_yield();
    }
    return offered_threads(own);
}

// Workers past the 31st share the last bit.
static unsigned sleep_bit(int thread)
{
    return 1U << tr_min64(thread, 31);
}

// Both sides change `sleepers`, so either the worker sees the offer or the caller sees the bit.
static void sleep_until_woken(share *own, int thread)
{
    unsigned bit = sleep_bit(thread);
    unsigned sleepers = atomic_fetch_or(&pool.sleepers, bit) | bit;
    if (!offered_threads(own))
        syscall(SYS_futex, &pool.sleepers, FUTEX_WAIT_BITSET_PRIVATE, sleepers, NULL, NULL, bit);
}

static void wake_workers(int threads)
{
    unsigned wanted = (sleep_bit(threads - 1) << 1) - 1;
    if (atomic_fetch_and(&pool.sleepers, ~wanted) & wanted)
        syscall(SYS_futex, &pool.sleepers, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, NULL, NULL, wanted);
}

static void *work(void *own_share)
{
    share *own = own_share;
    int thread = (int)(own - pool.share);
    pthread_setname_np(pthread_self(), "toprope");
    for (;;) {
        int threads = spin_for_work(own);
        if (threads)
            drain_all(thread, threads, &own->scratch);
        else
            sleep_until_woken(own, thread);
    }
    return NULL;
}

// Workers block every signal but those of their own faults, which the program may want to report.
static void start_workers(int count)
{
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t worker;
    while (pool.workers < count &&
           pthread_create(&worker, NULL, work, &pool.share[pool.workers + 1]) == 0) {
        pthread_detach(worker);
        pool.workers++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

// How many of `threads` exist and have their scratch. The job makes do with those.
static int ready_threads(int threads, size_t scratch_bytes)
{
    if (pool.workers < threads - 1)
        start_workers(threads - 1);
    int ready = 1;
    while (ready < threads && ready <= pool.workers &&
           tr_spare_reserve(&pool.share[ready].scratch, scratch_bytes))
        ready++;
    return ready;
}

static void deal(int64_t items, int threads, tr_task *task, const void *context)
{
    int64_t each = items / threads;
    int64_t longer = items % threads;
    int64_t unit = each / MAX_UNITS + 1;
    uint32_t float_mode = get_float_mode();
    int processor = sched_getcpu();
    for (int thread = threads - 1; thread >= 0; thread--) {
        share *s = &pool.share[thread];
        int64_t count = each + (thread < longer);
        int units = (int)(unit == 1 ? count : tr_ceil_div(count, unit));
        s->float_mode = float_mode;
        s->task = task;
        s->context = context;
        s->first_item = thread * each + tr_min64(thread, longer);
        s->items = count;
        s->unit = unit;
        atomic_store_explicit(&s->callers_processor, processor, memory_order_relaxed);
        atomic_store_explicit(&s->unfinished, units, memory_order_relaxed);
        atomic_store_explicit(&s->offer, pack((offer){threads, 0, units}), memory_order_release);
    }
}

static void wait_for(share *s)
{
    for (int spins = 0; atomic_load_explicit(&s->unfinished, memory_order_acquire);) {
        if (spins < SPINS_BEFORE_YIELDING) {
            spins++;
            relax();
        } else {
            sched_yield(); // the worker may be waiting for this very processor
        }
    }
}

static void run_together(int64_t items, int threads, tr_task *task, const void *context,
                         const tr_spare *scratch)
{
    deal(items, threads, task, context);
    wake_workers(threads);
    drain_all(0, threads, scratch);
    for (int thread = 0; thread < threads; thread++)
        wait_for(&pool.share[thread]);
}

// One caller at a time has the pool, less a thread for each other caller, who works alone.
static void run_shared(int64_t items, int threads, size_t scratch_bytes, tr_task *task,
                       const void *context, const tr_spare *scratch)
{
    int others = atomic_fetch_add_explicit(&pool.callers, 1, memory_order_relaxed);
    threads = (int)tr_min64(threads, tr_pool_threads() - others);
    if (threads > 1 && !atomic_exchange_explicit(&pool.is_busy, true, memory_order_acquire)) {
        run_together(items, ready_threads(threads, scratch_bytes), task, context, scratch);
        atomic_store_explicit(&pool.is_busy, false, memory_order_release);
    } else {
        task(context, 0, items, scratch->data);
    }
    atomic_fetch_sub_explicit(&pool.callers, 1, memory_order_relaxed);
}

tr_status tr_parallel(int64_t items, int threads, size_t scratch_bytes, tr_task *task,
                      const void *context)
{
    if (items <= 0)
        return TR_OK;
    tr_spare scratch = {0};
    if (scratch_bytes && !tr_spare_borrow(TR_SPARE_SCRATCH, scratch_bytes, &scratch))
        return tr_fail(TR_NO_MEMORY, "cpu", "no memory for %zu bytes of scratch", scratch_bytes);

    if (threads > 1 && items > 1)
        run_shared(items, (int)tr_min64(threads, items), scratch_bytes, task, context, &scratch);
    else
        task(context, 0, items, scratch.data);
    if (scratch_bytes)
        tr_spare_return(TR_SPARE_SCRATCH, scratch);
    return TR_OK;
}

static tr_status read_setting(int *threads)
{
    return tr_count_setting("TOPROPE_THREADS", TR_MAX_THREADS, threads);
}

tr_status tr_pool_check_setting(void)
{
    int threads;
    return read_setting(&threads);
}

int tr_pool_threads(void)
{
    int threads = atomic_load_explicit(&pool.threads, memory_order_relaxed);
    if (threads)
        return threads;
    read_setting(&threads);
    tr_pool_set_threads(threads ? threads : tr_host_processors());
    return pool.threads;
}

void tr_pool_set_threads(int threads)
{
    pool.threads = (int)tr_max64(1, tr_min64(threads, TR_MAX_THREADS));
}

// A child has none of the workers, and perhaps half a job. It starts its own when it needs them.
static void forget_workers(void)
{
    for (int thread = 0; thread <= pool.workers; thread++) {
        pool.share[thread].offer = 0;
        if (pool.is_busy) // the scratch may be half replaced
            pool.share[thread].scratch = (tr_spare){0};
    }
    pool.workers = 0;
    pool.callers = 0;
    pool.sleepers = 0;
    pool.is_busy = false;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_workers);
}
