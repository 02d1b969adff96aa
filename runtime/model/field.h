/* A model's fields by name, known from the layouts alone.
 *
 * A field is "LAYER.PATH". Blocks count in the order parameters, state, scratch; where an earlier
 * one has the same path, the field is "LAYER.BLOCK.PATH", a form that is accepted for all. */
#ifndef LAM_MODEL_FIELD_H
#define LAM_MODEL_FIELD_H

#include "data/formats/element.h"
#include "data/io/csv_writer.h"
#include "model/model.h"

enum { LAM_FIELD_NAME_SIZE = 2 * LAM_NAME_SIZE + LG_MAX_PATH };

typedef struct lam_field {
    char name[LAM_FIELD_NAME_SIZE];
    lam_layer *layer;
    lam_block *block;
    lg_view view; /* with a runtime array's length filled in; for lam_block_gather() */
} lam_field;

/* Each fails with the nearest name. A field's name may hold indices. */
bool lam_layer_find(const lam_model *model, const char *name, lam_layer **layer, lam_error *err);
bool lam_field_find(const lam_model *model, const char *name, lam_field *field, lam_error *err);

/* Calls `visit` for each field at or below a name such as "som" or "som.neurons[2][3]". */
typedef bool lam_field_visitor(const lam_field *field, void *user);
bool lam_fields_visit(const lam_model *model, const char *name, lam_field_visitor *visit,
                      void *user, lam_error *err);

/* Calls `visit` for each field of the layer that is not a struct, until it returns false. */
bool lam_layer_visit(lam_layer *layer, lam_field_visitor *visit, void *user);

/* Sets the error for a scratch field of an opened model. It is false. */
#define lam_fail_scratch(err, name)                                                                \
    lam_fail(err, LAM_E_INPUT,                                                                     \
             "'%s' is scratch, which a model file does not hold; watch it in lamina-view", name)

typedef struct lam_shape_text {
    char text[LG_MAX_RANK * 22 + 3];
} lam_shape_text;

/* "(8, 12, 4)" */
lam_shape_text lam_shape_format(const uint64_t *lengths, uint32_t rank);
/* As NumPy names it. */
const char *lam_scalar_name(lg_scalar scalar);
lam_element lam_scalar_element(lg_scalar scalar);
/* Adds a cell with the digits that the type holds. */
void lam_scalar_to_csv(lam_csv_writer *csv, lg_scalar scalar, double value);

/* Runs the `refresh` of every layer, if a step has been taken since the last time. */
bool lam_model_refresh(lam_model *model, lam_error *err);

#endif
