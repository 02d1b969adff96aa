/* Arrays that a stage keeps beside its blocks: what it has found out about the data. They stay on
 * the host, and the model file has them as "LAYER/NAME". Any may be absent or, in a file that was
 * tampered with, of another shape. */
#ifndef LAM_MODEL_KEPT_H
#define LAM_MODEL_KEPT_H

#include "model/field.h"
#include "model/store/safetensors.h"

/* A matrix of LG_FLOAT32, LG_FLOAT64 or LG_UINT32. */
typedef struct lam_kept_shape {
    lg_scalar scalar;
    uint64_t rows, columns;
} lam_kept_shape;

#define LAM_ANY_ROWS UINT64_MAX

/* Zeroed values to fill, in place of any of that name; NULL sets `err`. */
void *lam_stage_keep(lam_stage *stage, const char *name, lam_kept_shape shape, lam_error *err);
/* NULL unless there is one of this shape. LAM_ANY_ROWS is replaced by the number, or by 0. */
const void *lam_stage_kept(const lam_stage *stage, const char *name, lam_kept_shape *shape);
/* NULL forgets them all. */
void lam_stage_forget(lam_stage *stage, const char *name);

/* Lets its trainer add what the next step needs, before the stage is saved or marked. */
bool lam_stage_update_kept(lam_stage *stage, lam_error *err);
/* Replaces a whole list. A copy of NULL frees it, and cannot fail. */
bool lam_kept_copy(lam_kept **target, const lam_kept *source, lam_error *err);

/* As fields of the stage's first layer, to be read. They belong to no layout. */

bool lam_kept_visit(lam_layer *layer, lam_field_visitor *visit, void *user);
bool lam_kept_find(const lam_model *model, const char *name, lam_field *field);

/* For the model file. */

bool lam_kept_declare(const lam_model *model, lam_tensor_writer *writer, lam_error *err);
void lam_kept_write(const lam_model *model, lam_tensor_writer *writer);
/* Those of the stage that has the same name in another model. */
bool lam_kept_borrow(lam_stage *stage, const lam_tensor_file *file, lam_error *err);
bool lam_kept_read(lam_model *model, const lam_tensor_file *file, lam_error *err);

#endif
