#include "import/shader.h"

#include <errno.h>
#include <spirv-tools/libspirv.h>
#include <string.h>

#include "import/source.h"

enum { LARGEST_SHADER = 64 << 20 };

const char *shader_without_bom(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}

static bool is_spirv(const lg_text *file)
{
    return file->length >= 4 && (memcmp(file->data, "\x03\x02\x23\x07", 4) == 0 ||
                                 memcmp(file->data, "\x07\x23\x02\x03", 4) == 0);
}

/* SPIRV-Cross trusts its input. A module from a compiler newer than the validator must pass too,
 * though the validator then stops early. */
static bool validate(shader *module, const lg_text *file)
{
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_validator_options options = spvValidatorOptionsCreate();
    spv_const_binary_t binary = {(const void *)file->data, file->length / sizeof(uint32_t)};
    spv_diagnostic diagnostic = NULL;
    spvValidatorOptionsSetSkipBlockLayout(options, true);
    spvValidatorOptionsSetBeforeHlslLegalization(options, true);
    bool ok = spvValidateWithOptions(context, options, &binary, &diagnostic) == SPV_SUCCESS;
    const char *reason = diagnostic ? diagnostic->error : "";
    ok = ok || strstr(reason, "Invalid capability") || strstr(reason, "Invalid source language") ||
         strstr(reason, "expected AliasedPointer") || /* which glslc -O drops */
         shader_report(module, "error", "the SPIR-V is damaged (%.*s); compile it again",
                       (int)strcspn(reason, "\n"), reason);
    spvDiagnosticDestroy(diagnostic);
    spvValidatorOptionsDestroy(options);
    spvContextDestroy(context);
    return ok;
}

static bool read_spirv(shader *module, const lg_text *file)
{
    if (!validate(module, file) || !shader_reflect(module, file->data, file->length))
        return false;
    if (module->is_hlsl)
        shader_unmix_matrices(module);
    shader_rename(module);
    return true;
}

static bool read_content(shader *module, const shader_desc *desc, const lg_text *file)
{
    if (file->length > LARGEST_SHADER)
        return shader_report(
            module, "error",
            "the file is larger than %d MiB; check that it is the shader you meant",
            LARGEST_SHADER >> 20);
    if (is_spirv(file))
        return read_spirv(module, file);
    if (strlen(file->data) != file->length)
        return shader_report(module, "error",
                             "this is neither SPIR-V nor GLSL; save source as UTF-8");
    source glsl;
    const bool ok = source_open(&glsl, module, desc, file->data);
    if (ok)
        source_read_declarations(module);
    if (ok && desc->wants_bools)
        source_find_bools(&glsl, module);
    source_close(&glsl);
    return ok;
}

bool shader_load(shader *result, const shader_desc *desc)
{
    lg_text file = {0};
    result->path = desc->path;
    const bool ok =
        lg_text_load(&file, desc->path, LARGEST_SHADER)
            ? read_content(result, desc, &file)
            : shader_report(result, "error", "cannot read the file (%s); check the path",
                            strerror(errno));
    lg_text_release(&file);
    return ok && !result->arena.failed;
}

void shader_release(shader *module)
{
    lg_text_release(&module->messages);
    lg_arena_release(&module->arena);
}
