#include "data/formats/fcs/writer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "data/formats/fcs/fcs.h"
#include "data/table/table.h"

/* Not every reader undoes a doubled delimiter, so this is one that no text needs. */
#define DELIMITER "\f"

/* The offsets have a fixed width, so that the length of TEXT does not depend on them. */
#define DATA_PLACE                                                                                 \
    "$BEGINDATA" DELIMITER "%020" PRIu64 DELIMITER "$ENDDATA" DELIMITER "%020" PRIu64 DELIMITER

typedef struct fcs_writing {
    lam_reader *events;
    const lam_fcs *fcs;
    const lam_fcs_addition *added;
    bool is_wide; /* doubles, as a float cannot hold some channel */
    lg_text text;
    lam_dictionary keys; /* a keyword keeps its first value */
    lam_error *err;
} fcs_writing;

static bool put_word(fcs_writing *writing, const char *word)
{
    char *text = lam_text_to_utf8(word, writing->events->desc.options->encoding, writing->err);
    if (!text)
        return false;
    for (char *at = text; (at = strpbrk(at, DELIMITER));)
        *at = ' ';
    lg_text_add(&writing->text, "%s" DELIMITER, *text ? text : " ");
    free(text);
    return true;
}

/* Without a `value`, the key is only barred from being written. */
static bool put(fcs_writing *writing, const char *key, const char *value)
{
    const size_t known = writing->keys.words.count;
    uint32_t index = 0;
    return lam_dictionary_add(&writing->keys, key, &index, writing->err) &&
           (index < known || !value || (put_word(writing, key) && put_word(writing, value)));
}

static bool put_of_channel(fcs_writing *writing, size_t column, const char *ending,
                           const char *value)
{
    char key[sizeof "$P18446744073709551615DATATYPE"];
    (void)snprintf(key, sizeof key, "$P%zu%s", column + 1, ending);
    return put(writing, key, value);
}

static bool put_storage(fcs_writing *writing, size_t column, const char *name)
{
    return put_of_channel(writing, column, "N", name) &&
           put_of_channel(writing, column, "B", writing->is_wide ? "64" : "32") &&
           put_of_channel(writing, column, "E", "0,0") &&
           put_of_channel(writing, column, "DATATYPE", NULL);
}

static bool describe_own_channel(fcs_writing *writing, uint32_t column)
{
    const lam_keywords *keywords = &writing->fcs->keywords;
    const lam_fcs_channel *channel = &writing->fcs->channels[column];
    const double range = lam_number_parse(lam_keyword_of_column(keywords, column, "R"), NULL);
    const bool claims_log =
        lam_number_parse(lam_keyword_of_column(keywords, column, "E"), NULL) > 0;
    const double new_range =
        channel->decades > 0 ? round(lam_fcs_linearize(channel, range)) : range;
    return put_storage(writing, column,
                       lam_strings_at(&writing->events->columns.detectors.words, column)) &&
           (!claims_log || put_of_channel(writing, column, "G", NULL)) &&
           put_of_channel(writing, column, "R", lam_double_format(new_range).text);
}

static double added_value(const lam_answer *channel, uint64_t row)
{
    return channel->numbers ? (double)channel->numbers[row] : channel->codes[row];
}

/* A channel holds numbers, so keywords such as P20VALUE0 say what its codes stand for. */
static bool put_texts(fcs_writing *writing, size_t column, const lam_answer *channel)
{
    bool ok = true;
    for (uint64_t code = 0; ok && code < channel->text_count; code++) {
        char key[2 * (size_t)LAM_MAX_DIGITS + sizeof "PVALUE"];
        (void)snprintf(key, sizeof key, "P%zuVALUE%" PRIu64, column + 1, code);
        ok = put(writing, key, channel->texts[code]);
    }
    return ok;
}

static bool describe_added_channel(fcs_writing *writing, size_t column, const lam_answer *channel)
{
    const lam_columns *own = &writing->events->columns;
    double most = 0;
    for (uint64_t row = 0; row < own->rows; row++) {
        const double value = added_value(channel, writing->added->first_row + row);
        most = value > most ? value : most; /* on arm64, GCC 12 crashes on fmax() here */
    }
    char *name = lam_format(writing->err, "%s", channel->name);
    for (uint32_t copy = 2; name && lam_dictionary_find(&own->detectors, name) != LAM_NOT_FOUND;
         copy++) {
        free(name);
        name = lam_format(writing->err, "%s_%u", channel->name, copy);
    }
    const bool ok = name && put_storage(writing, column, name) &&
                    put_of_channel(writing, column, "R", lam_double_format(floor(most) + 1).text) &&
                    put_texts(writing, column, channel);
    free(name);
    return ok;
}

