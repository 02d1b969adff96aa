/* Keys that a map gets on certain occasions, unless its user has set them. */
#include "layers/som/suggest.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "config/stored.h"

enum { SIDE_FOR_CELLS = 10, CLUSTERS_FOR_CELLS = 15 };

/* True if it was absent. */
static bool offer(lam_node *keys, const char *key, const char *value)
{
    const bool is_absent = !lam_key_find(keys, key);
    if (is_absent)
        lam_key_put(keys, key, "%s", value);
    return is_absent;
}

/* A wider last sigma pulls the few units of a rare population into their large neighbours, and
 * Ward's method would rather split a large population than set a small one apart. */
static void suggest_for_cells(lam_node *keys, const lam_listener *listener)
{
    int64_t size[2] = {SIDE_FOR_CELLS, SIDE_FOR_CELLS};
    lam_key_int_pair(keys, "size", size, 1, UINT32_MAX / 2);
    if (!lam_key_find(keys, "sigma"))
        lam_key_put(keys, "sigma", "[%.9g, 0.3]", fmax(1, (double)LAM_MAX(size[0], size[1]) / 2));
    if (!lam_key_find(keys, "clusters"))
        lam_key_put(keys, "clusters", "%" PRId64, LAM_MIN(CLUSTERS_FOR_CELLS, size[0] * size[1]));
    offer(keys, "clustering", "consensus");
    char *summary = lam_node_summarize(keys, "type");
    if (summary)
        lam_notify(listener, LAM_NOTE,
                   "to keep rare populations apart, the map has %s; set layers.0.KEY=VALUE to "
                   "change that",
                   summary);
    free(summary);
}

/* The first principal components hardly depend on the seed, and batch training not at all. */
static void suggest_for_seeds(lam_node *keys, const lam_listener *listener)
{
    if (offer(keys, "init", "sample"))
        lam_notify(listener, LAM_NOTE,
                   "the maps start from `init: sample`, so that each seed gives another");
    const char *init = lam_key_peek(keys, "init");
    if (init && strcasecmp(init, "sample") != 0 && strcasecmp(init, "random") != 0)
        lam_notify(listener, LAM_WARNING,
                   "with `init: %s` every seed starts from much the same map, so their agreement "
                   "says little; use `init: sample`",
                   init);
    offer(keys, "clusters", "auto");
}

void lam_som_suggest_keys(lam_node *keys, lam_suggestion occasion, const lam_listener *listener)
{
    const char *init = lam_key_peek(keys, "init");
    if (lam_key_find(keys, "from") || lam_key_find(keys, "window"))
        return;
    if (occasion == LAM_FOR_SEEDS)
        suggest_for_seeds(keys, listener);
    else if (!init || !strchr(init, '.')) /* a file of weights brings its own size */
        suggest_for_cells(keys, listener);
}
