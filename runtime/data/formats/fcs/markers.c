/* What the channels of an FCS file measure. A detector, $PnN, is the instrument's name for one, and
 * a marker, $PnS, is what the experiment stained there. */
#include "data/formats/fcs/fcs.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"

enum { FLOW_COFACTOR = 150, MASS_COFACTOR = 5, MIN_MARKERS = 2 };

static bool matches(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool is_scatter(const char *detector)
{
    return matches(detector, "?([BRVY]|UV|YG)[FS]SC*") || matches(detector, "[FS]S?([-_. ]*)");
}

/* Not of scatter, clocks, or the pulse's shape in a mass cytometer. FCS 3.2 says so in $PnTYPE. */
static bool can_hold_marker(const lam_fcs *fcs, uint32_t column)
{
    const char *detector = lam_keyword_of_column(&fcs->keywords, column, "N");
    const char *type = lam_keyword_of_column(&fcs->keywords, column, "TYPE");
    if (*type)
        return matches(type, "*Fluorescence") || matches(type, "Mass");
    return !is_scatter(detector) &&
           !matches(detector,
                    "@(Time*|HDR[-_.]*|Event*|Cell?length|Center|Offset|Width|Residual|Amplitude)");
}

static bool is_word(const char *text)
{
    const char *letter = text;
    while (*letter && !isalpha((unsigned char)*letter) && (unsigned char)*letter < 0x80)
        letter++;
    return *letter && !lam_cell_is_missing(text, &(lam_notation){0});
}

typedef struct naming {
    lam_columns detectors;
    lam_strings stains;      /* $PnS of each channel */
    lam_dictionary repeated; /* stains of several channels, such as an area and a height */
} naming;

static bool read_names(const lam_reader *reader, naming *names, lam_error *err)
{
    const lam_keywords *keywords = &((const lam_fcs *)reader->state)->keywords;
    const char *encoding = reader->desc.options->encoding;
    lam_dictionary seen = {0};
    bool ok = true;
    for (uint32_t column = 0, index = 0; ok && column < reader->columns.count; column++) {
        char *name = lam_text_to_utf8(lam_keyword_of_column(keywords, column, "N"), encoding, err);
        char *stain = lam_text_to_utf8(lam_keyword_of_column(keywords, column, "S"), encoding, err);
        ok = name && stain && lam_columns_add_name(&names->detectors, *name ? name : stain, err) &&
             lam_strings_add(&names->stains, stain, err) &&
             lam_dictionary_add(
                 lam_dictionary_find(&seen, stain) == LAM_NOT_FOUND ? &seen : &names->repeated,
                 stain, &index, err);
        free(name);
        free(stain);
    }
    lam_dictionary_free(&seen);
    return ok;
}

static bool name_column(lam_reader *reader, naming *names, uint32_t column, lam_error *err)
{
    const char *detector = lam_columns_name(&names->detectors, column);
    const char *stain = lam_strings_at(&names->stains, column);
    const uint32_t namesake = lam_columns_find(&names->detectors, stain);
    const bool is_marker =
        is_word(stain) && namesake != column && can_hold_marker(reader->state, column);
    const bool is_ambiguous =
        namesake != LAM_NOT_FOUND || lam_dictionary_find(&names->repeated, stain) != LAM_NOT_FOUND;
    char *name = is_marker && is_ambiguous ? lam_format(err, "%s (%s)", stain, detector)
                                           : lam_format(err, "%s", is_marker ? stain : detector);
    const bool ok = name && lam_columns_add_name(&reader->columns, name, err) &&
                    lam_columns_add_alias(&reader->columns, column, detector, err) &&
                    (!*stain || lam_columns_add_alias(&reader->columns, column, stain, err));
    free(name);
    return ok;
}

bool lam_fcs_name_columns(lam_reader *reader, lam_error *err)
{
    naming names = {.detectors.count = reader->columns.count};
    bool ok = read_names(reader, &names, err);
    for (uint32_t column = 0; ok && column < reader->columns.count; column++)
        ok = name_column(reader, &names, column, err);
    reader->columns.detectors = names.detectors.names;
    names.detectors.names = (lam_dictionary){0};
    lam_columns_free(&names.detectors);
    lam_strings_free(&names.stains);
    lam_dictionary_free(&names.repeated);
    return ok;
}

/* Settings for a file that comes without a config. */

static bool is_mass_cytometer(const lam_reader *reader)
{
    const lam_fcs *fcs = reader->state;
    bool has_metals = false;
    for (uint32_t column = 0; column < reader->columns.count; column++)
        has_metals |=
            matches(lam_keyword_of_column(&fcs->keywords, column, "N"), "*[0-9][0-9]?(\\))D[di]");
    return has_metals || matches(lam_keyword(&fcs->keywords, "$CYT"), "*@(cytof|helios)*");
}

/* The height and the width of a pulse say little that its area does not, if that is a feature. */
static bool repeats_an_area(lam_columns *columns, const char *detector)
{
    char area[256];
    const size_t length = strlen(detector);
    if (length >= sizeof area || !matches(detector, "*[-_. ][HW]"))
        return false;
    memcpy(area, detector, length + 1);
    area[length - 1] = 'A';
    const uint32_t column = lam_dictionary_find(&columns->detectors, area);
    return column != LAM_NOT_FOUND &&
           (is_scatter(area) || strcmp(lam_columns_name(columns, column), area) != 0);
}

/* A mass cytometer calls an unused channel by its isotope alone, and some serve only to gate. */
static bool is_phenotype(lam_columns *columns, uint32_t column)
{
    static const char *const others[] = {
        "+([0-9])[A-Z]?([a-z])", "?(*[-_ ])@(DNA?([-_ ])?([0-9])|bead?(s)|BCKG|barcode*)",
        "*@(live?dead|viability|cisplatin)*", "l[/-]d", "@(empty|blank|unused|none)"};
    const char *detector = lam_strings_at(&columns->detectors.words, column);
    const char *name = lam_columns_name(columns, column);
    for (size_t i = 0; i < LAM_COUNT(others); i++)
        if (matches(name, others[i]))
            return false;
    return strcmp(name, detector) != 0 && !repeats_an_area(columns, detector);
}

static void list_columns(lam_columns *columns, lg_text *yaml)
{
    const char *before = ", columns: [";
    for (uint32_t column = 0; column < columns->count; column++) {
        const char *detector = lam_strings_at(&columns->detectors.words, column);
        if (repeats_an_area(columns, detector) ||
            !(is_scatter(detector) || is_phenotype(columns, column)))
            continue;
        lg_text_add(yaml, "%s", before);
        lg_text_quote(yaml, lam_columns_name(columns, column));
        before = ", ";
    }
    lg_text_add(yaml, "]");
}

void lam_fcs_suggest(lam_reader *reader, lg_text *yaml)
{
    lam_columns *columns = &reader->columns;
    uint32_t markers = 0;
    for (uint32_t column = 0; column < columns->count; column++)
        markers += is_phenotype(columns, column);
    if (markers >= MIN_MARKERS)
        list_columns(columns, yaml);
    /* Z-scores would blow the noise of an empty channel up to the size of a marker's signal. */
    lg_text_add(yaml,
                ", linearize: true, compensate: true, transform: {asinh: %d}, normalize: none",
                is_mass_cytometer(reader) ? MASS_COFACTOR : FLOW_COFACTOR);
}
