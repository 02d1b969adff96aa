#include "model/report.h"

#include <math.h>
#include <stdlib.h>

char *lam_report(json_t *json, lam_error *err)
{
    /* Nine digits tell any two floats apart. */
    char *text = lam_json_dump(json, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    json_decref(json);
    if (!text)
        (void)lam_fail_memory(err);
    return text;
}

void lam_free(char *text)
{
    free(text);
}

json_t *lam_json_lengths(const uint64_t *lengths, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        lam_json_append(&array, json_integer((json_int_t)lengths[i]));
    return array;
}

json_t *lam_json_shape(lam_shape shape)
{
    return lam_json_lengths((uint64_t[]){shape.height, shape.width, shape.channels}, 3);
}

json_t *lam_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *lam_json_progress(const lam_progress *progress)
{
    return json_pack("{s:s, s:I, s:I, s:b}", "unit", progress->unit, "done",
                     (json_int_t)progress->done, "total", (json_int_t)progress->total, "finished",
                     progress->finished);
}
