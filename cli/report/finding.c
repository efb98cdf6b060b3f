#include "report/finding.h"

#include "case/sheet.h"
#include "case/text.h"
#include "report/report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

typedef struct {
    const tr_settings *settings;
    tr_scene scene;
    const char *stem, *origin, *verdict, *detail;
    bool has_program;
} finding;

static void write_csv(FILE *file, finding *f)
{
    fputs(TR_UTF8_MARK, file); // so that Excel reads it as UTF-8
    tr_write_header(file);
    tr_write_row(file, f->scene.c, f->detail);
}

static void write_program(FILE *file, finding *f)
{
    tr_write_reproducer(file, &f->scene, f->detail, f->settings->timeout);
}

static void write_expectation(FILE *file, const tr_case *c)
{
    if (c->status == TR_OK)
        fputs("The call is legal. It should succeed, give the operator's values and write to its "
              "outputs alone.",
              file);
    else if (c->defect)
        fprintf(file, "The call should fail promptly with an error status, because %s.", c->defect);
    else
        fputs("The call should fail promptly with the status in the case file.", file);
    if (c->threads > 1)
        fprintf(file, " It is made from %d threads at once, each with its own stream and memory.",
                c->threads);
}

// Text from outside stands in indented blocks, where Markdown gives it no meaning.
static void write_markdown(FILE *file, finding *f)
{
    tr_case *c = f->scene.c;
    const char *slash = strrchr(f->stem, '/'), *name = slash ? slash + 1 : f->stem;
    tr_buffer call = {0};
    tr_print_arguments(&call, c);
    fprintf(file, "# %s: %s\n\n## Call\n\n    %s %s\n\n", c->op->name, f->verdict, c->op->name,
            tr_plain_text(&c->arena, call.text));
    tr_buffer_release(&call);
    fprintf(file,
            "A tensor is written `dtype[shape]`; strides and offsets count elements. The operator:"
            "\n\n    %s\n\n## Expected\n\n",
            c->op->doc);
    write_expectation(file, c);
    fprintf(file, "\n\n## Observed\n\n    %s\n\n## To reproduce\n\n", f->detail);
    if (f->has_program)
        fprintf(
            file,
            "`%s.c` needs only the toolkit, and fails while the fault is there:\n\n"
            "    cc %s.c -I\"$ASCEND_TOOLKIT_HOME/include\" -L\"$ASCEND_TOOLKIT_HOME/lib64\" \\\n"
            "        %s -o reproducer\n    ./reproducer\n\n",
            name, name, tr_reproducer_libraries(c));
    fprintf(file, "With toprope:\n\n    toprope test %s.csv%s%s%s%s\n\n", name,
            f->settings->is_foreign ? " --sdk \"$ASCEND_TOOLKIT_HOME\"" : "",
            f->settings->is_binary ? " --compare binary" : "",
            f->settings->device ? " --device " : "",
            f->settings->device ? f->settings->device : "");
    struct utsname machine;
    uname(&machine);
    const char *device = f->settings->device ? f->settings->device : getenv("TOPROPE_DEVICE");
    fprintf(file,
            "## Environment\n\n    Toolkit   %s\n    Device    %s\n    Route     %s\n"
            "    System    %s %s\n    Found by  toprope %s, %s\n",
            tr_plain_text(&c->arena, f->settings->sdk), device ? device : "the default",
            tr_route_names[c->route], machine.sysname, machine.machine, TOPROPE_VERSION,
            tr_plain_text(&c->arena, f->origin));
}

static tr_status write_file(finding *f, const char *ending, void (*write)(FILE *, finding *))
{
    char *path = tr_format("%s.%s", f->stem, ending);
    FILE *file = fopen(path, "w");
    if (file)
        write(file, f);
    tr_status status = TR_OK;
    if (!file || fclose(file) != 0)
        status = tr_fail(TR_INVALID, path, "%s", strerror(errno));
    free(path);
    return status;
}

// The program comes last: it needs the reference, which may be what failed.
static tr_status write_files(finding *f)
{
    TR_TRY(write_file(f, "csv", write_csv));
    TR_TRY(write_file(f, "md", write_markdown));
    if (!f->has_program)
        return TR_OK;
    if (f->scene.c->status == TR_OK) {
        // Without expected values the program still checks the status and stray writes.
        tr_expect_reference(&f->scene);
        tr_expect_stated(&f->scene);
    }
    return write_file(f, "c", write_program);
}

// A failure shows when the first file is opened.
static void make_folders_of(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
}

tr_status tr_write_finding(const char *stem, const tr_settings *settings, tr_case *c,
                           const tr_result *result, const char *origin)
{
    make_folders_of(tr_take_text(&c->arena, stem, strlen(stem)));
    finding f = {.settings = settings,
                 .stem = stem,
                 .origin = origin,
                 .verdict = tr_verdict_name(result->verdict),
                 .detail = tr_plain_text(&c->arena, result->detail)};
    tr_apply_settings(settings, c);
    // So that the files pass once the fault is gone. The code tells whether a refusal may write.
    if (tr_takes_any_refusal(settings, c) && result->verdict != TR_STRAY_WRITE)
        c->status = TR_ANY_REFUSAL;
    f.has_program = tr_scene_init(&f.scene, c) == TR_OK && tr_fits_reproducer(&f.scene);
    tr_status status = write_files(&f);
    tr_scene_release(&f.scene);
    return status;
}
