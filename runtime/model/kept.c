#include "model/kept.h"

#include <string.h>

#include "base/memory.h"
#include "layers/family.h"

struct lam_kept {
    lam_kept *next;
    char name[LAM_NAME_SIZE];
    lam_kept_shape shape;
    lam_block block;
};

static size_t bytes_of(lam_kept_shape shape)
{
    return shape.rows * shape.columns * lg_scalar_size(shape.scalar);
}

static lg_view view_of(lam_kept_shape shape)
{
    const size_t size = lg_scalar_size(shape.scalar);
    return (lg_view){.scalar = shape.scalar,
                     .rank = 2,
                     .array_rank = 2,
                     .shape = {shape.rows, shape.columns},
                     .stride = {shape.columns * size, size}};
}

static void *append(lam_kept **end, const char *name, lam_kept_shape shape, lam_error *err)
{
    lam_kept *kept = lam_alloc(1, sizeof *kept, err);
    void *values = kept ? lam_alloc(bytes_of(shape), 1, err) : NULL;
    if (!values) {
        free(kept);
        return NULL;
    }
    *kept = (lam_kept){.shape = shape,
                       .block = {.role = LAM_STATE, .bytes = bytes_of(shape), .host = values}};
    (void)snprintf(kept->name, sizeof kept->name, "%s", name);
    while (*end)
        end = &(*end)->next;
    *end = kept;
    return values;
}

void *lam_stage_keep(lam_stage *stage, const char *name, lam_kept_shape shape, lam_error *err)
{
    lam_stage_forget(stage, name);
    return append(&stage->kept, name, shape, err);
}

const void *lam_stage_kept(const lam_stage *stage, const char *name, lam_kept_shape *shape)
{
    const lam_kept *kept = stage->kept;
    while (kept && strcmp(kept->name, name) != 0)
        kept = kept->next;
    const bool fits =
        kept && kept->shape.scalar == shape->scalar && kept->shape.columns == shape->columns;
    if (shape->rows == LAM_ANY_ROWS)
        shape->rows = fits ? kept->shape.rows : 0;
    return fits && kept->shape.rows == shape->rows ? kept->block.host : NULL;
}

static void forget(lam_kept **link, const char *name)
{
    while (*link) {
        lam_kept *kept = *link;
        if (name && strcmp(kept->name, name) != 0) {
            link = &kept->next;
            continue;
        }
        *link = kept->next;
        free(kept->block.host);
        free(kept);
    }
}

void lam_stage_forget(lam_stage *stage, const char *name)
{
    forget(&stage->kept, name);
}

bool lam_stage_update_kept(lam_stage *stage, lam_error *err)
{
    const lam_trainer *trainer = stage->family->trainer;
    return !trainer->keep || trainer->keep(stage, err);
}

bool lam_kept_copy(lam_kept **target, const lam_kept *source, lam_error *err)
{
    forget(target, NULL);
    for (; source; source = source->next) {
        void *values = append(target, source->name, source->shape, err);
        if (!values)
            return false;
        memcpy(values, source->block.host, source->block.bytes);
    }
    return true;
}

static lam_field field_of(lam_layer *layer, lam_kept *kept)
{
    lam_field field = {.layer = layer, .block = &kept->block, .view = view_of(kept->shape)};
    (void)snprintf(field.name, sizeof field.name, "%s/%s", layer->name, kept->name);
    return field;
}

static lam_kept *first_of(const lam_layer *layer)
{
    return layer == layer->stage->layers[0] ? layer->stage->kept : NULL;
}

bool lam_kept_visit(lam_layer *layer, lam_field_visitor *visit, void *user)
{
    for (lam_kept *kept = first_of(layer); kept; kept = kept->next) {
        const lam_field field = field_of(layer, kept);
        if (!visit(&field, user))
            return false;
    }
    return true;
}

bool lam_kept_find(const lam_model *model, const char *name, lam_field *field)
{
    for (size_t i = 0; i < model->layer_count; i++) {
        for (lam_kept *kept = first_of(model->layers[i]); kept; kept = kept->next) {
            *field = field_of(model->layers[i], kept);
            if (strcmp(field->name, name) == 0)
                return true;
        }
    }
    return false;
}

bool lam_kept_declare(const lam_model *model, lam_tensor_writer *writer, lam_error *err)
{
    for (size_t i = 0; i < model->layer_count; i++) {
        for (lam_kept *kept = first_of(model->layers[i]); kept; kept = kept->next) {
            const lam_field field = field_of(model->layers[i], kept);
            if (!lam_tensor_writer_declare(writer, field.name, &field.view, err))
                return false;
        }
    }
    return true;
}

void lam_kept_write(const lam_model *model, lam_tensor_writer *writer)
{
    for (size_t i = 0; i < model->layer_count; i++)
        for (const lam_kept *kept = first_of(model->layers[i]); kept; kept = kept->next)
            lam_tensor_writer_add(writer, kept->block.host, kept->block.bytes);
}

/* Passes over what is no such matrix, as a later release may write. */
static bool read_one(lam_stage *stage, const lam_tensor_file *file, const char *key,
                     const char *name, lam_error *err)
{
    const json_t *lengths = lam_tensor_file_shape(file, key);
    lam_kept_shape shape = {LG_FLOAT32, (uint64_t)json_integer_value(json_array_get(lengths, 0)),
                            (uint64_t)json_integer_value(json_array_get(lengths, 1))};
    if ((double)shape.rows * (double)shape.columns > (double)file->size)
        return true;
    static const lg_scalar scalars[] = {LG_FLOAT32, LG_FLOAT64, LG_UINT32};
    for (size_t i = 0; i < LAM_COUNT(scalars); i++) {
        shape.scalar = scalars[i];
        const lg_view view = view_of(shape);
        const void *saved = lam_tensor_file_find(file, key, &view);
        if (saved) {
            void *values = lam_stage_keep(stage, name, shape, err);
            return values && memcpy(values, saved, bytes_of(shape));
        }
    }
    return true;
}

bool lam_kept_borrow(lam_stage *stage, const lam_tensor_file *file, lam_error *err)
{
    const char *layer = stage->layers[0]->name;
    const size_t length = strlen(layer);
    for (void *at = json_object_iter(file->header); at;
         at = json_object_iter_next(file->header, at)) {
        const char *key = json_object_iter_key(at);
        if (strncmp(key, layer, length) == 0 && key[length] == '/' &&
            !read_one(stage, file, key, key + length + 1, err))
            return false;
    }
    return true;
}

bool lam_kept_read(lam_model *model, const lam_tensor_file *file, lam_error *err)
{
    for (size_t i = 0; i < model->stage_count; i++)
        if (!lam_kept_borrow(model->stages[i], file, err))
            return false;
    return true;
}
