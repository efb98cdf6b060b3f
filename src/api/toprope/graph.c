// The graph API.
#include "toprope/graph.h"

#include "core/recycler.h"
#include "graph/cache.h"
#include "graph/dot.h"
#include "graph/run.h"

#include <errno.h>
#include <string.h>

#define NEED(pointer) TR_REQUIRE(TR_NULL_ARGUMENT, pointer)

static tr_status unlock(tr_status status)
{
    tr_unlock_graphs();
    return status;
}

aclError toprope_graph_create(const char *name, toprope_graph **graph)
{
    NEED(name);
    NEED(graph);
    *graph = tr_new_handle(TR_HANDLE_GRAPH, sizeof **graph, __func__);
    if (!*graph)
        return TR_NO_MEMORY;
    tr_graph_init(*graph, name);
    return TR_OK;
}

aclError toprope_graph_destroy(toprope_graph *graph)
{
    if (!graph)
        return TR_OK;
    TR_REQUIRE_HANDLE(TR_HANDLE_GRAPH, graph);
    tr_drop_programs(graph);
    tr_graph_release(graph);
    tr_free_handle(TR_HANDLE_GRAPH, graph);
    return TR_OK;
}

aclError toprope_graph_add_input(toprope_graph *graph, const char *name, const toprope_tensor *form)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_GRAPH, graph);
    NEED(name);
    NEED(form);
    tr_lock_graphs();
    return unlock(tr_add_input(graph, name, form));
}

aclError toprope_graph_add_constant(toprope_graph *graph, const char *name,
                                    const toprope_tensor *value)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_GRAPH, graph);
    NEED(name);
    NEED(value);
    tr_lock_graphs();
    return unlock(tr_add_constant(graph, name, value));
}

aclError toprope_graph_add_node(toprope_graph *graph, const char *name, const char *op,
                                const char *const *sources, int source_count,
                                const toprope_attr *attrs, int attr_count)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_GRAPH, graph);
    NEED(name);
    NEED(op);
    if (source_count)
        NEED(sources);
    tr_lock_graphs();
    return unlock(tr_add_node(graph, name, op, sources, source_count, attrs, attr_count));
}

aclError toprope_graph_add_output(toprope_graph *graph, const char *source)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_GRAPH, graph);
    NEED(source);
    tr_lock_graphs();
    return unlock(tr_add_output(graph, source));
}

static tr_status check(toprope_graph *graph, const char *who)
{
    TR_TRY(tr_check_handle(TR_HANDLE_GRAPH, graph, who, "graph"));
    tr_lock_graphs();
    return unlock(tr_seal(graph));
}

static tr_status use(toprope_graph *graph, tr_graph_call call, const char *who)
{
    TR_TRY(check(graph, who));
    return tr_use_graph(graph, &call);
}

aclError toprope_graph_check(toprope_graph *graph)
{
    return check(graph, __func__);
}

aclError toprope_graph_infer(toprope_graph *graph, const toprope_tensor *feeds, int feed_count,
                             toprope_tensor *results, int result_count)
{
    tr_graph_call call = {TR_GRAPH_INFER, feeds, feed_count, results, result_count, NULL, NULL};
    return use(graph, call, __func__);
}

aclError toprope_graph_compile(toprope_graph *graph, const toprope_tensor *feeds, int feed_count,
                               toprope_graph_stats *stats)
{
    return use(graph, (tr_graph_call){TR_GRAPH_COMPILE, feeds, feed_count, .stats = stats},
               __func__);
}

aclError toprope_graph_run(toprope_graph *graph, const toprope_tensor *feeds, int feed_count,
                           toprope_tensor *results, int result_count, aclrtStream stream)
{
    tr_graph_call call = {TR_GRAPH_RUN, feeds, feed_count, results, result_count, stream, NULL};
    return use(graph, call, __func__);
}

aclError toprope_graph_run_on_host(toprope_graph *graph, const toprope_tensor *feeds,
                                   int feed_count, toprope_tensor *results, int result_count)
{
    tr_graph_call call = {TR_GRAPH_RUN_ON_HOST, feeds, feed_count, results,
                          result_count,         NULL,  NULL};
    return use(graph, call, __func__);
}

aclError toprope_graph_write_dot(toprope_graph *graph, const char *path)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_GRAPH, graph);
    NEED(path);
    FILE *file = fopen(path, "we");
    if (file) {
        tr_lock_graphs();
        tr_print_dot(graph, file);
        tr_unlock_graphs();
        bool has_failed = ferror(file);
        if (fclose(file) == 0 && !has_failed)
            return TR_OK;
    }
    return tr_fail(ACL_ERROR_FAILURE, graph->label, "cannot write %.256s: %s", path,
                   strerror(errno));
}
