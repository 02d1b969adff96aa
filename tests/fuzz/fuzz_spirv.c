/* A SPIR-V module is either refused with a message, or imported as a schema that compiles. */
#include "support/fuzz_table.h"

/* The header defines this in every C file that includes it, and the importer has one. */
#define kDefaultMaxIdBound second_default_max_id_bound
#include <spirv-tools/libspirv.h>
#include <stdlib.h>

#include "import/shader.h"

static void check_against(const lg_text *yaml, const shader_desc *desc)
{
    lg_schema *schema = lg_schema_compile(
        &(lg_schema_desc){sizeof(lg_schema_desc), .text = yaml->data, .length = yaml->length},
        NULL);
    shader module = {0};
    lg_text verdict = {0};
    if (!schema || !shader_load(&module, desc))
        abort();
    (void)shader_check(&verdict, &module, schema);
    lg_text_release(&verdict);
    shader_release(&module);
    lg_schema_destroy(&schema);
}

/* A module with words that the validator does not know goes to SPIRV-Cross unchecked, and other
 * bytes go to glslang. The command catches the crashes of those two. */
static bool is_known_spirv(const uint8_t *data, size_t size)
{
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    const bool is_known = spvBinaryParse(context, NULL, (const void *)data, size / sizeof(uint32_t),
                                         NULL, NULL, NULL) == SPV_SUCCESS;
    spvContextDestroy(context);
    return is_known;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!is_known_spirv(data, size))
        return 0;
    const shader_desc desc = {.path = fuzz_file(data, size)};
    shader module = {0};
    lg_text yaml = {0};
    if (shader_load(&module, &desc) && shader_write_schema(&yaml, &module))
        check_against(&yaml, &desc);
    else if (!module.messages.length && !module.arena.failed)
        abort();
    lg_text_release(&yaml);
    shader_release(&module);
    return 0;
}
