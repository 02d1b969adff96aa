#include "data/table/selection.h"

#include <string.h>

#include "base/number.h"
#include "data/table/notes.h"
#include "support/suggest.h"

void lam_column_suggest(lg_text *remedy, lam_columns *columns, const char *name)
{
    lg_suggestion suggestion = {.wanted = name};
    for (size_t column = 0; column < columns->names.words.count; column++)
        lg_suggest(&suggestion, lam_strings_at(&columns->names.words, column));
    if (suggestion.best) {
        lg_text_add(remedy, "did you mean '%.60s'?", suggestion.best);
    } else if (lam_columns_is_named(columns)) {
        lam_name_list list = {0};
        for (uint32_t column = 0; column < columns->count && column <= LAM_MAX_NAMES_SHOWN;
             column++)
            lam_name_list_add(&list, lam_columns_name(columns, column), "");
        lg_text_add(remedy, "its columns are %s", list.text);
    } else {
        lg_text_add(remedy, "its columns have no names, so give a number from 1 to %u",
                    columns->count);
    }
}

bool lam_column_of_name(lam_columns *columns, const char *name, lam_place place, const char *path,
                        uint32_t *column, lam_error *err)
{
    *column = lam_columns_find(columns, name);
    if (*column != LAM_NOT_FOUND)
        return true;
    char text[LAM_MESSAGE_SIZE / 2];
    lg_text remedy = lg_text_over(text, sizeof text);
    lam_column_suggest(&remedy, columns, name);
    return lam_fail_at(err, LAM_E_INPUT, place, "%s has no column '%.200s'; %s",
                       path ? path : "the data", name, text);
}

bool lam_column_of_node(lam_columns *columns, lam_node *node, const char *path, uint32_t *column,
                        lam_error *err)
{
    const char *text = lam_node_text(node);
    if (!lam_node_is_number(node))
        return lam_column_of_name(columns, text, lam_node_place(node), path, column, err);
    double number = lam_number_parse(text, NULL);
    number += number < 0 ? columns->count + 1 : 0;
    if (number >= 1 && number <= columns->count && number == (uint32_t)number) {
        *column = (uint32_t)number - 1;
        return true;
    }
    return lam_fail_at(err, LAM_E_INPUT, lam_node_place(node),
                       "%s has no column number %s; give a number from 1 to %u, or put a name in "
                       "quotes",
                       path, text, columns->count);
}

bool lam_is_auto(lam_node *node, const lam_columns *columns)
{
    return node && strcmp(lam_node_text(node), "auto") == 0 &&
           lam_columns_find(columns, "auto") == LAM_NOT_FOUND;
}
