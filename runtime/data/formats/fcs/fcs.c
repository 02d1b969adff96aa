/* The Flow Cytometry Standard, versions 2.0 to 3.1, in list mode: a row for each event. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "data/formats/element.h"
#include "data/formats/fcs/keywords.h"
#include "data/formats/fcs/spillover.h"
#include "data/formats/reader.h"

enum { HEADER_SIZE = 58, FIRST_OFFSET = 10, OFFSET_DIGITS = 8, MAX_OFFSET = 99999999 };
enum { TEXT_FIRST, TEXT_LAST, DATA_FIRST, DATA_LAST };
enum { FLOW_COFACTOR = 150, MASS_COFACTOR = 5 };

/* A stored x is linear as `factor` x, or with `decades` as `factor` 10^(decades x). */
typedef struct fcs_parameter {
    size_t size;   /* in bytes */
    uint64_t mask; /* of an integer's bits that hold its value */
    double factor, decades;
} fcs_parameter;

typedef struct fcs_state {
    lam_keywords keywords;
    fcs_parameter *parameters;
    bool is_big_endian, holds_integers, has_logarithmic_floats;
    lam_element float_type;
    uint8_t *event;
    size_t event_size;
    lam_compensation compensation;
} fcs_state;

static bool recognize(const lam_input *input)
{
    const char *head = input->head;
    return lam_input_starts_with(input, "FCS") && head[3] >= '1' && head[3] <= '9' &&
           head[4] == '.';
}

static uint64_t header_offset(const lam_input *input, size_t which)
{
    char digits[OFFSET_DIGITS + 1] = {0};
    memcpy(digits, input->head + FIRST_OFFSET + which * OFFSET_DIGITS, OFFSET_DIGITS);
    return strtoull(digits, NULL, 10);
}

static uint64_t count_of(const fcs_state *state, const char *key)
{
    return strtoull(lam_keyword(&state->keywords, key), NULL, 10);
}

static bool fail_keyword(const lam_reader *reader, const char *key, const char *allowed,
                         lam_error *err)
{
    const fcs_state *state = reader->state;
    return lam_fail_in(err, LAM_E_INPUT, reader->path,
                       "%s is '%.40s', but must be %s; export the file again as FCS 3.1 list mode",
                       key, lam_keyword(&state->keywords, key), allowed);
}

static bool read_keywords(lam_reader *reader, lam_error *err)
{
    fcs_state *state = reader->state;
    lam_input *input = reader->input;
    if (!recognize(input))
        return lam_fail_in(err, LAM_E_INPUT, reader->path,
                           "this is no FCS file; check data.format");
    if (input->head_size < HEADER_SIZE)
        return lam_input_fail_truncated(input, err);
    uint64_t first = header_offset(input, TEXT_FIRST);
    if (!lam_keywords_read(&state->keywords, input, first, header_offset(input, TEXT_LAST), err))
        return false;
    uint64_t more_first = count_of(state, "$BEGINSTEXT");
    uint64_t more_last = count_of(state, "$ENDSTEXT");
    return more_first == 0 || more_first == first || more_last <= more_first ||
           lam_keywords_read(&state->keywords, input, more_first, more_last, err);
}

static bool read_storage(lam_reader *reader, lam_error *err)
{
    fcs_state *state = reader->state;
    const char *mode = lam_keyword(&state->keywords, "$MODE");
    const char *type = lam_keyword(&state->keywords, "$DATATYPE");
    const char *order = lam_keyword(&state->keywords, "$BYTEORD");
    if (*mode && strcasecmp(mode, "L") != 0)
        return fail_keyword(reader, "$MODE", "L", err);
    if (strlen(type) != 1 || !strchr("IFDifd", *type))
        return fail_keyword(reader, "$DATATYPE", "I, F or D", err);
    state->holds_integers = strcasecmp(type, "I") == 0;
    state->float_type = strcasecmp(type, "D") == 0 ? LAM_ELEMENT_FLOAT64 : LAM_ELEMENT_FLOAT32;

    size_t length = strlen(order);
    const char *rising = "1,2,3,4,5,6,7,8";
    const char *falling = "8,7,6,5,4,3,2,1";
    state->is_big_endian = strncmp(order, rising, length) != 0;
    if (length == 0 || length > strlen(falling) ||
        (state->is_big_endian && strcmp(order, falling + strlen(falling) - length) != 0))
        return fail_keyword(reader, "$BYTEORD", "1,2,3,4 or 4,3,2,1", err);
    return true;
}

static double number_of(const fcs_state *state, uint32_t column, char letter, char **end)
{
    return lam_number_parse(lam_keyword_of_column(&state->keywords, column, letter), end);
}

/* Floats are linear, even where a writer kept the $PnE of the integers that they came from. */
static bool is_logarithmic(const fcs_state *state, uint32_t column)
{
    return state->holds_integers && number_of(state, column, 'E', NULL) > 0;
}

