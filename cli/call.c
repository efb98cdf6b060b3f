// toprope call: runs one operator and prints or saves its outputs.
#include "command.h"

#include "case/data.h"
#include "case/npy.h"
#include "core/settings.h"
#include "judge/execute.h"
#include "judge/judge.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_PRINTED = 1000 };

typedef struct {
    tr_settings settings;
    const char *save;
    bool prints_all;
} request;

// One row of the last axis to a line.
static void print_nested(tr_buffer *to, const tr_tensor_spec *spec, const char *dense,
                         int64_t shown)
{
    tr_walk walk = tr_walk_of(spec);
    for (int opened = spec->rank; walk.index < shown;) {
        if (walk.index && opened)
            tr_append(to, ",\n%*s", 2 + spec->rank - opened, "");
        else
            tr_append(to, "%s", walk.index ? ", " : spec->rank > 1 ? "\n  " : "");
        tr_append(to, "%.*s", opened, "[[[[[[[[");
        tr_print_number(to, spec->dtype, tr_get(spec->dtype, dense, walk.index));
        tr_walk_next(&walk);
        for (opened = 0; opened < spec->rank && walk.at[spec->rank - 1 - opened] == 0;)
            opened++;
        tr_append(to, "%.*s", opened, "]]]]]]]]");
    }
}

// In the argument syntax, so that it can be pasted into a case file.
static void print_output(const request *r, const char *name, const tr_tensor_spec *spec,
                         const char *dense)
{
    int64_t count = tr_spec_count(spec);
    int64_t shown = r->prints_all ? count : tr_min64(count, MAX_PRINTED);
    tr_buffer text = {0};
    tr_append(&text, "%s=%s", name, tr_dtype_name(spec->dtype));
    tr_print_integers(&text, spec->shape, spec->rank);
    tr_append(&text, "%s", count ? ":" : "");
    print_nested(&text, spec, dense, shown);
    if (shown < count)
        tr_append(&text, " ...\n%" PRId64 " more values; see --all and --save", count - shown);
    puts(text.text);
    tr_buffer_release(&text);
}

static tr_status save_output(const request *r, const char *name, const tr_tensor_spec *spec,
                             const char *dense, bool is_first)
{
    size_t length = strlen(r->save);
    bool is_file = length > 4 && strcmp(r->save + length - 4, ".npy") == 0;
    if (is_file && !is_first)
        return tr_fail(TR_INVALID, name, "%s holds the first output only; --save a folder",
                       r->save);
    if (!is_file && mkdir(r->save, 0777) != 0 && errno != EEXIST)
        return tr_fail(TR_INVALID, r->save, "%s", strerror(errno));
    char *path = is_file ? tr_format("%s", r->save) : tr_format("%s/%s.npy", r->save, name);
    tr_view view = tr_spec_view(spec);
    tr_status status = tr_npy_write(path, &view, dense);
    if (status == TR_OK)
        printf("%s=%s%s saved to %s\n", name, tr_dtype_name(view.dtype), tr_shape_text(&view).text,
               path);
    free(path);
    return status;
}

static int show_outputs(const request *r, const tr_scene *scene, const tr_outcome *outcome)
{
    if (outcome->status != TR_OK) {
        tr_complain("%s gave %d: %s", outcome->where, outcome->status, outcome->message);
        return TR_EXIT_FINDINGS;
    }
    tr_status status = TR_OK;
    for (int i = 0, outputs = 0; i < scene->operands && status == TR_OK; i++) {
        const tr_operand *out = &scene->operand[i];
        if (!tr_is_output(out->kind))
            continue;
        char *dense = tr_output_of(scene, outcome, out);
        tr_tensor_spec kept = tr_final_spec(scene, outcome, out);
        if (r->save)
            status = save_output(r, out->name, &kept, dense, outputs++ == 0);
        else
            print_output(r, out->name, &kept, dense);
        free(dense);
    }
    return status == TR_OK ? TR_EXIT_OK : tr_complain_of_cause();
}

static int run_call(const request *r, tr_case *c)
{
    if (tr_case_infer(c) != TR_OK) {
        tr_complain_of_cause();
        return TR_EXIT_FINDINGS;
    }
    if (tr_open_library(r->settings.sdk, r->settings.device) != TR_OK)
        return tr_complain_of_cause();
    tr_result result;
    if (!tr_is_callable(&r->settings, c, &result))
        return tr_complain("%s", result.detail);
    tr_scene scene;
    int code = tr_scene_init(&scene, c) == TR_OK ? TR_EXIT_OK : tr_complain_of_cause();
    if (code == TR_EXIT_OK) {
        tr_outcome outcome;
        tr_execute_case(&scene, &outcome);
        code = show_outputs(r, &scene, &outcome);
        tr_outcome_release(&scene, &outcome);
    }
    tr_scene_release(&scene);
    return code;
}

static int call(int argc, char **argv)
{
    static const struct option options[] = {{"save", 1, NULL, 'o'},   {"all", 0, NULL, 'a'},
                                            {"seed", 1, NULL, 'r'},   {"sdk", 1, NULL, 'k'},
                                            {"device", 1, NULL, 'd'}, {0}};
    request r = {.settings = {.sdk = tr_own_sdk(),
                              .device = tr_text_setting("TOPROPE_DEVICE", "reference")}};
    int64_t seed = 0;
    for (int option; (option = tr_next_option(argc, argv, options)) != -1;) {
        if (option == 'o')
            r.save = optarg;
        if (option == 'r')
            seed = tr_integer_option("seed", 0, INT64_MAX);
        if (option == 'k')
            r.settings.sdk = optarg;
        if (option == 'd')
            r.settings.device = optarg;
        r.prints_all |= option == 'a';
    }
    if (optind == argc)
        return tr_complain("which operator? See toprope call --help");
    tr_case c;
    if (tr_parse_call(&c, argc - optind, argv + optind) != TR_OK)
        return tr_complain_of_cause();
    c.seed = (uint64_t)seed;
    int code = run_call(&r, &c);
    tr_case_release(&c);
    return code;
}

TR_COMMAND(call, "Run one operator on literals or .npy files",
           "OP [NAME=]VALUE... [OPTION...]\n\n"
           "  toprope call aclnnAdd '[1,2]' '[10]' alpha=2\n"
           "  toprope call aclnnCumsumV2 self=x.npy dim=-1 reverse=true --save y.npy\n"
           "  toprope call aclnnMul 'f16[2,3]:range=[0,1]' 'f16[3]:iota:strides=[2]'\n\n"
           "  --save PATH    a .npy file, or a folder that gets one for each output\n"
           "  --all          print more than 1,000 values\n"
           "  --seed N       of random data (default 0)\n"
           "  --device NAME  default: TOPROPE_DEVICE, or else reference, which computes in f64\n"
           "  --sdk DIR      call the toolkit in DIR\n",
           call)
