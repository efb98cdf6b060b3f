#include "case/npy.h"

#include "case/data.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAGIC_BYTES = 6, MAX_HEADER_BYTES = 4096, HEADER_ALIGNMENT = 64 };
static const char magic[] = "\x93NUMPY";

// ml_dtypes saves bf16 as two opaque bytes, "V2".
static const char *const codes[TR_DTYPE_COUNT] = {
    [TR_BOOL] = "b1", [TR_U8] = "u1",  [TR_I8] = "i1",  [TR_U16] = "u2", [TR_I16] = "i2",
    [TR_U32] = "u4",  [TR_I32] = "i4", [TR_U64] = "u8", [TR_I64] = "i8", [TR_F16] = "f2",
    [TR_BF16] = "V2", [TR_F32] = "f4", [TR_F64] = "f8", [TR_C64] = "c8", [TR_C128] = "c16",
};

// What follows "'key':" in the header, or "".
static const char *field(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static tr_status read_dtype(tr_npy *npy, const char *descr)
{
    size_t length = strcspn(descr, "'\"");
    npy->is_big_endian = *descr == '>';
    for (int dtype = 0; dtype < TR_DTYPE_COUNT; dtype++)
        if (codes[dtype] && length == 1 + strlen(codes[dtype]) && strchr("<>|=", *descr) &&
            strncmp(descr + 1, codes[dtype], length - 1) == 0) {
            npy->dtype = (tr_dtype)dtype;
            return TR_OK;
        }
    return tr_fail(TR_INVALID, npy->path, "its dtype '%.*s' is not a supported kind of number",
                   (int)tr_min64((int64_t)length, 16), descr);
}

static tr_status read_shape(tr_npy *npy, const char *at)
{
    if (*at++ != '(')
        return tr_fail(TR_INVALID, npy->path, "its header has no shape");
    npy->count = 1;
    for (at += strspn(at, " "); *at != ')'; at += strspn(at, "L, ")) {
        char *end;
        int64_t extent = strtoll(at, &end, 10);
        if (end == at || extent < 0 || npy->rank == TR_SPEC_RANK)
            return tr_fail(TR_INVALID, npy->path, "its shape is damaged or has over %d axes",
                           TR_SPEC_RANK);
        npy->shape[npy->rank++] = extent;
        npy->count = tr_capped_mul(npy->count, extent);
        at = end;
    }
    return TR_OK;
}

static tr_status read_header(tr_npy *npy)
{
    unsigned char start[MAGIC_BYTES + 2];
    if (fread(start, sizeof start, 1, npy->file) != 1 || memcmp(start, magic, MAGIC_BYTES) != 0 ||
        start[MAGIC_BYTES] < 1 || start[MAGIC_BYTES] > 3)
        return tr_fail(TR_INVALID, npy->path, "not a .npy file of version 1, 2 or 3");
    uint32_t length = 0;
    char header[MAX_HEADER_BYTES + 1] = "";
    if (fread(&length, start[MAGIC_BYTES] == 1 ? 2 : 4, 1, npy->file) != 1 ||
        length > MAX_HEADER_BYTES || fread(header, length, 1, npy->file) != 1)
        return tr_fail(TR_INVALID, npy->path, "its header is cut short or over %d bytes",
                       MAX_HEADER_BYTES);
    TR_TRY(read_dtype(npy, field(header, "descr")));
    TR_TRY(read_shape(npy, field(header, "shape")));
    npy->is_fortran = *field(header, "fortran_order") == 'T';

    struct stat status;
    int64_t needed = tr_capped_mul(npy->count, tr_dtype_size(npy->dtype));
    if (fstat(fileno(npy->file), &status) != 0 || status.st_size - ftell(npy->file) < needed)
        return tr_fail(TR_INVALID, npy->path, "it is cut short: its shape needs %" PRId64 " bytes",
                       needed);
    return TR_OK;
}

tr_status tr_npy_open(tr_npy *npy, const char *path)
{
    *npy = (tr_npy){.file = fopen(path, "rb"), .path = path};
    if (!npy->file)
        return tr_fail(TR_INVALID, path, "%s", strerror(errno));
    tr_status status = read_header(npy);
    if (status != TR_OK)
        tr_npy_close(npy);
    return status;
}

void tr_npy_close(tr_npy *npy)
{
    if (npy->file)
        fclose(npy->file);
    npy->file = NULL;
}

static void swap_bytes(char *data, int64_t bytes, int64_t word)
{
    for (char *at = data; at < data + bytes; at += word)
        for (int64_t i = 0; i < word / 2; i++) {
            char kept = at[i];
            at[i] = at[word - 1 - i];
            at[word - 1 - i] = kept;
        }
}

static void to_row_major(const tr_npy *npy, const char *from, char *to)
{
    tr_tensor_spec columns = {.dtype = npy->dtype, .rank = npy->rank, .has_strides = true};
    int64_t stride = 1;
    for (int axis = 0; axis < npy->rank; axis++) {
        columns.shape[axis] = npy->shape[axis];
        columns.stride[axis] = stride;
        stride = tr_capped_mul(stride, npy->shape[axis]);
    }
    tr_pack(&columns, from, to);
}

tr_status tr_npy_read(tr_npy *npy, void *to)
{
    int64_t size = tr_dtype_size(npy->dtype);
    char *raw = npy->is_fortran ? tr_zeroed((size_t)npy->count, (size_t)size) : to;
    bool is_whole = fread(raw, (size_t)size, (size_t)npy->count, npy->file) == (size_t)npy->count;
    if (npy->is_big_endian)
        swap_bytes(raw, npy->count * size, tr_dtype_in(npy->dtype, TR_COMPLEX) ? size / 2 : size);
    if (npy->is_fortran) {
        to_row_major(npy, raw, to);
        free(raw);
    }
    return is_whole ? TR_OK : tr_fail(TR_INVALID, npy->path, "it could not be read to its end");
}

static void write_header(FILE *file, const tr_view *view, tr_dtype dtype)
{
    tr_buffer header = {0};
    tr_append(&header, "{'descr': '<%s', 'fortran_order': False, 'shape': (", codes[dtype]);
    for (int axis = 0; axis < view->rank; axis++)
        tr_append(&header, "%" PRId64 ",", view->shape[axis]);
    tr_append(&header, ")}");
    int before = MAGIC_BYTES + 4;
    int length = (int)tr_round_up(before + (int64_t)header.length + 1, HEADER_ALIGNMENT) - before;
    fprintf(file, "%s%c%c%c%c%-*s\n", magic, 1, 0, length & 255, length >> 8, length - 1,
            header.text);
    tr_buffer_release(&header);
}

tr_status tr_npy_write(const char *path, const tr_view *view, const void *data)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return tr_fail(TR_INVALID, path, "%s", strerror(errno));
    tr_dtype dtype = view->dtype == TR_BF16 ? TR_F32 : view->dtype == TR_I4 ? TR_I8 : view->dtype;
    write_header(file, view, dtype);
    int64_t count = tr_count(view);
    if (dtype == view->dtype)
        fwrite(data, (size_t)tr_dtype_size(dtype), (size_t)count, file);
    for (int64_t i = 0; dtype != view->dtype && i < count; i++) {
        char element[TR_MAX_ELEMENT_SIZE];
        tr_write(dtype, element, tr_get(view->dtype, data, i));
        fwrite(element, (size_t)tr_dtype_size(dtype), 1, file);
    }
    bool failed = ferror(file);
    return fclose(file) != 0 || failed ? tr_fail(TR_INVALID, path, "%s", strerror(errno)) : TR_OK;
}
