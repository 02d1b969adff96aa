#include "data/io/records.h"

#include <math.h>
#include <stdlib.h>

#include "data/io/csv_writer.h"

static void write_rows(lam_csv_writer *csv, const json_t *records, json_t *columns)
{
    for (void *at = json_object_iter(columns); at; at = json_object_iter_next(columns, at))
        lam_csv_text(csv, json_object_iter_key(at));
    lam_csv_end_row(csv);
    for (size_t i = 0; i < json_array_size(records); i++) {
        for (void *at = json_object_iter(columns); at; at = json_object_iter_next(columns, at)) {
            const json_t *cell =
                json_object_get(json_array_get(records, i), json_object_iter_key(at));
            if (json_is_string(cell))
                lam_csv_text(csv, json_string_value(cell));
            else if (json_is_integer(cell))
                lam_csv_integer(csv, json_integer_value(cell));
            else
                lam_csv_number(csv, json_is_real(cell) ? json_real_value(cell) : NAN, 9);
        }
        lam_csv_end_row(csv);
    }
}

bool lam_csv_write_records(const json_t *records, const char *first, const char *folder,
                           const char *name, lam_error *err)
{
    json_t *columns = first ? json_pack("{s:n}", first) : json_object();
    int failed = !columns;
    for (size_t i = 0; i < json_array_size(records); i++)
        failed |= json_object_update(columns, json_array_get(records, i));
    char *path = lam_path_join(folder, name, err);
    lam_csv_writer csv;
    bool ok = path && (!failed || lam_fail_memory(err)) && lam_csv_open(&csv, path, err);
    if (ok) {
        write_rows(&csv, records, columns);
        ok = lam_csv_commit(&csv, err);
    }
    json_decref(columns);
    free(path);
    return ok;
}
