#include "layers/family.h"

#include <assert.h>
#include <string.h>

enum { MAX_TYPES = 64 };

#define FAMILY(name) extern const lam_family lam_##name##_family;
#include "layers/list.h"
#undef FAMILY

const lam_family *const lam_families[] = {
#define FAMILY(name) &lam_##name##_family,
#include "layers/list.h"
#undef FAMILY
    NULL};

const char *lam_default_type(void)
{
    return lam_families[0]->types[0]->name;
}

void lam_suggest_keys(lam_config *config, lam_suggestion occasion, const lam_listener *listener)
{
    lam_node *layers = lam_key_find(lam_config_root(config), "layers");
    if (lam_node_kind_of(layers) != LAM_LIST || lam_node_count(layers) == 0)
        return;
    lam_node *keys = lam_node_at(layers, lam_node_count(layers) - 1);
    const lam_family *family = NULL;
    if (lam_node_kind_of(keys) == LAM_MAPPING && lam_layer_type_of(keys, &family) &&
        family->suggest_keys)
        family->suggest_keys(keys, occasion, listener);
}

const lam_layer_type *lam_layer_type_of(lam_node *keys, const lam_family **family)
{
    const char *names[MAX_TYPES + 1] = {0};
    const lam_layer_type *types[MAX_TYPES] = {0};
    const lam_family *owners[MAX_TYPES] = {0};
    size_t count = 0;
    for (const lam_family *const *owner = lam_families; *owner; owner++) {
        for (const lam_layer_type *const *type = (*owner)->types; *type; type++, count++) {
            assert(count < MAX_TYPES);
            names[count] = (*type)->name;
            types[count] = *type;
            owners[count] = *owner;
        }
    }
    lam_node *node = lam_key_require(keys, "type", names[0]);
    const int choice = lam_node_choice(node, names);
    *family = owners[choice];
    return node && names[choice] && strcmp(lam_node_text(node), names[choice]) == 0 ? types[choice]
                                                                                    : NULL;
}
