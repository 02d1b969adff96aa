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
