#include "data/formats/options.h"

#include <string.h>

#include "base/file.h"
#include "data/formats/list.h"
#include "data/io/encoding.h"
#include "data/io/json.h"

enum { MAX_TILE = 1024 };

#define NAME(name) #name,
static const char *const format_names[] = {"auto", LAM_FORMATS(NAME) NULL};
static const char *const delimiter_names[] = {"auto", "comma",  "semicolon", "tab",
                                              "bar",  "blanks", NULL};
static const char *const decimal_names[] = {"auto", "point", "comma", NULL};
static const char *const header_names[] = {"auto", "true", "false", NULL};

/* The character itself serves as well as its name. */
static int read_mark(lam_node *section, const char *key, const char *const *names,
                     const char *marks)
{
    lam_node *node = lam_key_find(section, key);
    const char *text = lam_node_kind_of(node) == LAM_SCALAR ? lam_node_text(node) : "";
    for (int i = 0; text[0] != '\0' && text[1] == '\0' && marks[i]; i++)
        if (text[0] == marks[i])
            return i + 1;
    return lam_key_choice(section, key, names, 0);
}

static lam_header read_header(lam_node *section)
{
    static const char *const spellings[] = {"auto", "true", "false", "yes", "no", NULL};
    int choice = lam_key_choice(section, "header", spellings, 0);
    return choice > LAM_HEADER_ABSENT ? choice - LAM_HEADER_ABSENT : choice;
}

static void read_sparse_keys(lam_node *section, lam_read_options *options)
{
    options->feature_names = lam_node_path(lam_key_find(section, "feature_names"));
    options->row_names = lam_node_path(lam_key_find(section, "row_names"));
    if (lam_key_find(section, "transpose"))
        options->transpose =
            lam_key_bool(section, "transpose", false) ? LAM_TRANSPOSE_YES : LAM_TRANSPOSE_NO;
    lam_node *first_index = lam_key_find(section, "first_index");
    options->has_first_index = first_index != NULL;
    options->first_index = (uint32_t)lam_node_int(first_index, 0, 1);
}

/* Takes `json`, which may be NULL. */
static json_t *add_sparse_keys(json_t *json, const lam_read_options *options)
{
    json_t *keys = json_pack(
        "{s:o*, s:o*, s:o*, s:o*}", "feature_names",
        options->feature_names ? lam_json_text(options->feature_names) : NULL, "row_names",
        options->row_names ? lam_json_text(options->row_names) : NULL, "transpose",
        options->transpose ? json_boolean(options->transpose == LAM_TRANSPOSE_YES) : NULL,
        "first_index", options->has_first_index ? json_integer(options->first_index) : NULL);
    if (json_object_update_new(json, keys) == 0)
        return json;
    json_decref(json);
    return NULL;
}

static bool sparse_keys_from_json(json_t *json, lam_read_options *options)
{
    int transpose = -1, first_index = -1;
    if (json_unpack(json, "{s?s, s?s, s?b, s?i}", "feature_names", &options->feature_names,
                    "row_names", &options->row_names, "transpose", &transpose, "first_index",
                    &first_index) != 0)
        return false;
    if (transpose >= 0)
        options->transpose = transpose ? LAM_TRANSPOSE_YES : LAM_TRANSPOSE_NO;
    options->has_first_index = first_index >= 0;
    options->first_index = first_index > 0;
    return true;
}

/* True, false, or the path of a matrix. */
static void read_compensate(lam_node *section, lam_read_options *options)
{
    lam_node *node = lam_key_find(section, "compensate");
    if (lam_node_kind_of(node) != LAM_SCALAR || !strpbrk(lam_node_text(node), "./")) {
        options->compensate = lam_key_bool(section, "compensate", false);
        return;
    }
    lam_error problem;
    options->compensate = true;
    options->spillover_path = lam_path_name(lam_node_path(node));
    if (!lam_node_file(node, &options->spillover, &problem) && problem.code == LAM_E_MEMORY)
        lam_node_lack_memory(node);
    else if (!options->spillover || !lam_is_utf8(options->spillover, strlen(options->spillover)) ||
             !lam_is_utf8(options->spillover_path, strlen(options->spillover_path)))
        lam_node_reject(node,
                        "cannot read '%s' as UTF-8 text; give a CSV file of the spillover matrix, "
                        "or true for each file's own",
                        lam_node_path(node));
}

