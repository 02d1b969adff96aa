#include "support/fuzz_table.h"

#include "data/formats/csv/text_grid.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const keys[] = {
        "",
        "normalize: zscore, label: -1",
        "",
        "header: true, color_by: [1, 2], missing: [-999, x]",
        "",
        "encoding: windows-1252, skip: 1, rows_per_file: 2",
        "",
        "header: false, delimiter: blanks, decimal: comma, names: 1",
        "encoding: UTF-16",
        "categories: auto, only_measurements: true, label: auto",
        "categories: [auto, 3], dates: {1: [time, week]}, row_weights: 2, normalize: zscore",
        NULL};
    fuzz_table("csv", keys, data, size);
    lam_text_grid grid;
    lam_error err;
    if (lam_text_grid_read(fuzz_file(data, size), &grid, &err))
        lam_text_grid_free(&grid);
    return 0;
}
