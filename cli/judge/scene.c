#include "judge/scene.h"

#include "case/data.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

// A storage this large, with this many bytes for each element in use, is mostly left untouched.
enum { SPARSE_BYTES = 1 << 26, SPARSE_RATIO = 4096 };
enum { LARGE_SCENE_BYTES = 1 << 21, SEEDS_A_PARAMETER = 256 };

static int storage_of(tr_scene *scene, const tr_tensor_spec *tensor, const char *name)
{
    const tr_tensor_spec *owner = tr_storage_owner(scene->c, tensor);
    for (int i = 0; i < scene->storages; i++)
        if (scene->storage[i].owner == owner)
            return i;
    scene->storage[scene->storages] = (tr_storage){.owner = owner,
                                                   .name = tensor->shares ? tensor->shares : name,
                                                   .bytes = tr_storage_bytes(scene->c, owner),
                                                   .guard = TR_GUARD_BYTES};
    return scene->storages++;
}

static void add_operand(tr_scene *scene, int param, int member)
{
    const tr_param *info = &scene->c->op->param[param];
    const tr_tensor_spec *spec = &scene->c->spec[param].tensor[member];
    tr_operand *operand = &scene->operand[scene->operands++];
    *operand = (tr_operand){.spec = spec,
                            .param = param,
                            .member = member,
                            .name = tr_tensor_name(scene->c, param, member),
                            .kind = tr_member_kind(info->kind)};
    operand->shape.rank = TR_UNKNOWN_RANK;
    operand->storage = storage_of(scene, spec, operand->name);
    tr_storage *storage = &scene->storage[operand->storage];
    tr_span span;
    operand->fits = tr_spec_span(spec, &span) && span.end <= storage->bytes;
    if (operand->fits) {
        operand->bytes = tr_bytes_of(spec->dtype, tr_spec_count(spec));
        storage->windows += tr_min64(tr_spec_count(spec), INT32_MAX);
    } else {
        storage->guard = 0;
    }
}

static void list_operands(tr_scene *scene)
{
    tr_case *c = scene->c;
    size_t most = 0;
    for (int i = 0; i < c->op->params; i++)
        most += (size_t)c->spec[i].tensors;
    scene->storage = tr_take_zeroed(&c->arena, most, sizeof *scene->storage);
    scene->operand = tr_take_zeroed(&c->arena, most, sizeof *scene->operand);
    for (int i = 0; i < c->op->params; i++) {
        scene->first_operand[i] = scene->operands;
        if (!tr_is_attribute(c->op->param[i].kind))
            for (int member = 0; member < c->spec[i].tensors; member++)
                add_operand(scene, i, member);
    }
}

// Until the windows are made, `windows` counts the elements in use.
static bool is_sparse(const tr_storage *storage)
{
    return storage->bytes > SPARSE_BYTES && storage->bytes / SPARSE_RATIO > storage->windows;
}

static tr_status check_size(const tr_scene *scene)
{
    double needed = 0;
    for (int i = 0; i < scene->storages; i++) {
        const tr_storage *storage = &scene->storage[i];
        // The host's copy, and for each caller the device's and what comes back.
        double copies = is_sparse(storage) ? 0.5 : 1 + 2 * scene->c->threads;
        needed += (double)storage->bytes * copies;
    }
    for (int i = 0; i < scene->operands; i++)
        needed += (double)scene->operand[i].bytes * (tr_is_output(scene->operand[i].kind) ? 3 : 2);
    if (needed <= (double)tr_memory_limit())
        return TR_OK;
    return tr_fail(
        TR_INVALID, scene->c->op->name,
        "the case needs %.4g GiB of memory; the limit is %.4g GiB, half of this machine's",
        needed * 0x1p-30, (double)tr_memory_limit() * 0x1p-30);
}

static void list_sparse_windows(const tr_scene *scene, int index)
{
    tr_storage *storage = &scene->storage[index];
    storage->window = tr_take_zeroed(&scene->c->arena, (size_t)storage->windows, sizeof(tr_span));
    storage->windows = 0;
    for (const tr_operand *use = scene->operand; use < scene->operand + scene->operands; use++) {
        if (use->storage != index || !use->fits)
            continue;
        for (tr_walk walk = tr_walk_of(use->spec); walk.index < walk.count; tr_walk_next(&walk)) {
            int64_t end = storage->guard + tr_bytes_of(use->spec->dtype, walk.place + 1);
            storage->window[storage->windows++] =
                (tr_span){end - tr_dtype_size(use->spec->dtype), end};
        }
    }
}

// An output's storage holds filler, unless the case gives it data.
static bool has_data(const tr_operand *operand)
{
    return operand->fits && (operand->spec->data.kind != TR_DATA_DEFAULT ||
                             (operand->kind != TR_PARAM_OUT && !operand->spec->shares));
}

static uint64_t seed_of(const tr_scene *scene, const tr_operand *operand)
{
    return tr_mix(scene->c->seed, (uint64_t)operand->param * SEEDS_A_PARAMETER + operand->member);
}

static tr_status fill_storage(const tr_scene *scene, int index)
{
    tr_storage *storage = &scene->storage[index];
    bool sparse = is_sparse(storage);
    storage->bytes = tr_max64(storage->bytes + 2 * storage->guard, 1);
    storage->before = tr_zeroed((size_t)storage->bytes, 1);
    if (sparse) {
        list_sparse_windows(scene, index);
    } else {
        storage->window = tr_take_zeroed(&scene->c->arena, 1, sizeof(tr_span));
        storage->window->end = storage->bytes;
        storage->windows = 1;
        memset(storage->before, TR_FILLER, (size_t)storage->bytes);
    }
    // The owner comes first, so that tensors with data of their own lie on top of it.
    char *data = storage->before + storage->guard;
    for (int pass = 0; pass < 2; pass++)
        for (const tr_operand *use = scene->operand; use < scene->operand + scene->operands;
             use++) {
            if (use->storage != index || !has_data(use) || (use->spec->shares != NULL) != pass)
                continue;
            uint64_t seed = seed_of(scene, use);
            if (sparse || pass ||
                !tr_fill_storage(use->spec, seed, data, tr_storage_length(scene->c, use->spec)))
                TR_TRY(tr_fill_view(use->spec, seed, data));
        }
    return TR_OK;
}

tr_status tr_scene_init(tr_scene *scene, tr_case *c)
{
    *scene = (tr_scene){.c = c};
    list_operands(scene);
    TR_TRY(check_size(scene));
    for (int i = 0; i < scene->storages; i++)
        TR_TRY(fill_storage(scene, i));
    for (tr_operand *use = scene->operand; use < scene->operand + scene->operands; use++) {
        if (use->kind == TR_PARAM_OUT || !use->fits)
            continue;
        const tr_storage *storage = &scene->storage[use->storage];
        use->input = tr_zeroed((size_t)use->bytes, 1);
        tr_pack(use->spec, storage->before + storage->guard, use->input);
    }
    return TR_OK;
}

void tr_scene_release(tr_scene *scene)
{
    bool is_large = false;
    for (int i = 0; i < scene->storages; i++) {
        is_large |= scene->storage[i].bytes > LARGE_SCENE_BYTES / scene->c->threads;
        free(scene->storage[i].before);
    }
    for (int i = 0; i < scene->operands; i++) {
        free(scene->operand[i].input);
        free(scene->operand[i].want);
        free(scene->operand[i].terms);
        free(scene->operand[i].wide);
    }
    // Or each thread's heap would stay as large as the largest case that it has served.
    if (is_large)
        malloc_trim(0);
}
