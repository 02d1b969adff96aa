/* Looks up the blocks, fields and sizes that a custom layer's config names. */
#include <inttypes.h>
#include <string.h>

#include "layers/custom/internal.h"
#include "support/suggest.h"

lam_block *lam_custom_find_block(lam_custom *custom, const char *name, lam_node *node)
{
    lam_layer *layer = &custom->layer;
    lam_block *block = lam_layer_block(layer, name);
    if (block)
        return block;
    lg_suggestion nearest = {.wanted = name};
    for (size_t i = 0; i < layer->block_count; i++)
        lg_suggest(&nearest, lg_block_name(layer->blocks[i].layout));
    if (nearest.best)
        lam_node_reject(node, "the layout has no block '%.80s'; did you mean '%s'?", name,
                        nearest.best);
    else
        lam_node_reject(node, "the layout has no block '%.80s'; name one such as '%s'", name,
                        lg_block_name(layer->blocks[0].layout));
    return NULL;
}

static bool holds(lam_block *const *blocks, const lam_block *block)
{
    while (*blocks && *blocks != block)
        blocks++;
    return *blocks != NULL;
}

/* A block that the pass writes it may also read, so it is listed only there. */
static void resolve_blocks(lam_custom *custom, lam_pass *pass, lam_node *names, lam_block **blocks)
{
    for (size_t i = 0; i < lam_node_count(names); i++) {
        lam_node *name = lam_node_at(names, i);
        lam_block *block = lam_custom_find_block(custom, lam_node_text(name), name);
        if (block && !holds(pass->writes, block) && !holds(pass->reads, block))
            *blocks++ = block;
    }
}

static void resolve_items(const lam_custom *custom, lam_pass *pass)
{
    const char *expression = lam_node_text(pass->over);
    int64_t items = 0;
    char *errors = NULL;
    if (!lg_schema_evaluate(custom->layer.schema, expression, &items, &errors)) {
        if (errors)
            lam_node_reject(pass->over, "%s", errors);
        else
            lam_node_lack_memory(pass->over);
    } else if (items < 1 || items > INT32_MAX) {
        lam_node_reject(pass->over, "this comes to %" PRId64 " items; a pass takes 1 to %d", items,
                        INT32_MAX);
    }
    pass->items = (uint32_t)items;
    lg_text_free(errors);
}

bool lam_custom_writes(const lam_custom *custom, lam_occasion occasion, const lam_block *block)
{
    for (size_t i = 0; i < custom->pass_count; i++) {
        const lam_pass *pass = &custom->passes[i];
        if ((pass->occasions >> occasion & 1) && (!block || holds(pass->writes, block)))
            return true;
    }
    return false;
}

/* Views do not outlive a visit, so the best path is copied. */
typedef struct field_guess {
    lg_suggestion nearest;
    char path[LG_MAX_PATH];
} field_guess;

static bool consider_field(const lg_view *view, void *user)
{
    field_guess *guess = user;
    lg_suggest(&guess->nearest, view->path);
    if (guess->nearest.best == view->path || !guess->path[0])
        memcpy(guess->path, view->path, sizeof guess->path);
    if (guess->nearest.best)
        guess->nearest.best = guess->path;
    return true;
}

static bool resolve_field(lam_custom *custom, lam_named_field *field, const lg_schema *wider)
{
    const char *text = lam_node_text(field->node);
    const char *dot = strchr(text, '.');
    if (!dot) {
        lam_node_reject(field->node,
                        "'%.80s' is not a field; name a block and then its field, as "
                        "in Ranks.winner",
                        text);
        return false;
    }
    char name[LG_MAX_PATH];
    snprintf(name, sizeof name, "%.*s", (int)(dot - text), text);
    field->block = lam_custom_find_block(custom, name, field->node);
    if (!field->block)
        return false;
    if (!lam_block_view(field->block, dot + 1, &field->view)) {
        field_guess guess = {.nearest = {.wanted = dot + 1}};
        lg_block_visit(field->block->layout, consider_field, &guess);
        lam_node_reject(field->node, "%s has no field of numbers '%.80s'; did you mean '%s.%s'?",
                        name, dot + 1, name, guess.path);
        return false;
    }
    lg_view other;
    const bool is_compared = wider && lg_block_view(lg_block_find(wider, name), dot + 1, &other);
    field->is_per_row = field->view.rank > 0 && field->view.shape[0] == custom->batch &&
                        (!is_compared || other.shape[0] != custom->batch);
    return true;
}

void lam_custom_resolve_passes(lam_custom *custom, const lg_schema *wider)
{
    for (size_t i = 0; i < custom->pass_count; i++) {
        lam_pass *pass = &custom->passes[i];
        lam_reduction_pass *reduction = &pass->reduction;
        if (pass->shader) {
            resolve_blocks(custom, pass, pass->write_names, pass->writes);
            resolve_blocks(custom, pass, pass->read_names, pass->reads);
            resolve_items(custom, pass);
        } else if (resolve_field(custom, &reduction->source, wider) &&
                   resolve_field(custom, &reduction->result, wider)) {
            pass->writes[0] = reduction->result.block;
            lam_reduction_check(reduction);
        }
    }
}

/* Two axes are a picture's, and a third its channels. */
static lam_shape shape_of_row(const lg_view *view)
{
    const uint32_t size = (uint32_t)(lam_scalar_count(view) / view->shape[0]);
    if (view->rank != 3 && view->rank != 4)
        return (lam_shape){1, 1, size};
    const uint32_t height = (uint32_t)view->shape[1];
    const uint32_t width = (uint32_t)view->shape[2];
    return (lam_shape){height, width, size / height / width};
}

void lam_custom_resolve_fields(lam_custom *custom, const lg_schema *wider)
{
    lam_named_field *output = &custom->output;
    custom->layer.output = (lam_shape){1, 1, 0};
    if (output->node && resolve_field(custom, output, wider)) {
        if (output->is_per_row)
            custom->layer.output = shape_of_row(&output->view);
        else
            lam_node_reject(output->node, "an output has a value for each row; make the first "
                                          "length of this field BATCH");
    }
    for (size_t i = 0; i < custom->metric_count; i++)
        resolve_field(custom, &custom->metrics[i], wider);
}
