/* The parts of the custom layer's type, for the files of this folder. */
#ifndef LAM_LAYERS_CUSTOM_INTERNAL_H
#define LAM_LAYERS_CUSTOM_INTERNAL_H

#include "layers/custom/custom.h"

bool lam_custom_lay_out(lam_layer *layer, lam_error *err);
/* Needs the blocks. Mistakes stick to the config. */
void lam_custom_resolve_passes(lam_custom *custom, const lg_schema *wider);
void lam_custom_resolve_fields(lam_custom *custom, const lg_schema *wider);
lam_block *lam_custom_find_block(lam_custom *custom, const char *name, lam_node *node);

/* The sources that the config keeps: the passes' shaders, then the includes, then a NULL path. */
bool lam_custom_sources(lam_custom *custom, lam_user_file *files, lam_error *err);
/* Gives every pass a kernel from such a list, or changes nothing. */
bool lam_custom_compile(lam_custom *custom, const lam_user_file *sources, lam_error *err);
lam_node *lam_custom_source_node(lam_custom *custom, size_t index); /* NULL past the last */

enum { LAM_MAX_SOURCES = LAM_MAX_PASSES + LAM_MAX_INCLUDES };

/* reduce.c. Mistakes stick to the config. */

void lam_reduction_read(lam_reduction_pass *pass, lam_node *keys);
void lam_reduction_check(lam_reduction_pass *pass); /* once its fields are resolved */
bool lam_reduction_load(lam_gpu *gpu, lam_kernel **kernel, lam_error *err);
void lam_reduction_run(const lam_reduction_pass *pass, const lam_kernel *kernel, uint32_t rows);

/* debug.c */

bool lam_custom_prepare_debugging(lam_custom *custom, lam_error *err);
/* Runs a pass and waits for it. It tells its prints, and leaves a fault in `debugging`. */
void lam_custom_debug(lam_custom *custom, const lam_pass *pass, const lam_dispatch_desc *work,
                      const lam_schedule_point *point);

#endif