static bool make_text(fcs_writing *writing)
{
    const lam_columns *own = &writing->events->columns;
    const lam_number_text channels =
        lam_double_format((double)(own->count + writing->added->count));
    const lam_number_text events = lam_double_format((double)own->rows);
    const char *const fixed[][2] = {
        {"$BEGINANALYSIS", "0"},      {"$ENDANALYSIS", "0"},
        {"$BEGINSTEXT", "0"},         {"$ENDSTEXT", "0"},
        {"$BEGINDATA", NULL},         {"$ENDDATA", NULL},
        {"$NEXTDATA", "0"},           {"$MODE", "L"},
        {"$BYTEORD", "1,2,3,4"},      {"$DATATYPE", writing->is_wide ? "D" : "F"},
        {"$PAR", channels.text},      {"$TOT", events.text},
        {"$ORIGINALITY", "Appended"}, {"", NULL}};
    bool ok = true;
    for (size_t i = 0; ok && i < LAM_COUNT(fixed); i++)
        ok = put(writing, fixed[i][0], fixed[i][1]);
    for (uint32_t column = 0; ok && column < own->count; column++)
        ok = describe_own_channel(writing, column);
    for (size_t i = 0; ok && i < writing->added->count; i++)
        ok = describe_added_channel(writing, own->count + i, writing->added->channels[i]);
    const lam_keywords *old = &writing->fcs->keywords;
    for (size_t i = 0; ok && i < old->values.count; i++)
        ok = put(writing, lam_strings_at(&old->keys.words, i), lam_strings_at(&old->values, i));
    return ok && (!writing->text.failed || lam_fail_memory(writing->err));
}

static void write_text(const fcs_writing *writing, FILE *stream)
{
    const lam_columns *own = &writing->events->columns;
    const uint64_t size = own->rows * (own->count + writing->added->count) *
                          (writing->is_wide ? sizeof(double) : sizeof(float));
    const uint64_t first = LAM_FCS_HEADER_SIZE + writing->text.length +
                           (uint64_t)snprintf(NULL, 0, DELIMITER DATA_PLACE, size, size);
    const uint64_t last = first + size - 1;
    const bool fits = last <= LAM_FCS_MAX_HEADER_OFFSET;
    (void)fprintf(
        stream, "FCS3.1    %8d%8" PRIu64 "%8" PRIu64 "%8" PRIu64 "%8d%8d" DELIMITER DATA_PLACE "%s",
        LAM_FCS_HEADER_SIZE, first - 1, fits ? first : 0, fits ? last : 0, 0, 0, first, last,
        writing->text.data);
}

static void write_value(const fcs_writing *writing, double value, FILE *stream)
{
    const float narrow = (float)value;
    if (writing->is_wide)
        (void)fwrite_unlocked(&value, sizeof value, 1, stream);
    else
        (void)fwrite_unlocked(&narrow, sizeof narrow, 1, stream);
}

static bool write_events(const fcs_writing *writing, FILE *stream)
{
    lam_reader *events = writing->events;
    for (uint64_t row = writing->added->first_row; lam_reader_next(events, writing->err); row++) {
        if (events->is_finished) {
            (void)fputs("00000000", stream); /* no checksum */
            return true;
        }
        for (uint32_t column = 0; column < events->columns.count; column++) {
            const lam_fcs_channel *channel = &writing->fcs->channels[column];
            const double stored = lam_fcs_stored(writing->fcs, column);
            write_value(writing, channel->decades > 0 ? lam_fcs_linearize(channel, stored) : stored,
                        stream);
        }
        for (size_t i = 0; i < writing->added->count; i++)
            write_value(writing, added_value(writing->added->channels[i], row), stream);
    }
    return false;
}

bool lam_fcs_write(lam_reader *events, const lam_fcs_addition *added, const char *path,
                   lam_error *err)
{
    fcs_writing writing = {.events = events, .fcs = events->state, .added = added, .err = err};
    for (uint32_t column = 0; column < events->columns.count; column++) {
        const lam_fcs_channel *channel = &writing.fcs->channels[column];
        writing.is_wide |= channel->type == 'D' || (channel->type == 'I' && channel->size > 3 &&
                                                    (double)channel->mask > LAM_MIN_ROUNDED_WHOLE);
    }
    lam_output output = {0};
    bool ok = make_text(&writing) && lam_output_open(&output, path, err);
    if (ok) {
        write_text(&writing, output.stream);
        ok = write_events(&writing, output.stream) && lam_output_commit(&output, err);
    }
    lam_output_discard(&output);
    lg_text_release(&writing.text);
    lam_dictionary_free(&writing.keys);
    return ok;
}