static void read_amplification(fcs_state *state, uint32_t column, fcs_parameter *parameter)
{
    char *end = NULL;
    double range = number_of(state, column, 'R', NULL);
    double gain = number_of(state, column, 'G', NULL);
    double decades = number_of(state, column, 'E', &end);
    double at_zero = *end == ',' ? lam_number_parse(end + 1, NULL) : 0;
    if (decades > 0 && !state->holds_integers) {
        state->has_logarithmic_floats = true;
    } else if (decades > 0 && range > 0) {
        parameter->decades = decades / range;
        parameter->factor = at_zero > 0 ? at_zero : 1;
    } else if (gain > 0) {
        parameter->factor = 1 / gain;
    }
}

static bool read_parameter(lam_reader *reader, uint32_t column, lam_error *err)
{
    fcs_state *state = reader->state;
    double bits = number_of(state, column, 'B', NULL);
    if (state->holds_integers && !(bits >= 8 && bits <= 64 && fmod(bits, 8) == 0))
        return lam_fail_in(err, LAM_E_INPUT, reader->path,
                           "$P%uB must be 8 to 64 bits in whole bytes; export the file again as "
                           "FCS 3.1 list mode",
                           column + 1);
    /* Version 3.2 lets a parameter have a type of its own. */
    char type_key[sizeof "$P4294967295DATATYPE"];
    (void)snprintf(type_key, sizeof type_key, "$P%uDATATYPE", column + 1);
    const char *type = lam_keyword(&state->keywords, type_key);
    if (*type && strcasecmp(type, lam_keyword(&state->keywords, "$DATATYPE")) != 0)
        return fail_keyword(reader, type_key, "the same as $DATATYPE", err);

    fcs_parameter *parameter = &state->parameters[column];
    parameter->size =
        state->holds_integers ? (size_t)bits / 8 : lam_element_size(state->float_type);
    state->event_size += parameter->size;

    double range = number_of(state, column, 'R', NULL);
    parameter->mask = range > 1 ? 1 : UINT64_MAX;
    while (parameter->mask < UINT64_MAX && (double)parameter->mask + 1 < range)
        parameter->mask = parameter->mask << 1 | 1;

    parameter->factor = 1;
    if (strcasecmp(lam_keyword_of_column(&state->keywords, column, 'N'), "Time") == 0)
        reader->columns.roles[column] = LAM_COLUMN_SPARE;
    else if (reader->desc.options->linearize)
        read_amplification(state, column, parameter);
    return true;
}

static bool name_parameter(lam_reader *reader, uint32_t column, lam_error *err)
{
    const fcs_state *state = reader->state;
    const char *encoding = reader->desc.options->encoding;
    char *name =
        lam_text_to_utf8(lam_keyword_of_column(&state->keywords, column, 'N'), encoding, err);
    char *stain =
        lam_text_to_utf8(lam_keyword_of_column(&state->keywords, column, 'S'), encoding, err);
    bool ok = name && stain && lam_columns_add_name(&reader->columns, *name ? name : stain, err) &&
              (!*stain || lam_columns_add_alias(&reader->columns, column, stain, err));
    free(name);
    free(stain);
    return ok;
}

static bool read_parameters(lam_reader *reader, lam_error *err)
{
    fcs_state *state = reader->state;
    uint64_t count = count_of(state, "$PAR");
    if (count == 0 || count > state->keywords.values.count)
        return fail_keyword(reader, "$PAR", "the number of parameters that the file describes",
                            err);
    if (!lam_reader_start_numbers(reader, count, err))
        return false;
    state->parameters = lam_alloc(count, sizeof *state->parameters, err);
    if (!state->parameters)
        return false;
    for (uint32_t column = 0; column < count; column++)
        if (!read_parameter(reader, column, err) || !name_parameter(reader, column, err))
            return false;
    state->event = lam_alloc(state->event_size, 1, err);
    return state->event != NULL;
}

/* Offsets past eight digits are zero in the header, or with some writers all nines. */
static void place_data(const lam_reader *reader, uint64_t *first, uint64_t *last)
{
    uint64_t first_in_text = count_of(reader->state, "$BEGINDATA");
    uint64_t last_in_text = count_of(reader->state, "$ENDDATA");
    *first = header_offset(reader->input, DATA_FIRST);
    *last = header_offset(reader->input, DATA_LAST);
    if (*first == 0 || *last == 0 || (*last == MAX_OFFSET && last_in_text > MAX_OFFSET)) {
        *first = first_in_text;
        *last = last_in_text;
    } else if (first_in_text != 0 && first_in_text != *first) {
        lam_notify(reader->desc.listener, LAM_WARNING,
                   "%s: the events are read from byte %" PRIu64 ", as the header says, but "
                   "$BEGINDATA is %" PRIu64 "; if the values make no sense, export the file again",
                   reader->path, *first, first_in_text);
    }
}

