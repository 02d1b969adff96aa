/* The Flow Cytometry Standard, versions 2.0 to 3.2, in list mode: a row for each event. */
#include "data/formats/fcs/fcs.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

static bool recognize(const lam_input *input)
{
    const char *head = input->head;
    return lam_input_starts_with(input, "FCS") && head[3] >= '1' && head[3] <= '9' &&
           head[4] == '.';
}

bool lam_fcs_fail_keyword(const lam_reader *reader, const char *key, const char *allowed,
                          lam_error *err)
{
    const lam_fcs *fcs = reader->state;
    return lam_fail_in(err, LAM_E_INPUT, reader->path,
                       "%s is '%.40s', but must be %s; export the file again as FCS 3.1 list mode",
                       key, lam_keyword(&fcs->keywords, key), allowed);
}

static bool read_storage(lam_reader *reader, lam_error *err)
{
    lam_fcs *fcs = reader->state;
    const char *mode = lam_keyword(&fcs->keywords, "$MODE");
    const char *order = lam_keyword(&fcs->keywords, "$BYTEORD");
    if (*mode && strcasecmp(mode, "L") != 0)
        return lam_fcs_fail_keyword(reader, "$MODE", "L", err);

    size_t length = strlen(order);
    const char *rising = "1,2,3,4,5,6,7,8";
    const char *falling = "8,7,6,5,4,3,2,1";
    fcs->is_big_endian = strncmp(order, rising, length) != 0;
    if (length == 0 || length > strlen(falling) ||
        (fcs->is_big_endian && strcmp(order, falling + strlen(falling) - length) != 0))
        return lam_fcs_fail_keyword(reader, "$BYTEORD", "1,2,3,4 or 4,3,2,1", err);
    return true;
}

static double number_of(const lam_fcs *fcs, uint32_t column, const char *ending, char **end)
{
    return lam_number_parse(lam_keyword_of_column(&fcs->keywords, column, ending), end);
}

/* Floats are linear, even where a writer kept the $PnE of the integers that they came from. */
static bool is_logarithmic(const lam_fcs *fcs, uint32_t column)
{
    return fcs->channels[column].type == 'I' && number_of(fcs, column, "E", NULL) > 0;
}

static void read_amplification(lam_fcs *fcs, uint32_t column)
{
    lam_fcs_channel *channel = &fcs->channels[column];
    char *end = NULL;
    double range = number_of(fcs, column, "R", NULL);
    double gain = number_of(fcs, column, "G", NULL);
    double decades = number_of(fcs, column, "E", &end);
    double at_zero = *end == ',' ? lam_number_parse(end + 1, NULL) : 0;
    if (decades > 0 && channel->type != 'I') {
        fcs->has_logarithmic_floats = true;
    } else if (decades > 0 && range > 0) {
        channel->decades = decades / range;
        channel->factor = at_zero > 0 ? at_zero : 1;
    } else if (gain > 0) {
        channel->factor = 1 / gain;
    }
}

/* Version 3.2 lets a channel have a type of its own. */
static bool read_type(lam_reader *reader, uint32_t column, lam_error *err)
{
    lam_fcs *fcs = reader->state;
    lam_fcs_channel *channel = &fcs->channels[column];
    char own_key[sizeof "$P4294967295DATATYPE"];
    (void)snprintf(own_key, sizeof own_key, "$P%uDATATYPE", column + 1);
    const char *key = *lam_keyword(&fcs->keywords, own_key) ? own_key : "$DATATYPE";
    const char *type = lam_keyword(&fcs->keywords, key);
    if (strlen(type) != 1 || !strchr("IFDifd", *type))
        return lam_fcs_fail_keyword(reader, key, "I, F or D", err);
    channel->type = (char)(*type >= 'a' ? *type - 'a' + 'A' : *type);

    const double bits = channel->type == 'I'   ? number_of(fcs, column, "B", NULL)
                        : channel->type == 'F' ? 32
                                               : 64;
    if (!(bits >= 8 && bits <= 64 && fmod(bits, 8) == 0))
        return lam_fail_in(err, LAM_E_INPUT, reader->path,
                           "$P%uB must be 8 to 64 bits in whole bytes; export the file again as "
                           "FCS 3.1 list mode",
                           column + 1);
    channel->start = fcs->event_size;
    channel->size = (size_t)bits / 8;
    fcs->event_size += channel->size;
    return true;
}

static bool read_channel(lam_reader *reader, uint32_t column, lam_error *err)
{
    lam_fcs *fcs = reader->state;
    lam_fcs_channel *channel = &fcs->channels[column];
    if (!read_type(reader, column, err))
        return false;
    double range = number_of(fcs, column, "R", NULL);
    channel->mask = range > 1 ? 1 : UINT64_MAX;
    while (channel->mask < UINT64_MAX && (double)channel->mask + 1 < range)
        channel->mask = channel->mask << 1 | 1;

    channel->factor = 1;
    if (strcasecmp(lam_keyword_of_column(&fcs->keywords, column, "N"), "Time") == 0)
        reader->columns.roles[column] = LAM_COLUMN_SPARE;
    else if (reader->desc.options->linearize)
        read_amplification(fcs, column);
    fcs->holds_floats = channel->type == 'F' && (column == 0 || fcs->holds_floats);
    return true;
}

