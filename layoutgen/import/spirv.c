#include "import/spirv.h"

#include <string.h>

enum { HEADER_WORDS = 5, SPIRV_1_3 = 0x10300, MOST_IDS = 1 << 22 };
enum { LANGUAGE_SLANG = 11, GENERATOR_DXC = 14, GENERATOR_SLANG = 40 };
enum { OP_EXT_INST_WITH_FORWARD_REFS = 4433 }; /* newer than some spirv.h */

struct spirv_id spirv_find(const spirv *code, SpvId id)
{
    struct spirv_id found = id < code->id_count ? code->ids[id] : (struct spirv_id){0};
    found.name = found.name ? found.name : "";
    return found;
}

static void erase(SpvId *words, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        words[i] = 1U << SpvWordCountShift | SpvOpNop;
}

static void read_instruction(spirv *code, shader *module, SpvId *words, uint32_t count)
{
    const SpvOp op = (SpvOp)(words[0] & SpvOpCodeMask);
    if (op == SpvOpSource && count > 1) {
        module->is_slang |= words[1] == LANGUAGE_SLANG;
        module->is_hlsl |= words[1] == SpvSourceLanguageHLSL;
    }
    /* Debug information is of this kind, and stands where SPIRV-Cross expects none. */
    if (op == SpvOpExtInst || (int)op == OP_EXT_INST_WITH_FORWARD_REFS) {
        erase(words, count);
        return;
    }
    if (count < 3 || words[1] >= code->id_count)
        return;
    struct spirv_id *id = &code->ids[words[1]];
    if (op == SpvOpTypeArray || op == SpvOpTypeRuntimeArray)
        id->element = words[2];
    if (op == SpvOpTypePointer && count > 3 && words[2] == SpvStorageClassPhysicalStorageBuffer)
        id->pointee = words[3];
    if (op != SpvOpName)
        return;
    /* SPIRV-Cross compares structs of one name, and never ends if they point to themselves. */
    id->name =
        lg_arena_copy(&module->arena, (const char *)(words + 2), (count - 2) * sizeof(SpvId));
    erase(words, count);
}

static SpvId swap_bytes(SpvId word)
{
    return word << 24 | (word & 0xff00U) << 8 | (word >> 8 & 0xff00U) | word >> 24;
}

bool spirv_read(spirv *result, shader *module, const void *bytes, size_t size)
{
    SpvId *words = lg_arena_alloc(&module->arena, size, 1);
    if (size % sizeof(SpvId) || size < HEADER_WORDS * sizeof(SpvId))
        return shader_report(module, "error", "the SPIR-V is cut short; compile it again");
    if (!words)
        return false;
    memcpy(words, bytes, size);
    *result = (spirv){.words = words, .count = size / sizeof(SpvId)};
    for (size_t i = words[0] == SpvMagicNumber ? 0 : result->count; i-- > 0;)
        words[i] = swap_bytes(words[i]);
    /* From 1.4 on, SPIRV-Cross would hide the blocks that the first entry point does not list. */
    words[1] = words[1] > SPIRV_1_3 ? SPIRV_1_3 : words[1];
    result->id_count = words[3] < MOST_IDS ? words[3] : MOST_IDS;
    result->ids = lg_arena_alloc(&module->arena, result->id_count, sizeof *result->ids);
    module->is_slang = words[2] >> 16 == GENERATOR_SLANG;
    module->is_hlsl = words[2] >> 16 == GENERATOR_DXC;
    for (size_t at = HEADER_WORDS; result->ids && at < result->count;) {
        const uint32_t count = words[at] >> SpvWordCountShift;
        if (!count || count > result->count - at)
            return shader_report(module, "error", "the SPIR-V is cut short; compile it again");
        read_instruction(result, module, words + at, count);
        at += count;
    }
    module->is_hlsl |= module->is_slang;
    return !module->arena.failed;
}
