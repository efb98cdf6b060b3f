// Error messages and the plog file. Each test is a new process, in a temporary home.
#include "runtime/checks.h"

#include "core/diag.h"

#include <ftw.h>
#include <glob.h>
#include <regex.h>
#include <sys/stat.h>

#define TIME "[0-9]{4}(-[0-9]{2}){3}(:[0-9]{2}){2}(\\.[0-9]{3}){2}"

static char home[] = "/tmp/toprope-log-XXXXXX";

static void assert_matches(const char *text, const char *pattern)
{
    regex_t compiled;
    assert_int_equal(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB), 0);
    if (regexec(&compiled, text, 0, NULL, 0) != 0)
        fail_msg("\"%s\" does not match \"%s\"", text, pattern);
    regfree(&compiled);
}

// This process's log files, the current one first.
static glob_t own_files(void)
{
    char pattern[128];
    snprintf(pattern, sizeof pattern, "%s/ascend/log/debug/plog/plog-%d_*", home, getpid());
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    return found;
}

static const char *start_of(const char *path)
{
    static char text[4096];
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

static const char *own_log(void)
{
    glob_t files = own_files();
    assert_int_equal(files.gl_pathc, 1);
    assert_matches(files.gl_pathv[0], "_[0-9]{17}\\.log$");
    return start_of(files.gl_pathv[0]);
}

static void *expect_no_message(void *unused)
{
    assert_string_equal(aclGetRecentErrMsg(), "");
    return unused;
}

static void a_thread_keeps_its_first_and_latest_errors(void)
{
    tr_fail(TR_INVALID, "first", "cause %d", 1);
    tr_fail(TR_INVALID, "second", "cause %d", 2);
    tr_fail(TR_NO_MEMORY, "third", "cause %d", 3);
    on_threads(1, expect_no_message, NULL);
    assert_matches(aclGetRecentErrMsg(),
                   "^\\[PID: [0-9]+\\] " TIME " AclNN_Parameter_Error\\(EZ1001\\): first: cause 1\n"
                   "[^\n]*\\(EZ9999\\): third: cause 3$");
    assert_string_equal(aclGetRecentErrMsg(), "");
    assert_string_equal(tr_last_cause(), "third: cause 3");
}

static void long_texts_are_cut(void)
{
    for (int i = 0; i < 2; i++)
        tr_fail(TR_INVALID, "who", "%9000d", 1);
    assert_in_range(strlen(aclGetRecentErrMsg()), 1000, 2000);
    ACL_APP_LOG(ACL_ERROR, "%9000d", 1);
    assert_matches(own_log(), "^([^\n]+\n){3}$");
}

static void the_file_appears_with_the_first_error(void)
{
    assert_ok(aclInit(NULL));
    ACL_APP_LOG(ACL_WARNING, "below the default level");
    assert_int_equal(own_files().gl_pathc, 0);
    aclrtFree(NULL);
    assert_matches(own_log(),
                   "^\\[ERROR\\] TOPROPE\\([0-9]+,[^)]+\\):" TIME " \\[memory\\.c:[0-9]+\\][0-9]+ "
                   "aclrtFree:[^\n]*devPtr is null[^\n]*\n$");
}

static void the_level_is_chosen(void)
{
    setenv("ASCEND_GLOBAL_LOG_LEVEL", "4", 1);
    aclrtFree(NULL);
    assert_int_equal(own_files().gl_pathc, 0);
    setenv("ASCEND_GLOBAL_LOG_LEVEL", "1", 1);
    ACL_APP_LOG(ACL_DEBUG, "hidden");
    ACL_APP_LOG(ACL_INFO, "shown %d", 7);
    tr_set_log_level(TR_LOG_OFF);
    ACL_APP_LOG(ACL_ERROR, "hidden");
    assert_matches(own_log(), "^\\[INFO\\] APP\\([^\n]*:shown 7\n$");
}

static void the_terminal_replaces_the_file(void)
{
    char terminal[64];
    snprintf(terminal, sizeof terminal, "%s/terminal", home);
    assert_non_null(freopen(terminal, "w", stdout));
    setenv("ASCEND_SLOG_PRINT_TO_STDOUT", "1", 1);
    aclrtFree(NULL);
    assert_contains(start_of(terminal), "devPtr is null");
    assert_int_equal(own_files().gl_pathc, 0);
}

static void the_debug_level_shows_each_launch(void)
{
    setenv("ASCEND_GLOBAL_LOG_LEVEL", "0", 1);
    tensor x = counting(3, 1), two = counting(1, 2);
    assert_ok(launch_mul(x, two, x, NULL));
    assert_contains(own_log(), ":aclnnMul self f32[3] other f32[1] out f32[3]\n");
    tensor_free(x), tensor_free(two);
}

static void the_log_is_bounded(void)
{
    for (int i = 0; i < 7000; i++) // 14 MB
        ACL_APP_LOG(ACL_ERROR, "%2000d", i);
    glob_t files = own_files();
    assert_int_equal(files.gl_pathc, 2);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct stat about;
        assert_int_equal(stat(files.gl_pathv[i], &about), 0);
        assert_in_range(about.st_size, 1, 4 << 20);
    }
}

static void a_child_has_a_file_of_its_own(void)
{
    aclrtFreeHost(NULL);
    in_child(the_file_appears_with_the_first_error);
    assert_matches(own_log(), "^[^\n]*hostPtr is null[^\n]*\n$");
}

static void a_home_that_cannot_be_written_does_no_harm(void)
{
    setenv("HOME", "/dev/null", 1);
    assert_refused(aclrtFree(NULL), BAD_PARAM, "devPtr is null");
}

static int make_home(__attribute__((unused)) void **state)
{
    unsetenv("ASCEND_GLOBAL_LOG_LEVEL");
    unsetenv("ASCEND_SLOG_PRINT_TO_STDOUT");
    return !mkdtemp(home) || setenv("HOME", home, 1);
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    (void)about, (void)type, (void)place;
    return remove(path);
}

static int remove_home(__attribute__((unused)) void **state)
{
    return nftw(home, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CHILD_TEST(a_thread_keeps_its_first_and_latest_errors),
        CHILD_TEST(long_texts_are_cut),
        CHILD_TEST(the_file_appears_with_the_first_error),
        CHILD_TEST(the_level_is_chosen),
        CHILD_TEST(the_terminal_replaces_the_file),
        CHILD_TEST(the_debug_level_shows_each_launch),
        CHILD_TEST(the_log_is_bounded),
        CHILD_TEST(a_child_has_a_file_of_its_own),
        CHILD_TEST(a_home_that_cannot_be_written_does_no_harm),
    };
    return cmocka_run_group_tests(tests, make_home, remove_home);
}
