/* Compiles and runs a custom layer's passes. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "layers/custom/instrument.h"
#include "layers/custom/internal.h"
#include "model/model.h"
#include "shaders/custom/pass.h"
#include "support/text.h"

lam_node *lam_custom_source_node(lam_custom *custom, size_t index)
{
    for (size_t i = 0; i < custom->pass_count; i++)
        if (custom->passes[i].shader && index-- == 0)
            return custom->passes[i].shader;
    return index < lam_node_count(custom->includes) ? lam_node_at(custom->includes, index) : NULL;
}

bool lam_custom_sources(lam_custom *custom, lam_user_file *files, lam_error *err)
{
    size_t i = 0;
    for (lam_node *node; (node = lam_custom_source_node(custom, i)); i++) {
        files[i].path = lam_node_path(node);
        if (!lam_node_file(node, &files[i].text, err))
            return false;
    }
    files[i] = (lam_user_file){0};
    return true;
}

static bool declares(const char *text, const char *name)
{
    static const char *const types[] = {"int", "uint", "float"};
    for (size_t i = 0; i < LAM_COUNT(types); i++) {
        char declaration[LG_MAX_PATH];
        snprintf(declaration, sizeof declaration, "const %s %s =", types[i], name);
        if (strstr(text, declaration))
            return true;
    }
    return false;
}

/* A pass can say UNITS as its config does, or declare that name itself from GAS_UNITS. */
static void add_plain_names(lg_text *out, const lg_schema *schema, const lam_kernel_desc *desc)
{
    lg_constant constant;
    for (size_t i = 0; (constant = lg_constant_at(schema, i)).name; i++) {
        bool is_taken = desc->source && declares(desc->source, constant.name);
        for (const lam_user_file *file = desc->includes; file->path; file++)
            is_taken |= declares(file->text, constant.name);
        if (!is_taken && llabs(constant.value) <= INT32_MAX)
            lg_text_add(out, "const int %s = %" PRId64 ";\n", constant.name, constant.value);
    }
}

/* Each layer gets kernels of its own, since they refer to its list of names. */
static bool add_checks(lam_custom *custom, lam_kernel_desc *desc, lam_instrumentation *checks,
                       lam_error *err)
{
    const lam_layer *layer = &custom->layer;
    uint32_t reads = 0, writes = 0;
    while (reads < LAM_MAX_BINDINGS && desc->reads[reads])
        reads++;
    while (writes < LAM_MAX_BINDINGS && desc->writes[writes])
        writes++;
    if (writes == LAM_MAX_BINDINGS)
        return lam_fail_in(err, LAM_E_LIMIT, desc->shader,
                           "a pass that is debugged writes at most %d blocks; join two of them",
                           LAM_MAX_PASS_BLOCKS - 1);
    *checks = (lam_instrumentation){layer->name, reads + 1, &custom->debugging.names};
    desc->writes[writes] = "lam_debug_notes";
    desc->schemas[2] = custom->debugging.schema;
    desc->defines[0].value = (int64_t)layer->index + 1;
    desc->edit = lam_instrument;
    desc->edit_user = checks;
    return true;
}

static bool compile_pass(lam_custom *custom, const lam_pass *pass, const lam_user_file *source,
                         const lam_user_file *includes, lam_kernel **kernel, lam_error *err)
{
    const lam_layer *layer = &custom->layer;
    lam_kernel_desc desc = {
        .shader = source->path,
        .source = source->text,
        .library = "common/random.glsl", /* before a field can hide a function that it calls */
        .includes = includes,
        .schemas = {custom->pass_schema, layer->schema},
        .reads = {"lam_custom_input"},
        .writes = {"lam_custom_status"},
        .params = "lam_custom_params",
        .defines = {{"LAM_DEBUGGING", 0},
                    {"LAM_FEATURES", (int64_t)lam_shape_size(layer->input)},
                    {"LAM_BATCH", custom->batch}},
    };
    for (size_t i = 0; pass->reads[i]; i++)
        desc.reads[i + 1] = lg_block_name(pass->reads[i]->layout);
    for (size_t i = 0; pass->writes[i]; i++)
        desc.writes[i + 1] = lg_block_name(pass->writes[i]->layout);
    lam_instrumentation checks;
    if (custom->debugging.schema && !add_checks(custom, &desc, &checks, err))
        return false;
    lg_text host = {0};
    add_plain_names(&host, layer->schema, &desc);
    lg_text_add(&host, "%s", lam_shader_text("custom/pass.glsl"));
    desc.host = host.data;
    const bool ok =
        (!host.failed || lam_fail_memory(err)) && lam_kernel_load(layer->gpu, &desc, kernel, err);
    lg_text_release(&host);
    return ok;
}

bool lam_custom_compile(lam_custom *custom, const lam_user_file *sources, lam_error *err)
{
    lam_kernel *kernels[LAM_MAX_PASSES] = {0};
    const lam_user_file *includes = sources;
    for (const lam_user_file *file = sources; file->path; file++)
        custom->reads_labels |= strstr(file->text, "lam_label") != NULL;
    for (size_t i = 0; i < custom->pass_count; i++)
        includes += custom->passes[i].shader != NULL;
    for (size_t i = 0; i < custom->pass_count; i++) {
        const lam_pass *pass = &custom->passes[i];
        if (!(pass->shader ? compile_pass(custom, pass, sources++, includes, &kernels[i], err)
                           : lam_reduction_load(custom->layer.gpu, &kernels[i], err)))
            return false;
    }
    for (size_t i = 0; i < custom->pass_count; i++)
        custom->passes[i].kernel = kernels[i];
    return true;
}

