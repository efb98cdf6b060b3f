#include "judge/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { ASCENDCL, NNOPBASE, OPAPI, OP_COMPILER, LIBRARY_COUNT };
enum {
    ANY_CALL = 1 << 0,
    TENSORS = 1 << 1,
    SCALARS = 1 << 2,
    SCALAR_LISTS = 1 << 3,
    INT_ARRAYS = 1 << 4,
    BOOL_ARRAYS = 1 << 5,
    FLOAT_ARRAYS = 1 << 6,
    LISTS = 1 << 7,
    DIRECT_CALLS = 1 << 8,
    FLOAT_ATTRIBUTES = 1 << 9,
    SHAPES = 1 << 10,
};

tr_library tr_acl;
static const char *root;

static tr_status open_file(int library, void **handle)
{
    static const char *const files[] = {"ascendcl", "nnopbase", "opapi", "acl_op_compiler"};
    static void *handles[LIBRARY_COUNT];
    if (!handles[library]) {
        char *path = tr_format("%s/lib64/lib%s.so", root, files[library]);
        handles[library] = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
        free(path);
    }
    *handle = handles[library];
    return *handle ? TR_OK : tr_fail(TR_INVALID, "cannot load the toolkit", "%s", dlerror());
}

// `pointer` is the address of a function pointer.
static tr_status find(int library, const char *name, void *pointer)
{
    void *handle;
    TR_TRY(open_file(library, &handle));
    void *address = dlsym(handle, name);
    memcpy(pointer, &address, sizeof address);
    return address ? TR_OK : tr_fail(TR_INVALID, name, "the toolkit lacks it");
}

static tr_status find_needed(unsigned needs)
{
    static const struct {
        int library;
        unsigned need;
        const char *name;
        void *pointer;
    } names[] = {
#define ROW(library, need, name) {library, need, #name, &tr_acl.name},
        TR_ACL_NAMES(ROW)
#undef ROW
    };
    static unsigned found;
    for (size_t i = 0; (needs & ~found) && i < TR_COUNT_OF(names); i++)
        if (names[i].need & needs & ~found)
            TR_TRY(find(names[i].library, names[i].name, names[i].pointer));
    found |= needs;
    return TR_OK;
}

void tr_library_message(char *to, size_t room)
{
    const char *message = tr_acl.aclGetRecentErrMsg();
    const char *start = message && *message == '[' ? strstr(message, "): ") : NULL;
    snprintf(to, room, "%s", start ? start + 3 : message ? message : "");
    for (char *at = to; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = ' ';
    for (size_t length = strlen(to); length && to[length - 1] == ' ';)
        to[--length] = '\0';
}

// A process holds one libtoprope.so, and another build's libraries would silently bind to it.
static tr_status check_engine(void)
{
    char *path = tr_format("%s/lib64/libtoprope.so", root);
    struct stat wanted, loaded;
    Dl_info engine;
    tr_status status = TR_OK;
    if (stat(path, &wanted) == 0 && dladdr(tr_ops[0].name, &engine) &&
        stat(engine.dli_fname, &loaded) == 0 &&
        (wanted.st_dev != loaded.st_dev || wanted.st_ino != loaded.st_ino))
        status = tr_fail(TR_INVALID, "another build of toprope is loaded",
                         "%s; to test this one, source its set_env.sh and use its own bin/toprope",
                         engine.dli_fname);
    free(path);
    return status;
}

tr_status tr_open_library(const char *sdk, const char *device)
{
    root = sdk;
    TR_TRY(check_engine());
    setenv("ASCEND_GLOBAL_LOG_LEVEL", "4", 0);
    if (device)
        setenv("TOPROPE_DEVICE", device, 1);
    TR_TRY(find_needed(ANY_CALL));
    aclError status = tr_acl.aclInit(NULL);
    if (status == ACL_SUCCESS || status == ACL_ERROR_REPEAT_INITIALIZE)
        status = tr_acl.aclrtSetDevice(0);
    if (status == ACL_SUCCESS)
        return TR_OK;
    char message[256];
    tr_library_message(message, sizeof message);
    return tr_fail(TR_INVALID, "cannot open the device", "status %d: %s", status, message);
}

tr_status tr_load_names(const tr_case *c)
{
    static const unsigned needs_of[TR_PARAM_STRING + 1] = {
        [TR_PARAM_LIST] = LISTS,
        [TR_PARAM_OUT_LIST] = LISTS,
        [TR_PARAM_INOUT_LIST] = LISTS,
        [TR_PARAM_SCALAR] = SCALARS,
        [TR_PARAM_SCALARS] = SCALARS | SCALAR_LISTS,
        [TR_PARAM_INTS] = INT_ARRAYS,
        [TR_PARAM_BOOLS] = BOOL_ARRAYS,
        [TR_PARAM_FLOATS] = FLOAT_ARRAYS,
    };
    unsigned needs = TENSORS | (c->is_counted ? SHAPES : 0);
    for (int i = 0; i < c->op->params; i++)
        if (c->spec[i].state == TR_GIVEN)
            needs |= needs_of[c->op->param[i].kind];
    if (c->route == TR_ROUTE_DIRECT)
        return find_needed(DIRECT_CALLS | (needs & FLOAT_ARRAYS ? FLOAT_ATTRIBUTES : 0));
    if (c->route == TR_ROUTE_GRAPH)
        return TR_OK;
    TR_TRY(find_needed(needs));
    char name[128];
    snprintf(name, sizeof name, "%sGetWorkspaceSize", c->op->name);
    TR_TRY(find(OPAPI, c->op->name, &tr_acl.second_phase));
    return find(OPAPI, name, &tr_acl.first_phase);
}
