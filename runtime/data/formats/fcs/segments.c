/* Where an FCS file has its keywords and its events, which writers often state a little wrongly. */
#include "data/formats/fcs/fcs.h"

#include <inttypes.h>
#include <string.h>

enum { FIRST_OFFSET = 10, OFFSET_DIGITS = 8 };
enum { TEXT_FIRST, TEXT_LAST, DATA_FIRST, DATA_LAST };

static uint64_t header_offset(const lam_input *input, size_t which)
{
    char digits[OFFSET_DIGITS + 1] = {0};
    memcpy(digits, input->head + FIRST_OFFSET + which * OFFSET_DIGITS, OFFSET_DIGITS);
    return strtoull(digits, NULL, 10);
}

bool lam_fcs_read_text(lam_reader *reader, lam_error *err)
{
    lam_keywords *keywords = &((lam_fcs *)reader->state)->keywords;
    lam_input *input = reader->input;
    if (input->head_size < LAM_FCS_HEADER_SIZE)
        return lam_input_fail_truncated(input, err);
    uint64_t first = header_offset(input, TEXT_FIRST);
    if (!lam_keywords_read(keywords, input, first, header_offset(input, TEXT_LAST), err))
        return false;
    uint64_t more_first = lam_keyword_count(keywords, "$BEGINSTEXT");
    uint64_t more_last = lam_keyword_count(keywords, "$ENDSTEXT");
    return more_first == 0 || more_first == first || more_last <= more_first ||
           lam_keywords_read(keywords, input, more_first, more_last, err);
}

/* Offsets past eight digits are zero in the header, or with some writers all nines. */
static void place_data(const lam_reader *reader, uint64_t *first, uint64_t *last)
{
    const lam_fcs *fcs = reader->state;
    uint64_t first_in_text = lam_keyword_count(&fcs->keywords, "$BEGINDATA");
    uint64_t last_in_text = lam_keyword_count(&fcs->keywords, "$ENDDATA");
    *first = header_offset(reader->input, DATA_FIRST);
    *last = header_offset(reader->input, DATA_LAST);
    if (first_in_text == 0)
        return;
    if (*first == 0 || *last == 0 ||
        (*last == LAM_FCS_MAX_HEADER_OFFSET && last_in_text > LAM_FCS_MAX_HEADER_OFFSET)) {
        *first = first_in_text;
        *last = last_in_text;
    } else if (first_in_text != *first) {
        lam_notify(reader->desc.listener, LAM_WARNING,
                   "%s: the events are read from byte %" PRIu64 ", as the header says, but "
                   "$BEGINDATA is %" PRIu64 "; if the values make no sense, export the file again",
                   reader->path, *first, first_in_text);
    }
}

static bool read_byte(lam_input *input, uint64_t position, char *byte, lam_error *err)
{
    input->position = position;
    return lam_input_read(input, byte, 1, err);
}

/* Where DATA starts inside TEXT, one of the two is misplaced. TEXT ends in its delimiter, or in
 * blanks after it, and that tells which. */
static bool leave_text(lam_reader *reader, uint64_t events, uint64_t *first, lam_error *err)
{
    const lam_fcs *fcs = reader->state;
    lam_input *input = reader->input;
    const uint64_t text_last = header_offset(input, TEXT_LAST);
    if (events == 0 || *first < header_offset(input, TEXT_FIRST) || *first > text_last)
        return true;
    char before_data = 0, last_of_text = 0;
    if (!read_byte(input, *first - 1, &before_data, err) ||
        !read_byte(input, text_last, &last_of_text, err))
        return false;
    const uint64_t overlap = text_last + 1 - *first;
    const bool may_start_here = before_data == fcs->keywords.delimiter || before_data == ' ';
    const bool may_end_there = last_of_text == fcs->keywords.delimiter || last_of_text == ' ';
    const bool has_room = events <= (input->max_bytes - text_last - 1) / fcs->event_size;
    if (overlap == 1 && (may_start_here || last_of_text != fcs->keywords.delimiter))
        return true;
    if (may_end_there && (has_room || !may_start_here))
        *first = text_last + 1;
    lam_notify(reader->desc.listener, LAM_WARNING,
               "%s: DATA starts inside TEXT, so the events are read from byte %" PRIu64 ", where "
               "the keywords end; if the values make no sense, export the file again",
               reader->path, *first);
    return true;
}

/* Many writers put the last byte one too far, some one too near, and some never set it. */
bool lam_fcs_find_events(lam_reader *reader, lam_error *err)
{
    const lam_fcs *fcs = reader->state;
    uint64_t first = 0, last = 0;
    place_data(reader, &first, &last);
    const bool is_placed = first >= LAM_FCS_HEADER_SIZE && first < INT64_MAX && last < INT64_MAX;
    const uint64_t size = is_placed && last >= first ? last - first + 1 : 0;
    uint64_t events = size / fcs->event_size;
    if (*lam_keyword(&fcs->keywords, "$TOT"))
        events = lam_keyword_count(&fcs->keywords, "$TOT");
    const bool is_short = events > (size + is_placed) / fcs->event_size;
    if (is_short && (!is_placed || size > 1))
        return lam_fcs_fail_keyword(reader, "$TOT", "no more events than the DATA segment holds",
                                    err);
    if (is_placed && !leave_text(reader, events, &first, err))
        return false;
    reader->columns.rows = events;
    reader->input->position = is_placed ? first : 0;
    if (!lam_input_expect(reader->input, events, fcs->event_size, err))
        return false;
    if (is_short || size > (events + 1) * fcs->event_size)
        lam_notify(reader->desc.listener, LAM_WARNING,
                   "%s: %" PRIu64 " events are read, as $TOT says, but the DATA segment has room "
                   "for %" PRIu64 "; if %s, export the file again",
                   reader->path, events, size / fcs->event_size,
                   is_short ? "the values make no sense" : "some are lacking");
    return true;
}