lam_read_options lam_read_options_read(lam_node *section)
{
    lam_read_options options = {0};
    int format = lam_key_choice(section, "format", format_names, 0);
    options.format = format > 0 ? format_names[format] : NULL;

    lam_node *encoding = lam_key_find(section, "encoding");
    options.encoding = lam_node_text(encoding);
    if (options.encoding && (!*options.encoding || !lam_is_encoding(options.encoding)))
        lam_node_reject(encoding,
                        "the encoding '%s' is unknown; `iconv -l` lists the known ones, "
                        "such as windows-1252 and UTF-16",
                        options.encoding);

    options.delimiter = read_mark(section, "delimiter", delimiter_names, ",;\t| ");
    options.decimal = read_mark(section, "decimal", decimal_names, ".,");
    options.header = read_header(section);
    options.skip = (uint32_t)lam_key_int(section, "skip", 0, 0, INT32_MAX);

    lam_node *missing = lam_key_find(section, "missing");
    if (lam_node_count(missing) > LAM_MAX_MISSING_MARKS)
        lam_node_reject(missing, "data.missing has more than %d marks; list fewer",
                        LAM_MAX_MISSING_MARKS);
    for (size_t i = 0; i < lam_node_count(missing); i++)
        options.missing[i % LAM_MAX_MISSING_MARKS] = lam_node_text(lam_node_at(missing, i));

    options.date_format = lam_node_text(lam_key_find(section, "date_format"));
    options.linearize = lam_key_bool(section, "linearize", false);
    read_compensate(section, &options);
    options.tile = (uint32_t)lam_key_int(section, "tile", 0, 1, MAX_TILE);
    read_sparse_keys(section, &options);
    return options;
}

json_t *lam_read_options_to_json(const lam_read_options *options)
{
    json_t *missing = json_array();
    for (size_t i = 0; i < LAM_MAX_MISSING_MARKS && options->missing[i]; i++)
        lam_json_append(&missing, json_string(options->missing[i]));
    json_t *json =
        json_pack("{s:s*, s:s*, s:s, s:s, s:s, s:i, s:o, s:b, s:b, s:s*, s:s*, s:o*, s:s*}",
                  "format", options->format, "encoding", options->encoding, "delimiter",
                  delimiter_names[options->delimiter], "decimal", decimal_names[options->decimal],
                  "header", header_names[options->header], "skip", (int)options->skip, "missing",
                  missing, "linearize", options->linearize, "compensate", options->compensate,
                  "spillover", options->spillover, "spillover_path", options->spillover_path,
                  "tile", options->tile > 0 ? json_integer(options->tile) : NULL, "date_format",
                  options->date_format);
    return add_sparse_keys(json, options);
}

bool lam_read_options_from_json(json_t *json, lam_read_options *options)
{
    *options = (lam_read_options){0};
    json_t *missing = NULL;
    json_int_t skip = 0;
    json_int_t tile = 0;
    int linearize = 0;
    int compensate = 0;
    int delimiter = lam_json_choice(json_object_get(json, "delimiter"), delimiter_names);
    int decimal = lam_json_choice(json_object_get(json, "decimal"), decimal_names);
    int header = lam_json_choice(json_object_get(json, "header"), header_names);
    if (json_unpack(json, "{s?s, s?s, s:I, s:o, s:b, s:b, s?s, s?s, s?I}", "format",
                    &options->format, "encoding", &options->encoding, "skip", &skip, "missing",
                    &missing, "linearize", &linearize, "compensate", &compensate, "spillover",
                    &options->spillover, "spillover_path", &options->spillover_path, "tile",
                    &tile) != 0 ||
        !options->spillover != !options->spillover_path || delimiter < 0 || decimal < 0 ||
        header < 0 || skip < 0 || skip > INT32_MAX || tile < 0 || tile > MAX_TILE ||
        json_array_size(missing) > LAM_MAX_MISSING_MARKS)
        return false;
    options->delimiter = delimiter;
    options->decimal = decimal;
    options->header = header;
    options->skip = (uint32_t)skip;
    options->linearize = linearize;
    options->compensate = compensate;
    options->tile = (uint32_t)tile;
    options->date_format = json_string_value(json_object_get(json, "date_format"));
    for (size_t i = 0; i < json_array_size(missing); i++)
        options->missing[i] = json_string_value(json_array_get(missing, i));
    return sparse_keys_from_json(json, options);
}
