/* The parts of the custom layer's type, for the files of this folder. */
#ifndef LAM_LAYERS_CUSTOM_INTERNAL_H
#define LAM_LAYERS_CUSTOM_INTERNAL_H

#include "layers/custom/custom.h"

bool lam_custom_lay_out(lam_layer *layer, lam_error *err);
/* Needs the blocks. Mistakes stick to the config. */
void lam_custom_resolve_passes(lam_custom *custom);
void lam_custom_resolve_fields(lam_custom *custom, const lg_schema *wider);
lam_block *lam_custom_find_block(lam_custom *custom, const char *name, lam_node *node);

/* The sources that the config keeps: the passes' shaders, then the includes, then a NULL path. */
bool lam_custom_sources(lam_custom *custom, lam_user_file *files, lam_error *err);
/* Gives every pass a kernel from such a list, or changes nothing. */
bool lam_custom_compile(lam_custom *custom, const lam_user_file *sources, lam_error *err);
lam_node *lam_custom_source_node(lam_custom *custom, size_t index); /* NULL past the last */

enum { LAM_MAX_SOURCES = LAM_MAX_PASSES + LAM_MAX_INCLUDES };

#endif
