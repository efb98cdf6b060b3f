/* What toprope's own C APIs share. Their functions are in libtoprope.so and return an aclError. */
#ifndef TOPROPE_TYPES_H
#define TOPROPE_TYPES_H

#include "../acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { TOPROPE_MAX_RANK = 8, TOPROPE_ANY = -1 };

/* A dense row-major tensor. Each function says which fields it reads and writes. */
typedef struct {
    aclDataType dtype;
    int rank; /* a rank above TOPROPE_MAX_RANK is refused before dims is read */
    int64_t dims[TOPROPE_MAX_RANK];
    void *data;
    size_t bytes; /* that lie at data */
} toprope_tensor;

/* Initialises a tensor of which nothing is known. */
/* clang-format off */
#define TOPROPE_UNKNOWN {ACL_DT_UNDEFINED, TOPROPE_ANY, {0}, NULL, 0}
/* clang-format on */

typedef enum {
    TOPROPE_ATTR_INT, /* also a bool or an aclDataType */
    TOPROPE_ATTR_REAL,
    TOPROPE_ATTR_STRING,
    TOPROPE_ATTR_INTS,
    TOPROPE_ATTR_OTHER, /* a list of something else, which no operator takes */
    TOPROPE_ATTR_FLOATS,
    TOPROPE_ATTR_BOOLS
} toprope_attr_kind;

/* An argument that is not a tensor. An integer also serves where a real or a scalar is wanted,
 * and a list of integers for any other list. */
typedef struct {
    const char *name;
    toprope_attr_kind kind;
    int64_t integer;
    double real;
    const char *string;
    __extension__ union {
        const int64_t *ints;
        const float *floats;
        const uint8_t *bools;
    };
    size_t count; /* of that list */
} toprope_attr;

/* Sets tensor->bytes to the size that its dtype and shape need. */
aclError toprope_measure(toprope_tensor *tensor);

/* The place of a named tensor among an operator's inputs or its outputs. */
aclError toprope_input_index(const char *op, const char *name, int *index);
aclError toprope_output_index(const char *op, const char *name, int *index);

/* The same as aclGetRecentErrMsg, for programs that link libtoprope.so alone. */
const char *toprope_recent_error(void);
/* For language bindings: keeps "who: text" as this thread's error, logs it and returns status. */
aclError toprope_report_error(aclError status, const char *who, const char *text);

#ifdef __cplusplus
}
#endif

#endif
