#include "graph/cache.h"

#include "core/fork.h"

TR_FORK_SAFE_MUTEX(graphs_mutex, TR_LOCK_GRAPHS)

void tr_lock_graphs(void)
{
    pthread_mutex_lock(&graphs_mutex);
}

void tr_unlock_graphs(void)
{
    pthread_mutex_unlock(&graphs_mutex);
}

static void put_first(toprope_graph *g, tr_program *program)
{
    program->next = g->programs;
    g->programs = program;
    program->users++;
}

static tr_program *find(toprope_graph *g, const tr_feed *feed)
{
    tr_program **link = &g->programs;
    while (*link && !tr_program_suits(*link, feed, g->inputs))
        link = &(*link)->next;
    tr_program *found = *link;
    if (found) {
        *link = found->next;
        put_first(g, found);
    }
    return found;
}

// Returns the program that no longer fits in the list, if there is one.
static tr_program *insert(toprope_graph *g, tr_program *program)
{
    put_first(g, program);
    g->compilations++;
    tr_program **link = &g->programs;
    for (int kept = 0; *link && kept < TR_MAX_PROGRAMS; kept++)
        link = &(*link)->next;
    tr_program *evicted = *link;
    *link = NULL;
    return evicted;
}

tr_status tr_hold_program(toprope_graph *g, const tr_feed *feed, tr_program **program)
{
    tr_lock_graphs();
    *program = find(g, feed);
    tr_unlock_graphs();
    if (*program)
        return TR_OK;
    TR_TRY(tr_compile(g, feed, program));
    tr_lock_graphs();
    tr_program *evicted = insert(g, *program);
    tr_unlock_graphs();
    if (evicted)
        tr_drop_program(evicted);
    return TR_OK;
}

void tr_drop_program(tr_program *program)
{
    if (--program->users == 0)
        tr_free_program(program);
}

void tr_drop_programs(toprope_graph *g)
{
    for (tr_program *next; g->programs; g->programs = next) {
        next = g->programs->next;
        tr_drop_program(g->programs);
    }
}
