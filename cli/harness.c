#include "harness.h"

#include "core/host.h"
#include "report/finding.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_JOBS = 256, DEFAULT_TIMEOUT = 20, EXIT_INTERRUPTED = 128 + SIGINT };

void tr_harness_init(tr_harness *h, const char *command, const char *const *groups)
{
    *h = (tr_harness){
        .settings = {.sdk = tr_own_sdk(), .own_sdk = tr_own_sdk(), .timeout = DEFAULT_TIMEOUT},
        .route = TR_ANY_ROUTE};
    tr_report_init(&h->report, command, groups);
}

// Opened at once, so that a bad path does not cost a whole run.
static FILE *open_report(void)
{
    FILE *file = fopen(optarg, "we");
    if (!file)
        exit(tr_complain("%s: %s", optarg, strerror(errno)));
    return file;
}

static void use_sdk(tr_settings *settings)
{
    char *root = realpath(optarg, NULL);
    if (!root)
        exit(tr_complain("--sdk %s: %s", optarg, strerror(errno)));
    settings->sdk = optarg;
    settings->is_foreign = strcmp(root, settings->own_sdk) != 0;
    free(root);
}

void tr_harness_option(tr_harness *h, int option)
{
    static const char *const comparisons[] = {"close", "binary", NULL};
    tr_settings *settings = &h->settings;
    if (option == 'S')
        use_sdk(settings);
    else if (option == 'D')
        settings->device = optarg;
    else if (option == 'A')
        settings->against = optarg;
    else if (option == 'R')
        h->route = tr_choice_option("route", tr_route_names);
    else if (option == 'C')
        settings->is_binary = tr_choice_option("compare", comparisons);
    else if (option == 'J')
        settings->jobs = (int)tr_integer_option("jobs", 1, MAX_JOBS);
    else if (option == 'T')
        settings->timeout = tr_real_option("timeout", 0.05, 1e6);
    else if (option == 'X')
        h->junit = open_report();
    else if (option == 'O')
        h->json = open_report();
    else if (option == 'F')
        h->findings = optarg;
}

tr_status tr_harness_run(tr_harness *h, tr_case_batch batch)
{
    if (!h->settings.jobs)
        h->settings.jobs =
            h->settings.is_foreign ? 1 : (int)tr_min64(tr_host_processors(), MAX_JOBS);
    tr_catch_interrupts();
    return tr_run_batch(&h->settings, &batch);
}

// What the child hands back.
typedef struct {
    tr_result result;
    char call[2000];
    bool has_files;
} summary;

static _Noreturn void summarise(const tr_harness *h, const tr_entry *entry, tr_remaker *remake,
                                void *context, summary *shared)
{
    tr_case c;
    tr_result result = shared->result;
    if (!remake(context, &c, &result))
        _exit(0);
    alarm((unsigned)(10 * h->settings.timeout) + 1);
    c.name = entry->name;
    tr_buffer call = {0};
    tr_print_arguments(&call, &c);
    shared->result = result;
    snprintf(shared->call, sizeof shared->call, "%s", call.text);
    shared->has_files = entry->files;
    if (entry->files &&
        tr_write_finding(entry->files, &h->settings, &c, &result, entry->place) != TR_OK) {
        shared->has_files = false;
        tr_complain_of_cause();
    }
    _exit(0);
}

// Passes an interrupt on, which makes the child write what it has.
static void wait_for(pid_t child)
{
    for (bool was_told = false; waitpid(child, NULL, WNOHANG) == 0; usleep(1000))
        if (tr_is_interrupted() && !was_told)
            was_told = kill(child, SIGINT) == 0;
}

static char *stem_of(const tr_harness *h, const tr_entry *entry)
{
    static int findings;
    char *stem = tr_format("%s/%d-%s-%s", h->findings, ++findings, entry->op,
                           tr_verdict_name(entry->verdict));
    for (char *space = stem + strlen(h->findings); (space = strchr(space, ' '));)
        *space = '-';
    return stem;
}

void tr_harness_finding(tr_harness *h, tr_entry entry, const tr_result *result, tr_remaker *remake,
                        void *context)
{
    summary *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    // A case that could not even be made would only fail again.
    if (shared == MAP_FAILED || strstr(result->cause, tr_stage_names[TR_STAGE_READING])) {
        tr_report_add(&h->report, entry);
    } else {
        char *stem = h->findings ? stem_of(h, &entry) : NULL;
        entry.files = stem;
        shared->result = *result;
        pid_t child = tr_fork_child();
        if (child == 0)
            summarise(h, &entry, remake, context, shared);
        if (child > 0)
            wait_for(child);
        entry.detail = shared->result.detail;
        entry.call = *shared->call ? shared->call : NULL;
        entry.files = shared->has_files ? stem : NULL;
        tr_report_add(&h->report, entry);
        free(stem);
    }
    if (shared != MAP_FAILED)
        munmap(shared, sizeof *shared);
}

int tr_harness_finish(tr_harness *h, bool has_bad_input)
{
    const tr_case_tally total = h->report.total;
    if (tr_cases_in(&total))
        tr_print_table(&h->report);
    if (tr_is_interrupted())
        puts("Interrupted: the other cases were not run.");
    if (h->junit)
        tr_write_junit(h->junit, &h->report);
    if (h->json)
        tr_write_json(h->json, &h->report, tr_is_interrupted());
    tr_report_release(&h->report);
    if ((h->junit && fclose(h->junit) != 0) || (h->json && fclose(h->json) != 0))
        return tr_complain("cannot write a report: %s", strerror(errno));
    if (has_bad_input || total.bad)
        return TR_EXIT_USAGE;
    return total.failed ? TR_EXIT_FINDINGS : tr_is_interrupted() ? EXIT_INTERRUPTED : TR_EXIT_OK;
}