static bool check_bindable(const lam_layer *layer, const char *what, uint64_t bytes, lam_error *err)
{
    const lam_gpu_info *info = lam_gpu_describe(layer->gpu);
    return bytes <= info->binding_bytes ||
           lam_fail_at(err, LAM_E_LIMIT, lam_node_place(layer->keys),
                       "%s takes %" PRIu64 " bytes, and a pass on %s sees at most %" PRIu64
                       " in one block; split the block, or lower train.batch",
                       what, bytes, info->name, info->binding_bytes);
}

bool lam_custom_prepare(lam_custom *custom, lam_error *err)
{
    lam_layer *layer = &custom->layer;
    if (custom->status)
        return true;
    for (size_t i = 0; i < layer->block_count; i++)
        if (!check_bindable(layer, lg_block_name(layer->blocks[i].layout), layer->blocks[i].bytes,
                            err))
            return false;
    const lam_buffer_desc input = {
        "a batch", lam_custom_input_SIZE(custom->batch * (lam_shape_size(layer->input) + 1))};
    const lam_buffer_desc status = {"a layer's status", lam_custom_status_SIZE};
    lam_user_file sources[LAM_MAX_SOURCES + 1];
    if (layer->stage->model->is_debugged && !custom->debugging.schema &&
        !(lam_custom_prepare_debugging(custom, err) &&
          lam_schema_load("custom/debug.yaml", NULL, &custom->debugging.schema, err)))
        return false;
    return check_bindable(layer, input.label, input.bytes, err) &&
           lam_custom_sources(custom, sources, err) && lam_custom_compile(custom, sources, err) &&
           (custom->input || lam_buffer_create(layer->gpu, &input, &custom->input, err)) &&
           lam_buffer_create(layer->gpu, &status, &custom->status, err);
}

/* By a constant factor where the two ends allow that, and else by a constant step. */
static float value_at(const lam_parameter *parameter, double progress)
{
    const double first = parameter->ends[0];
    const double last = parameter->ends[1];
    return (float)(first * last > 0 ? first * pow(last / first, progress)
                                    : first + (last - first) * progress);
}

typedef union pass_params {
    lam_custom_params fixed;
    char bytes[sizeof(lam_custom_params) + LAM_MAX_PARAMETERS * sizeof(float)];
} pass_params;

/* A pass's cost is unknown; guess that every row meets every number that it binds. */
static lam_dispatch_desc describe_work(const lam_custom *custom, const lam_pass *pass,
                                       const pass_params *params)
{
    lam_dispatch_desc work = {.reads = {{.buffer = custom->input}},
                              .writes = {{.buffer = custom->status}},
                              .params = params,
                              .items = pass->items};
    lam_block *const *const lists[] = {pass->reads, pass->writes};
    lam_slice *const slices[] = {work.reads, work.writes};
    for (size_t way = 0; way < LAM_COUNT(lists); way++)
        for (size_t i = 0; lists[way][i]; i++) {
            const lam_block *block = lists[way][i];
            slices[way][i + 1] = lam_block_slice(block);
            work.bytes += (double)block->bytes;
            if (block->role != LAM_SCRATCH)
                work.guessed_flops += (double)block->bytes * params->fixed.rows;
        }
    return work;
}

void lam_custom_run(lam_custom *custom, lam_occasion occasion, const lam_schedule_point *point)
{
    pass_params params = {
        .fixed = {
            .rows = point->rows, .step = point->step, .lam_epoch = point->epoch, .lam_two = 2}};
    for (size_t i = 0; i < custom->parameter_count; i++) {
        const float value = value_at(&custom->parameters[i], point->progress);
        memcpy(params.bytes + custom->parameters[i].offset, &value, sizeof value);
    }
    for (uint32_t i = 0; i < custom->pass_count; i++) {
        const lam_pass *pass = &custom->passes[i];
        if (!(pass->occasions >> occasion & 1))
            continue;
        if (!pass->shader) {
            lam_reduction_run(&pass->reduction, pass->kernel, point->rows);
            continue;
        }
        const lam_dispatch_desc work = describe_work(custom, pass, &params);
        lam_random seeds =
            lam_random_stream(point->seed, custom->layer.name, occasion * LAM_MAX_PASSES + i);
        params.fixed.lam_items = pass->items;
        params.fixed.lam_pass = i;
        for (uint32_t round = 0; round < pass->repeats; round++) {
            params.fixed.lam_round = round;
            params.fixed.lam_seed = (uint32_t)lam_random_bits(&seeds);
            if (custom->debugging.schema)
                lam_custom_debug(custom, pass, &work, point);
            else
                lam_dispatch(custom->layer.gpu, pass->kernel, &work);
        }
    }
}

bool lam_custom_finish(lam_custom *custom, lam_error *err)
{
    lam_gpu *gpu = custom->layer.gpu;
    lam_custom_status status = {0};
    lam_download(gpu, &status, (lam_slice){.buffer = custom->status});
    lam_fill(gpu, (lam_slice){.buffer = custom->status}, 0);
    if (!lam_gpu_finish(gpu, err))
        return false;
    custom->debugging.print_count = 0;
    if (custom->debugging.fault.code != LAM_OK) {
        *err = custom->debugging.fault;
        custom->debugging.fault.code = LAM_OK;
        return false;
    }
    if (status.cut_pass == 0 || status.cut_pass > custom->pass_count)
        return true;
    return lam_fail_in(err, LAM_E_LIMIT, lam_node_path(custom->passes[status.cut_pass - 1].shader),
                       "one item's loops take more than 65,535 turns in all, where %s cuts them "
                       "short; spread the work over more items or passes, or run on a GPU",
                       lam_gpu_describe(gpu)->name);
}
