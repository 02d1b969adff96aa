/* The inside of an open FCS file, which is the `state` of its reader. A column is a channel, which
 * the standard calls a parameter. */
#ifndef LAM_DATA_FORMATS_FCS_FCS_H
#define LAM_DATA_FORMATS_FCS_FCS_H

#include <math.h>
#include <string.h>

#include "data/formats/fcs/keywords.h"
#include "data/formats/fcs/spillover.h"
#include "data/formats/reader.h"

enum { LAM_FCS_HEADER_SIZE = 58, LAM_FCS_MAX_HEADER_OFFSET = 99999999 };

/* A stored x is linear as `factor` x, or with `decades` as `factor` 10^(decades x). */
typedef struct lam_fcs_channel {
    char type;          /* I, F or D */
    size_t start, size; /* in an event's bytes */
    uint64_t mask;      /* of an integer's bits that hold its value */
    double factor, decades;
} lam_fcs_channel;

typedef struct lam_fcs {
    lam_keywords keywords;
    lam_fcs_channel *channels;
    bool is_big_endian, has_logarithmic_floats;
    bool holds_floats; /* in every channel, as most files do */
    uint8_t *event;
    size_t event_size;
    lam_compensation compensation;
} lam_fcs;

/* Loops over bytes would take most of the time of reading. */
static inline uint64_t lam_fcs_bits(const uint8_t *bytes, size_t size, bool is_big_endian)
{
    uint32_t word = 0;
    if (size == 2)
        return bytes[!is_big_endian] << 8 | bytes[is_big_endian];
    if (size != sizeof word)
        return lam_unsigned_read(bytes, size, is_big_endian);
    memcpy(&word, bytes, sizeof word);
    return is_big_endian ? __builtin_bswap32(word) : word;
}

/* The channel's value in the current event, before it is linearized. */
static inline double lam_fcs_stored(const lam_fcs *fcs, uint32_t column)
{
    const lam_fcs_channel *channel = &fcs->channels[column];
    const union {
        uint64_t bits;
        float single;
        double wide;
    } value = {lam_fcs_bits(fcs->event + channel->start, channel->size, fcs->is_big_endian)};
    return channel->type == 'I'   ? (double)(value.bits & channel->mask)
           : channel->type == 'F' ? value.single
                                  : value.wide;
}

static inline double lam_fcs_linearize(const lam_fcs_channel *channel, double stored)
{
    return channel->factor * (channel->decades > 0 ? exp10(channel->decades * stored) : stored);
}

/* Sets the error for a keyword whose value is not `allowed`, and is false. */
bool lam_fcs_fail_keyword(const lam_reader *reader, const char *key, const char *allowed,
                          lam_error *err);

/* segments.c */
bool lam_fcs_read_text(lam_reader *reader, lam_error *err);
/* Sets the number of rows, and moves to the first. */
bool lam_fcs_find_events(lam_reader *reader, lam_error *err);

/* markers.c */
bool lam_fcs_name_columns(lam_reader *reader, lam_error *err);
/* Appends the keys of `data:` that suit the file, each after a comma. */
void lam_fcs_suggest(lam_reader *reader, lg_text *yaml);

#endif
