// The frame of a reproducer: its data, and the checks after the call.
#include "report/finding.h"

#include "case/data.h"
#include "judge/compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DATA_BYTES = 1 << 22, BYTES_A_LINE = 20, THREADED_ROUNDS = 200 };

static const char helpers[] =
    "#include <math.h>\n#include <pthread.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
    "#include <string.h>\n#include <unistd.h>\n\n"
    "#define FAIL(...) (printf(__VA_ARGS__), exit(1))\n"
    "#define NEED(call) ((call) == 0 ? (void)0 : (printf(\"%s failed\\n\", #call), exit(2)))\n\n"
    "/* A tensor's memory, between guard bytes. */\n"
    "typedef struct {\n"
    "    const char *name;\n"
    "    size_t size, guard;\n"
    "    const char *before, *expected;\n"
    "    char *data; /* on the device */\n"
    "    char *host;\n"
    "} storage;\n\n"
    "static void upload(storage *s)\n{\n"
    "    size_t bytes = s->size + 2 * s->guard;\n"
    "    void *block;\n"
    "    s->host = (char *)memset(malloc(bytes), 0xcd, bytes);\n"
    "    memcpy(s->host + s->guard, s->before, s->size);\n"
    "    NEED(aclrtMalloc(&block, bytes, ACL_MEM_MALLOC_HUGE_FIRST));\n"
    "    NEED(aclrtMemcpy(block, bytes, s->host, bytes, ACL_MEMCPY_HOST_TO_DEVICE));\n"
    "    s->data = (char *)block + s->guard;\n}\n\n"
    "static void download(storage *s)\n{\n"
    "    size_t bytes = s->size + 2 * s->guard;\n"
    "    NEED(aclrtMemcpy(s->host, bytes, s->data - s->guard, bytes, ACL_MEMCPY_DEVICE_TO_HOST));\n"
    "    NEED(aclrtFree(s->data - s->guard));\n}\n\n"
    "static void check_bytes(storage *s)\n{\n"
    "    for (long at = -(long)s->guard; at < (long)(s->size + s->guard); at++) {\n"
    "        unsigned char got = s->host[s->guard + at];\n"
    "        unsigned char want = at < 0 || at >= (long)s->size ? 0xcd : s->expected[at];\n"
    "        if (got != want)\n"
    "            FAIL(\"byte %ld of %s is 0x%02x, expected 0x%02x\\n\", at, s->name, got, want);\n"
    "    }\n"
    "    free(s->host);\n}\n\n";

static const char value_check[] =
    "/* Checks one floating-point number, and then excuses its bytes from check_bytes. */\n"
    "static void check_value(storage *s, size_t at, aclDataType type, double want, double error)\n"
    "{\n"
    "    union { uint16_t half; uint32_t bits; float single; double twice; } value = {0};\n"
    "    size_t size = type == ACL_DOUBLE ? 8 : type == ACL_FLOAT ? 4 : 2;\n"
    "    memcpy(&value, s->host + s->guard + at, size);\n"
    "    memcpy(s->host + s->guard + at, s->expected + at, size);\n"
    "    if (type == ACL_BF16)\n"
    "        value.bits = (uint32_t)value.half << 16;\n"
    "    double got = type == ACL_DOUBLE ? value.twice : value.single;\n"
    "    if (type == ACL_FLOAT16) {\n"
    "        int exponent = value.half >> 10 & 31, fraction = value.half & 1023;\n"
    "        got = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);\n"
    "        got = exponent < 31 ? got : fraction ? NAN : INFINITY;\n"
    "        got = value.half >> 15 ? -got : got;\n"
    "    }\n"
    "    if (got != want && !(isnan(got) && isnan(want)) && !(fabs(got - want) <= error))\n"
    "        FAIL(\"%s at byte %zu is %.17g, expected %.17g\\n\", s->name, at, got, want);\n}\n\n";

bool tr_fits_reproducer(const tr_scene *scene)
{
    int64_t bytes = 0;
    for (int i = 0; i < scene->storages; i++)
        bytes += scene->storage[i].bytes;
    return bytes <= MAX_DATA_BYTES;
}

