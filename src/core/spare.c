#include "core/spare.h"

#include "core/host.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MOST_KEPT_BYTES = 256 << 20 };

typedef struct {
    tr_spare kept[TR_SPARE_KINDS];
    bool is_registered;
} shelf;

static _Thread_local shelf own_shelf;
static pthread_key_t exit_key;

static void clear_shelf(void *pointer)
{
    shelf *own = pointer;
    for (int kind = 0; kind < TR_SPARE_KINDS; kind++)
        free(own->kept[kind].data);
    *own = (shelf){0};
}

__attribute__((constructor)) static void create_exit_key(void)
{
    pthread_key_create(&exit_key, clear_shelf);
}

bool tr_spare_reserve(tr_spare *spare, size_t bytes)
{
    if (spare->bytes >= bytes)
        return true;
    free(spare->data);
    spare->data = tr_host_allocate(bytes);
    spare->bytes = spare->data ? bytes : 0;
    return spare->data != NULL;
}

// Fresh small pages, of which only those that are touched cost anything.
static bool borrow_sparse(size_t bytes, tr_spare *loan)
{
    loan->data = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (loan->data == MAP_FAILED)
        return false;
    loan->bytes = bytes;
    madvise(loan->data, bytes, MADV_NOHUGEPAGE);
    return true;
}

bool tr_spare_borrow(tr_spare_kind kind, size_t bytes, tr_spare *loan)
{
    if (loan->is_sparse)
        return borrow_sparse(bytes, loan);
    tr_spare *kept = &own_shelf.kept[kind];
    *loan = *kept;
    *kept = (tr_spare){0};
    return tr_spare_reserve(loan, bytes);
}

void tr_spare_return(tr_spare_kind kind, tr_spare loan)
{
    if (loan.is_sparse) {
        munmap(loan.data, loan.bytes);
        return;
    }
    shelf *own = &own_shelf;
    if (!own->is_registered)
        own->is_registered = pthread_setspecific(exit_key, own) == 0;
    if (!own->is_registered || own->kept[kind].data || loan.bytes > MOST_KEPT_BYTES)
        free(loan.data);
    else
        own->kept[kind] = loan;
}
