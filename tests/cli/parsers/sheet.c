// Case files, from bytes to cases.
#include "harness.h"

#include "case/sheet.h"

static tr_tolerance exact(const tr_op *op)
{
    (void)op;
    return (tr_tolerance){0};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tr_sheet sheet;
    tr_status status = tr_sheet_read(&sheet, as_file(data, size), "UTF-8");
    for (int64_t i = 0; status == TR_OK && i < sheet.rows; i++) {
        tr_case c;
        if (tr_row_to_case(&sheet, &sheet.row[i], exact, &c) == TR_OK)
            tr_case_release(&c);
    }
    tr_sheet_release(&sheet);
    return 0;
}