/* Many writers put the last byte one too far, and some one too near. */
static bool find_events(lam_reader *reader, lam_error *err)
{
    const fcs_state *state = reader->state;
    uint64_t first = 0;
    uint64_t last = 0;
    place_data(reader, &first, &last);
    bool is_placed = first >= HEADER_SIZE && last >= first && last < INT64_MAX;
    uint64_t size = is_placed ? last - first + 1 : 0;
    uint64_t events = size / state->event_size;
    if (*lam_keyword(&state->keywords, "$TOT")) {
        events = count_of(state, "$TOT");
        if (events > (size + is_placed) / state->event_size)
            return fail_keyword(reader, "$TOT", "no more events than the DATA segment holds", err);
        if (size > (events + 1) * state->event_size)
            lam_notify(reader->desc.listener, LAM_WARNING,
                       "%s: %" PRIu64
                       " events are read, as $TOT says, but the DATA segment has room "
                       "for %" PRIu64 "; if some are lacking, export the file again",
                       reader->path, events, size / state->event_size);
    }
    reader->columns.rows = events;
    reader->input->position = is_placed ? first : 0;
    return lam_input_expect(reader->input, events, state->event_size, err);
}

static bool read_spillover(lam_reader *reader, lam_error *err)
{
    static const char *const keys[] = {"$SPILLOVER", "SPILL", "$SPILL", "SPILLOVER"};
    fcs_state *state = reader->state;
    const char *value = "";
    for (size_t i = 0; !*value && i < LAM_COUNT(keys); i++)
        value = lam_keyword(&state->keywords, keys[i]);
    if (!*value) {
        lam_notify(reader->desc.listener, LAM_NOTE,
                   "%s: the file has no spillover matrix, so it is not compensated", reader->path);
        return true;
    }
    char *text = lam_text_to_utf8(value, reader->desc.options->encoding, err);
    bool ok = text && lam_compensation_read(&state->compensation, text, &reader->columns,
                                            reader->path, err);
    free(text);
    for (uint32_t i = 0; ok && !reader->desc.options->linearize && i < state->compensation.count;
         i++)
        if (is_logarithmic(state, state->compensation.columns[i]))
            return lam_fail_in(err, LAM_E_INPUT, reader->path,
                               "'%s' is stored on a log scale, on which it cannot be compensated; "
                               "set data.linearize to true",
                               lam_columns_name(&reader->columns, state->compensation.columns[i]));
    return ok;
}

static bool open_fcs(lam_reader *reader, lam_error *err)
{
    const fcs_state *state = reader->state;
    if (!read_keywords(reader, err) || !read_storage(reader, err) ||
        !read_parameters(reader, err) || !find_events(reader, err) ||
        (reader->desc.options->compensate && !read_spillover(reader, err)))
        return false;
    if (state->has_logarithmic_floats)
        lam_notify(reader->desc.listener, LAM_NOTE,
                   "%s: $PnE claims a log scale, which floats cannot have; those columns are read "
                   "as stored",
                   reader->path);
    if (count_of(state, "$NEXTDATA") != 0)
        lam_notify(
            reader->desc.listener, LAM_WARNING,
            "%s: only the first of the file's data sets is read; export each to a file of its "
            "own to use the others",
            reader->path);
    const char *instrument = lam_keyword(&state->keywords, "$CYT");
    bool is_mass_cytometer = strcasestr(instrument, "cytof") || strcasestr(instrument, "helios");
    reader->usual_cofactor = is_mass_cytometer ? MASS_COFACTOR : FLOW_COFACTOR;
    return true;
}

static bool next_event(lam_reader *reader, lam_error *err)
{
    const fcs_state *state = reader->state;
    uint64_t surplus = 0;
    reader->is_finished = reader->rows_read == reader->columns.rows;
    if (reader->is_finished)
        return lam_input_finish(reader->input, &surplus, err);
    if (!lam_input_read(reader->input, state->event, state->event_size, err))
        return false;

    float *values = reader->numbers;
    if (!state->holds_integers)
        lam_elements_to_floats(state->float_type, state->is_big_endian, state->event,
                               reader->columns.count, values);
    const uint8_t *bytes = state->event;
    for (uint32_t column = 0; column < reader->columns.count; column++) {
        const fcs_parameter *parameter = &state->parameters[column];
        double stored =
            state->holds_integers
                ? (double)(lam_unsigned_read(bytes, parameter->size, state->is_big_endian) &
                           parameter->mask)
                : values[column];
        bytes += parameter->size;
        values[column] =
            (float)(parameter->factor *
                    (parameter->decades > 0 ? exp10(parameter->decades * stored) : stored));
    }
    lam_compensation_apply(&state->compensation, values);
    return true;
}

static void close_fcs(lam_reader *reader)
{
    fcs_state *state = reader->state;
    lam_keywords_free(&state->keywords);
    lam_compensation_free(&state->compensation);
    free(state->parameters);
    free(state->event);
}

const lam_format_type lam_fcs_format = {
    .endings = {".fcs", ".lmd"},
    .state_size = sizeof(fcs_state),
    .recognize = recognize,
    .open = open_fcs,
    .next = next_event,
    .close = close_fcs,
};
