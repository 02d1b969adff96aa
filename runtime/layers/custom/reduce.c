/* Ready passes, which reduce some axes of a field in a fixed order. */
#include "shaders/custom/reduce.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "layers/custom/internal.h"
#include "model/field.h"

enum { MAX_TERMS = CUSTOM_REDUCE_LANES * LAM_LOOP_BUDGET, TERMS_PER_LANE = 4 };

static const char *const operations[] = {[CUSTOM_REDUCE_SUM] = "sum",
                                         [CUSTOM_REDUCE_MEAN] = "mean",
                                         [CUSTOM_REDUCE_MAX] = "max",
                                         [CUSTOM_REDUCE_MIN] = "min",
                                         [CUSTOM_REDUCE_ARGMAX] = "argmax",
                                         [CUSTOM_REDUCE_ARGMIN] = "argmin",
                                         NULL};

void lam_reduction_read(lam_reduction_pass *pass, lam_node *keys)
{
    pass->operation = (uint32_t)lam_node_choice(lam_key_find(keys, "reduce"), operations);
    pass->source.node = lam_key_require(keys, "of", "Ranks.squares");
    pass->result.node = lam_key_require(keys, "into", "Ranks.winner");
    lam_node_text(pass->source.node);
    lam_node_text(pass->result.node);
    lam_node *axes = lam_key_find(keys, "axis");
    for (size_t i = 0; i < lam_node_count(axes); i++)
        pass->axes |= 1U << lam_node_int(lam_node_at(axes, i), 0, CUSTOM_REDUCE_MAX_RANK - 1);
}

static void check_types(const lam_reduction_pass *pass)
{
    const lg_view *source = &pass->source.view;
    const lg_scalar result = pass->result.view.scalar;
    const bool gives_index = pass->operation >= CUSTOM_REDUCE_ARGMAX;
    if (lg_scalar_size(source->scalar) != sizeof(float) || source->rank > CUSTOM_REDUCE_MAX_RANK)
        lam_node_reject(pass->source.node,
                        "a reduced field is of float, int, uint or bool, with at most %d axes; "
                        "have a pass copy it into such a field",
                        CUSTOM_REDUCE_MAX_RANK);
    if (gives_index ? result != LG_INT32 && result != LG_UINT32 : result != LG_FLOAT32)
        lam_node_reject(pass->result.node, "%s gives %s; change the type of this field",
                        operations[pass->operation], gives_index ? "a uint or an int" : "a float");
}

void lam_reduction_check(lam_reduction_pass *pass)
{
    const lg_view *source = &pass->source.view, *result = &pass->result.view;
    check_types(pass);
    if (source->rank > CUSTOM_REDUCE_MAX_RANK)
        return;
    if (pass->axes == 0 && result->rank < source->rank)
        pass->axes = (1U << source->rank) - (1U << result->rank);
    uint64_t kept[CUSTOM_REDUCE_MAX_RANK], terms = 1;
    uint32_t rank = 0;
    for (uint32_t axis = 0; axis < source->rank; axis++) {
        if (pass->axes >> axis & 1)
            terms *= source->shape[axis];
        else
            kept[rank++] = source->shape[axis];
    }
    if (pass->axes == 0 || pass->axes >> source->rank || rank != result->rank ||
        memcmp(kept, result->shape, rank * sizeof *kept) != 0)
        lam_node_reject(pass->result.node,
                        "the shape %s is not %s without the reduced axes; those are the last "
                        "ones, unless `axis` names others, from 0",
                        lam_shape_format(result->shape, result->rank).text,
                        lam_shape_format(source->shape, source->rank).text);
    else if (terms > MAX_TERMS)
        lam_node_reject(pass->source.node,
                        "one result would have %" PRIu64 " terms, past the limit of %d; reduce "
                        "one axis at a time",
                        terms, MAX_TERMS);
}

bool lam_reduction_load(lam_gpu *gpu, lam_kernel **kernel, lam_error *err)
{
    lg_schema *fields = NULL, *own = NULL;
    const bool ok = lam_schema_load("custom/layout.yaml", NULL, &fields, err) &&
                    lam_schema_load("custom/reduce.yaml", NULL, &own, err) &&
                    lam_kernel_load(gpu,
                                    &(lam_kernel_desc){.shader = "custom/reduce.comp",
                                                       .schemas = {fields, own},
                                                       .reads = {"CustomWords"},
                                                       .writes = {"CustomResults"},
                                                       .params = "CustomReduceParams"},
                                    kernel, err);
    lg_schema_destroy(&fields);
    lg_schema_destroy(&own);
    return ok;
}

/* Adds the source's axes that are reduced, or the others, and returns their product. Of an axis of
 * rows, only those of this batch count. */
static uint32_t add_axes(const lam_reduction_pass *pass, bool reduced, uint32_t rows,
                         CustomReduceParams *params)
{
    const lg_view *source = &pass->source.view;
    uint32_t product = 1;
    for (uint32_t axis = 0; axis < source->rank; axis++) {
        if ((pass->axes >> axis & 1) != reduced)
            continue;
        const uint32_t slot = params->rank++;
        params->shape[slot] =
            axis == 0 && pass->source.is_per_row ? rows : (uint32_t)source->shape[axis];
        params->stride[slot] = (uint32_t)(source->stride[axis] / sizeof(uint32_t));
        if (!reduced)
            params->result_stride[slot] =
                (uint32_t)(pass->result.view.stride[slot] / sizeof(uint32_t));
        product *= params->shape[slot];
    }
    return product;
}

void lam_reduction_run(const lam_reduction_pass *pass, const lam_kernel *kernel, uint32_t rows)
{
    const lg_view *source = &pass->source.view;
    CustomReduceParams params = {.operation = pass->operation,
                                 .is_float = source->scalar == LG_FLOAT32,
                                 .is_signed = source->scalar == LG_INT32,
                                 .offset = (uint32_t)(source->offset / sizeof(uint32_t)),
                                 .result_offset =
                                     (uint32_t)(pass->result.view.offset / sizeof(uint32_t)),
                                 .team = 1};
    params.count = add_axes(pass, false, rows, &params);
    params.terms = add_axes(pass, true, rows, &params);
    while (params.team < CUSTOM_REDUCE_LANES && params.team * TERMS_PER_LANE < params.terms)
        params.team *= 2;
    lam_dispatch(pass->source.block->gpu, kernel,
                 &(lam_dispatch_desc){
                     .reads = {lam_block_slice(pass->source.block)},
                     .writes = {lam_block_slice(pass->result.block)},
                     .params = &params,
                     .groups = lam_divide_up(params.count, CUSTOM_REDUCE_LANES / params.team),
                     .bytes = (double)sizeof(float) * params.count * (params.terms + 1.0)});
}
