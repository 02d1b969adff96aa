#include "gpu/preamble.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"

static bool find_block(const lam_kernel_desc *desc, const char *name, const lg_block **block,
                       lam_error *err)
{
    for (size_t i = 0; i < LAM_MAX_SCHEMAS && desc->schemas[i]; i++) {
        *block = lg_block_find(desc->schemas[i], name);
        if (*block)
            return true;
    }
    return lam_fail_in(err, LAM_E_INTERNAL, desc->shader, "no schema has the block '%s'", name);
}

bool lam_signature_resolve(const lam_kernel_desc *desc, lam_signature *signature, lam_error *err)
{
    *signature = (lam_signature){0};
    const lg_block **next = signature->blocks;
    for (size_t i = 0; i < LAM_MAX_BINDINGS && desc->reads[i]; i++, signature->read_count++)
        if (!find_block(desc, desc->reads[i], next++, err))
            return false;
    for (size_t i = 0; i < LAM_MAX_BINDINGS && desc->writes[i]; i++, signature->write_count++)
        if (!find_block(desc, desc->writes[i], next++, err))
            return false;
    return !desc->params || find_block(desc, desc->params, &signature->params, err);
}

static void write_features(lg_text *out, const lam_gpu_info *info)
{
    const struct {
        const char *macro;
        uint32_t value;
        const char *extensions[5];
    } features[] = {
        {"LAM_SOFTWARE", info->software, {0}},
        {"LAM_SWIFTSHADER", strstr(info->name, "SwiftShader") != NULL, {0}},
        {"LAM_SUBGROUP_SIZE", info->subgroup_size, {"GL_KHR_shader_subgroup_basic"}},
        {"LAM_SUBGROUP_OPERATIONS",
         info->subgroup_operations,
         {"GL_KHR_shader_subgroup_vote", "GL_KHR_shader_subgroup_arithmetic",
          "GL_KHR_shader_subgroup_ballot", "GL_KHR_shader_subgroup_shuffle"}},
        {"LAM_FLOAT16",
         info->float16,
         {"GL_EXT_shader_explicit_arithmetic_types_float16", "GL_EXT_shader_16bit_storage"}},
        {"LAM_MATRIX_KHR",
         info->matrices == LAM_MATRIX_KHR && !info->rewrites_matrices,
         {"GL_KHR_memory_scope_semantics", "GL_KHR_cooperative_matrix"}},
        {"LAM_MATRIX_NV",
         info->matrices == LAM_MATRIX_NV || info->rewrites_matrices,
         {"GL_KHR_memory_scope_semantics", "GL_NV_cooperative_matrix"}},
        {"LAM_MATRIX_REWRITTEN", info->rewrites_matrices, {0}},
        {"LAM_MATRIX_ROWS", info->matrix_shape.rows, {0}},
        {"LAM_MATRIX_COLUMNS", info->matrix_shape.columns, {0}},
        {"LAM_MATRIX_DEPTH", info->matrix_shape.depth, {0}},
    };
    lg_text_add(out, "#extension GL_EXT_control_flow_attributes : require\n");
    for (size_t i = 0; i < LAM_COUNT(features); i++) {
        lg_text_add(out, "#define %s %u\n", features[i].macro, features[i].value);
        for (const char *const *name = features[i].extensions; features[i].value && *name; name++)
            lg_text_add(out, "#extension %s : require\n", *name);
    }
}

/* Missing values are NaN and spare units infinitely far. Unless a shader declares that, by the
 * execution mode SignedZeroInfNanPreserve, a driver may assume that neither occurs. */
static void write_float_controls(lg_text *out)
{
    enum { CAPABILITY = 4466, MODE = 4461 };
    lg_text_add(out,
                "#extension GL_EXT_spirv_intrinsics : require\n"
                "spirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], "
                "capabilities = [%d], %d, 32);\n",
                CAPABILITY, MODE);
}

static bool holds(const lg_schema *schema, const lg_block *block)
{
    return block && lg_block_find(schema, lg_block_name(block)) == block;
}

static void write_schema(lg_text *out, const lg_schema *schema, const lam_signature *signature)
{
    lg_binding bindings[LAM_COUNT(signature->blocks) + 1];
    size_t count = 0;
    for (uint32_t i = 0; i < signature->read_count + signature->write_count; i++)
        if (holds(schema, signature->blocks[i]))
            bindings[count++] = (lg_binding){signature->blocks[i], i, i < signature->read_count};
    if (holds(schema, signature->params))
        bindings[count++] = (lg_binding){.block = signature->params};
    char *declarations = lg_emit_glsl_bindings(schema, bindings, count);
    if (declarations)
        lg_text_add(out, "%s\n", declarations);
    else
        out->failed = true;
    lg_text_free(declarations);
}

void lam_preamble_write(lg_text *out, const lam_gpu_info *info, const lam_kernel_desc *desc,
                        const lam_signature *signature)
{
    write_features(out, info);
    if (info->keeps_nan)
        write_float_controls(out);
    for (size_t i = 0; i < LAM_MAX_DEFINES && desc->defines[i].name; i++)
        lg_text_add(out, "#define %s %" PRId64 "\n", desc->defines[i].name, desc->defines[i].value);
    if (desc->library)
        lg_text_add(out, "#include \"%s\"\n", desc->library);
    for (size_t i = 0; i < LAM_MAX_SCHEMAS && desc->schemas[i]; i++)
        write_schema(out, desc->schemas[i], signature);
}