const char *tr_reproducer_libraries(const tr_case *c)
{
    static const char *const libraries[] = {
        [TR_ROUTE_ACLNN] = "-lopapi -lnnopbase -lascendcl -lm -pthread",
        [TR_ROUTE_DIRECT] = "-lacl_op_compiler -lascendcl -lm -pthread",
        [TR_ROUTE_GRAPH] = "-ltoprope -lascendcl -lm -pthread",
    };
    return libraries[c->route];
}

static void write_bytes(FILE *file, const char *role, int index, const char *bytes, int64_t count)
{
    fprintf(file, "static const char %s_%d[] =\n    \"", role, index);
    for (int64_t i = 0; i < count; i++)
        fprintf(file, "%s\\x%02x", i && i % BYTES_A_LINE == 0 ? "\"\n    \"" : "",
                (unsigned char)bytes[i]);
    fputs("\";\n", file);
}

static bool is_written(const tr_scene *scene, int storage)
{
    for (int i = 0; i < scene->operands; i++)
        if (scene->operand[i].storage == storage && scene->operand[i].want)
            return true;
    return false;
}

static void write_data(FILE *file, const tr_scene *scene, int index)
{
    const tr_storage *storage = &scene->storage[index];
    int64_t size = storage->bytes - 2 * storage->guard;
    write_bytes(file, "before", index, storage->before + storage->guard, size);
    if (!is_written(scene, index))
        return;
    char *expected =
        memcpy(tr_zeroed((size_t)size, 1), storage->before + storage->guard, (size_t)size);
    for (const tr_operand *out = scene->operand; out < scene->operand + scene->operands; out++)
        if (out->storage == index && out->want)
            tr_unpack(out->spec, out->want, expected);
    write_bytes(file, "expected", index, expected, size);
    free(expected);
}

static bool has_float_values(const tr_operand *out)
{
    return out->want && out->bytes && tr_dtype_in(out->spec->dtype, TR_INEXACT);
}

static void write_value_checks(FILE *file, tr_scene *scene, const tr_operand *out)
{
    tr_dtype dtype = out->spec->dtype;
    tr_dtype part = dtype == TR_C64 ? TR_F32 : dtype == TR_C128 ? TR_F64 : dtype;
    int parts = part == dtype ? 1 : 2;
    fputs("    {\n        static const struct { size_t at; double want, error; } value[] = {\n",
          file);
    for (tr_walk walk = tr_walk_of(out->spec); walk.index < walk.count; tr_walk_next(&walk)) {
        bool is_exact = tr_must_be_exact(scene->c, out);
        double error = is_exact ? 0 : tr_allowed_error(scene, out, walk.index);
        for (int k = 0; k < parts; k++) {
            fprintf(file, "            {%" PRId64 ", ",
                    (walk.place * parts + k) * tr_dtype_size(part));
            tr_write_c_real(file, tr_get(part, out->want, walk.index * parts + k).re);
            fprintf(file, ", %.3g},\n", error);
        }
    }
    fprintf(
        file,
        "        };\n        for (size_t i = 0; i < sizeof value / sizeof *value; i++)\n"
        "            check_value(&storages[%d], value[i].at, %s, value[i].want, value[i].error);"
        "\n    }\n",
        out->storage, tr_c_dtype(part));
}

static void write_status_check(FILE *file, const tr_case *c)
{
    if (c->status == TR_OK)
        fputs("    if (status != 0) {\n        const char *message = aclGetRecentErrMsg();\n"
              "        FAIL(\"refused with %d: %s\\n\", (int)status, message ? message : \"\");\n"
              "    }\n",
              file);
    else if (c->status == TR_ANY_REFUSAL || c->route != TR_ROUTE_ACLNN)
        fputs("    if (status == 0)\n        FAIL(\"an illegal call was accepted\\n\");\n", file);
    else
        fprintf(file,
                "    if (status != %d)\n        FAIL(\"the status is %%d, expected %d\\n\", "
                "(int)status);\n",
                c->status, c->status);
}