static bool read_channels(lam_reader *reader, lam_error *err)
{
    lam_fcs *fcs = reader->state;
    uint64_t count = lam_keyword_count(&fcs->keywords, "$PAR");
    if (count == 0 || count > fcs->keywords.values.count)
        return lam_fcs_fail_keyword(reader, "$PAR",
                                    "the number of parameters that the file describes", err);
    if (!lam_reader_start_numbers(reader, count, err))
        return false;
    fcs->channels = lam_alloc(count, sizeof *fcs->channels, err);
    if (!fcs->channels)
        return false;
    for (uint32_t column = 0; column < count; column++)
        if (!read_channel(reader, column, err))
            return false;
    fcs->event = lam_alloc(fcs->event_size, 1, err);
    return fcs->event && lam_fcs_name_columns(reader, err);
}

static bool read_spillover(const lam_reader *reader, lam_spillover *spillover, lam_error *err)
{
    static const char *const keys[] = {"$SPILLOVER", "SPILL", "$SPILL", "SPILLOVER"};
    const lam_fcs *fcs = reader->state;
    const lam_read_options *options = reader->desc.options;
    if (options->spillover)
        return lam_spillover_from_table(spillover, options->spillover, options->spillover_path,
                                        err);
    const char *value = "";
    for (size_t i = 0; !*value && i < LAM_COUNT(keys); i++)
        value = lam_keyword(&fcs->keywords, keys[i]);
    char *text = lam_text_to_utf8(value, options->encoding, err);
    const bool ok = text && lam_spillover_from_keyword(spillover, text, reader->path, err);
    free(text);
    return ok;
}

static bool prepare_compensation(lam_reader *reader, lam_error *err)
{
    lam_fcs *fcs = reader->state;
    lam_spillover spillover = {0};
    const bool ok = read_spillover(reader, &spillover, err) &&
                    lam_compensation_create(&fcs->compensation, &spillover, reader, err);
    lam_spillover_free(&spillover);
    for (uint32_t i = 0; ok && !reader->desc.options->linearize && i < fcs->compensation.count; i++)
        if (is_logarithmic(fcs, fcs->compensation.columns[i]))
            return lam_fail_in(err, LAM_E_INPUT, reader->path,
                               "'%s' is stored on a log scale, on which it cannot be compensated; "
                               "set data.linearize to true",
                               lam_columns_name(&reader->columns, fcs->compensation.columns[i]));
    return ok;
}

static bool open_fcs(lam_reader *reader, lam_error *err)
{
    const lam_fcs *fcs = reader->state;
    if (!recognize(reader->input))
        return lam_fail_in(err, LAM_E_INPUT, reader->path,
                           "this is no FCS file; check data.format");
    if (!lam_fcs_read_text(reader, err) || !read_storage(reader, err) ||
        !read_channels(reader, err) || !lam_fcs_find_events(reader, err) ||
        (reader->desc.options->compensate && !prepare_compensation(reader, err)))
        return false;
    if (fcs->has_logarithmic_floats)
        lam_notify(reader->desc.listener, LAM_NOTE,
                   "%s: $PnE claims a log scale, which floats cannot have; those columns are read "
                   "as stored",
                   reader->path);
    if (lam_keyword_count(&fcs->keywords, "$NEXTDATA") != 0)
        lam_notify(
            reader->desc.listener, LAM_WARNING,
            "%s: only the first of the file's data sets is read; export each to a file of its "
            "own to use the others",
            reader->path);
    return true;
}

static void decode_channels(const lam_fcs *fcs, uint32_t count, float *values)
{
    for (uint32_t column = 0; column < count; column++) {
        const double stored = lam_fcs_stored(fcs, column);
        /* Doubles are rounded first, as they were for the models of release 0.1.0. */
        values[column] = (float)lam_fcs_linearize(
            &fcs->channels[column], fcs->channels[column].type == 'D' ? (float)stored : stored);
    }
}

static void decode_floats(const lam_fcs *fcs, uint32_t count, float *values)
{
    for (size_t column = 0; column < count; column++) {
        const uint32_t bits = (uint32_t)lam_fcs_bits(fcs->event + column * sizeof bits, sizeof bits,
                                                     fcs->is_big_endian);
        float stored = 0;
        memcpy(&stored, &bits, sizeof stored);
        values[column] = (float)(fcs->channels[column].factor * stored);
    }
}

static bool next_event(lam_reader *reader, lam_error *err)
{
    const lam_fcs *fcs = reader->state;
    uint64_t surplus = 0;
    reader->is_finished = reader->rows_read == reader->columns.rows;
    if (reader->is_finished)
        return lam_input_finish(reader->input, &surplus, err);
    if (!lam_input_read(reader->input, fcs->event, fcs->event_size, err))
        return false;
    (fcs->holds_floats ? decode_floats : decode_channels)(fcs, reader->columns.count,
                                                          reader->numbers);
    lam_compensation_apply(&fcs->compensation, reader->numbers);
    return true;
}

static void close_fcs(lam_reader *reader)
{
    lam_fcs *fcs = reader->state;
    lam_keywords_free(&fcs->keywords);
    lam_compensation_free(&fcs->compensation);
    free(fcs->channels);
    free(fcs->event);
}

const lam_format_type lam_fcs_format = {
    .endings = {".fcs", ".lmd"},
    .state_size = sizeof(lam_fcs),
    .recognize = recognize,
    .open = open_fcs,
    .next = next_event,
    .close = close_fcs,
};
