/* A node as text, a number or a choice. Reading one rewrites it in its plainest spelling, so that
 * two configs that mean the same are saved the same. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "config/node.h"
#include "support/suggest.h"

enum { MAX_DIGITS = 100 };

typedef struct numeral {
    char digits[MAX_DIGITS + 1]; /* without the underscores of 15_000 */
    double value;
} numeral;

static bool read_numeral(const lam_node *node, numeral *number)
{
    const char *text = node->text;
    size_t length = 0;
    for (const char *at = text; *at; at++) {
        if (*at == '_' && at > text && isdigit((unsigned char)at[-1]))
            continue;
        if (length == MAX_DIGITS || !strchr("0123456789+-.eE", *at))
            return false;
        number->digits[length++] = *at;
    }
    number->digits[length] = '\0';
    char *end = NULL;
    number->value = lam_number_parse(number->digits, &end);
    return length > 0 && !*end && isfinite(number->value);
}

bool lam_node_is_number(const lam_node *node)
{
    numeral number;
    return node && !node->is_quoted && read_numeral(node, &number);
}

static void reject_number(lam_node *node, const char *wanted, const char *example)
{
    if (strchr(node->text, ','))
        lam_node_reject(node,
                        "%s must be %s, not %s; write it without commas, with a point for "
                        "decimals, and put a list in brackets",
                        lam_node_name(node).text, wanted, lam_node_found(node).text);
    else
        lam_node_reject(node, "%s must be %s, not %s; write digits alone, as in %s",
                        lam_node_name(node).text, wanted, lam_node_found(node).text, example);
}

static void reject_range(lam_node *node, bool is_low, const char *bound)
{
    lam_node_reject(node, "%s is too %s at %.40s; make it at %s %s", lam_node_name(node).text,
                    is_low ? "small" : "large", node->text, is_low ? "least" : "most", bound);
}

int64_t lam_node_int(lam_node *node, int64_t least, int64_t most)
{
    numeral number;
    if (!node)
        return least;
    if (!read_numeral(node, &number) || number.value != floor(number.value)) {
        reject_number(node, "a whole number", "20");
        return least;
    }
    /* A double holds 15 digits, and a seed may have more. */
    char *end = NULL;
    errno = 0;
    int64_t value = strtoll(number.digits, &end, 10);
    const bool fits = *end ? fabs(number.value) < 0x1p63 : errno == 0;
    if (*end && fits)
        value = (int64_t)number.value;
    if (!fits || value < least || value > most) {
        const bool is_low = fits ? value < least : number.value < 0;
        char bound[32];
        (void)snprintf(bound, sizeof bound, "%" PRId64, is_low ? least : most);
        reject_range(node, is_low, bound);
        return least;
    }
    lam_node_set_int(node, value);
    return value;
}

double lam_node_number(lam_node *node, double least, double most)
{
    numeral number;
    if (!node)
        return least;
    if (!read_numeral(node, &number)) {
        reject_number(node, "a number", "0.5 or 1e-3");
        return least;
    }
    if (number.value < least || number.value > most) {
        const bool is_low = number.value < least;
        reject_range(node, is_low, lam_number_format(is_low ? least : most, 6).text);
        return least;
    }
    lam_node_set_number(node, number.value);
    return number.value;
}

const char *lam_node_text(lam_node *node)
{
    if (node && node->kind != LAM_SCALAR)
        lam_node_reject(node,
                        "%s must be one value, not %s; put quotes around text that has brackets, "
                        "braces or a colon",
                        lam_node_name(node).text, lam_node_found(node).text);
    return node ? node->text : NULL;
}

int lam_node_choice(lam_node *node, const char *const *choices)
{
    if (!node)
        return 0;
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(node->text, choices[i]) == 0) {
            lam_node_set_text(node, choices[i], false);
            return i;
        }
    }
    char remedy[1024];
    lg_text out = lg_text_over(remedy, sizeof remedy);
    const char *nearest = node->text[0] ? lg_nearest(node->text, choices) : NULL;
    if (nearest)
        lg_text_add(&out, "did you mean '%s'?", nearest);
    for (size_t i = 0; !nearest && choices[i]; i++)
        lg_text_add(&out, "%s%s", i == 0 ? "choose " : (choices[i + 1] ? ", " : " or "),
                    choices[i]);
    lam_node_reject(node, "%s cannot be %s; %s", lam_node_name(node).text,
                    lam_node_found(node).text, remedy);
    return 0;
}