// Whether the bytes of a storage are known after the call.
static bool is_predictable(const tr_scene *scene, int storage)
{
    tr_status status = scene->c->status;
    for (const tr_operand *out = scene->operand; out < scene->operand + scene->operands; out++)
        if (out->storage == storage && tr_is_output(out->kind) && !out->want &&
            (status == TR_OK || status == TR_BAD_DATA || status == TR_ANY_REFUSAL))
            return false;
    return true;
}

static void write_attempt(FILE *file, tr_scene *scene)
{
    fputs("\nstatic void *attempt(void *unused)\n{\n    storage storages[] = {\n", file);
    for (int i = 0; i < scene->storages; i++) {
        const tr_storage *storage = &scene->storage[i];
        fprintf(file, "        {\"%s\", %" PRId64 ", %" PRId64 ", before_%d, %s_%d, NULL, NULL},\n",
                storage->name, storage->bytes - 2 * storage->guard, storage->guard, i,
                is_written(scene, i) ? "expected" : "before", i);
    }
    fprintf(file, "        {NULL, 0, 0, NULL, NULL, NULL, NULL},\n    };\n    aclrtStream stream;\n"
                  "    NEED(aclrtSetDevice(0));\n    NEED(aclrtCreateStream(&stream));\n"
                  "    for (storage *s = storages; s->name; s++)\n        upload(s);\n\n");
    tr_write_call(file, scene);
    fputs("    if (status == 0)\n        status = aclrtSynchronizeStream(stream);\n\n", file);
    write_status_check(file, scene->c);
    fputs("    for (storage *s = storages; s->name; s++)\n        download(s);\n", file);
    for (const tr_operand *out = scene->operand; out < scene->operand + scene->operands; out++)
        if (has_float_values(out))
            write_value_checks(file, scene, out);
    for (int i = 0; i < scene->storages; i++)
        if (is_predictable(scene, i))
            fprintf(file, "    check_bytes(&storages[%d]);\n", i);
    fputs("    NEED(aclrtDestroyStream(stream));\n    return unused;\n}\n\n", file);
}

static void write_main(FILE *file, int threads, double timeout)
{
    fprintf(file, "int main(void)\n{\n    NEED(aclInit(NULL));\n");
    if (threads == 1)
        fprintf(file, "    alarm(%.0f); /* ends a hang */\n    attempt(NULL);\n",
                ceil(timeout) + 2);
    else
        fprintf(file,
                "    for (int round = 0; round < %d; round++) {\n"
                "        pthread_t thread[%d];\n        alarm(%.0f); /* ends a hang */\n"
                "        for (int i = 0; i < %d; i++)\n"
                "            NEED(pthread_create(&thread[i], NULL, attempt, NULL));\n"
                "        for (int i = 0; i < %d; i++)\n"
                "            NEED(pthread_join(thread[i], NULL));\n    }\n",
                THREADED_ROUNDS, threads, ceil(timeout) + 2, threads, threads);
    fputs("    puts(\"the call behaved as expected\");\n    return 0;\n}\n", file);
}

void tr_write_reproducer(FILE *file, tr_scene *scene, const char *summary, double timeout)
{
    const tr_case *c = scene->c;
    tr_buffer call = {0};
    tr_print_arguments(&call, c);
    const char *const lines[][2] = {{"Case", c->name}, {"Call", call.text}, {"Seen", summary}};
    fprintf(file, "/* A fault in %s. Link with %s.\n", c->op->name, tr_reproducer_libraries(c));
    for (size_t i = 0; i < TR_COUNT_OF(lines); i++) {
        fprintf(file, " * %s: ", lines[i][0]);
        tr_write_c_string(file, lines[i][1]);
        fputc('\n', file);
    }
    tr_buffer_release(&call);
    const char *const headers[] = {c->op->header, "acl/acl_op_compiler.h", "toprope/graph.h"};
    fprintf(file, " */\n#include <acl/acl.h>\n#include <%s>\n\n%s", headers[c->route], helpers);
    bool has_floats = false;
    for (int i = 0; i < scene->operands; i++)
        has_floats |= has_float_values(&scene->operand[i]);
    fputs(has_floats ? value_check : "", file);
    for (int i = 0; i < scene->storages; i++)
        write_data(file, scene, i);
    write_attempt(file, scene);
    write_main(file, c->threads, timeout);
}
