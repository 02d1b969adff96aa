/* Tells bools from uints by overloading. The probe for a uint returns an array of one element and
 * that for a bool an array of two, so `probe(member).length()` is a constant. Those constants size
 * the arrays of one more block, and reflection reads them back. */
#include <string.h>

#include "import/source.h"

static const char probe_block[] = "lg_probe_block";

typedef struct prober {
    shader *module;
    lg_text *text; /* the source, which gets the #undef lines first */
    lg_text path, fields;
    lg_table seen; /* names of structs: their copies under other layouts need no second look */
    shader_member **members;
    size_t count;
    bool has_inaccessible; /* a member that is both readonly and writeonly */
} prober;

static void add_probe(prober *p, shader_member *member, bool is_readable)
{
    shader_member **members = (shader_member **)lg_arena_grow(&p->module->arena, (void *)p->members,
                                                              p->count, sizeof(shader_member *));
    if (!members || p->path.failed)
        return;
    lg_text_add(&p->fields, "    uint lg_probe%zu[lg_probe_%s(%s).length()];\n", p->count,
                is_readable ? "in" : "out", p->path.data);
    p->members = members;
    members[p->count++] = member;
}

/* `outer` are the qualifiers of what holds the struct. */
static void add_probes(prober *p, const shader_struct *owner, uint32_t outer)
{
    for (size_t i = 0; i < owner->count; i++) {
        shader_member *member = &owner->members[i];
        const uint32_t qualifiers = outer | member->qualifiers;
        const size_t path_length = p->path.length;
        /* Shaders often define a field's name as a short cut to the field. */
        lg_text_add(p->text, "#undef %s\n", member->name);
        lg_text_add(&p->path, "%s%s", path_length ? "." : "", member->name);
        for (uint32_t axis = 0; axis < member->rank; axis++)
            lg_text_add(&p->path, "[0]");
        if (member->structure && !lg_table_find(&p->seen, member->structure->name)) {
            lg_table_put(&p->seen, &p->module->arena, member->structure->name, member);
            add_probes(p, member->structure, qualifiers);
        } else if (member->structure) {
            /* A schema describes each name once, by the copy that was probed. */
            const shader_member *first = lg_table_find(&p->seen, member->structure->name);
            member->structure->twin = first->structure;
        } else if (member->basic.scalar == LG_UINT32) {
            p->has_inaccessible |= qualifiers & LG_NO_READS && qualifiers & LG_NO_WRITES;
            add_probe(p, member, !(qualifiers & LG_NO_READS));
        }
        lg_text_cut(&p->path, path_length);
    }
}

static void write_overloads(lg_text *out)
{
    for (uint32_t rows = 1; rows <= 4; rows++) {
        for (int i = 0; i < 4; i++) {
            const bool is_bool = i % 2;
            const char *direction = i / 2 ? "out" : "in";
            const lg_basic_name type =
                lg_basic_spell((lg_basic){is_bool ? LG_BOOL : LG_UINT32, 1, rows});
            lg_text_add(out, "bool[%d] lg_probe_%s(%s %s lg_value) { return bool[](true%s); }\n",
                        1 + is_bool, direction, direction, type.text, is_bool ? ", true" : "");
        }
    }
}

static bool read_answers(const prober *p, const source *glsl)
{
    shader probed = {.path = p->module->path};
    shaderc_compilation_result_t result = source_compile(glsl);
    bool ok = false;
    if (result && shaderc_result_get_length(result))
        shader_reflect(&probed, shaderc_result_get_bytes(result),
                       shaderc_result_get_length(result));
    for (size_t i = 0; i < probed.blocks.count; i++) {
        const shader_struct *answers = probed.blocks.items[i]->body;
        if (strcmp(probed.blocks.items[i]->name, probe_block) != 0 || answers->count != p->count)
            continue;
        for (size_t j = 0; j < p->count; j++)
            if (answers->members[j].lengths[0] == 2)
                p->members[j]->basic.scalar = LG_BOOL;
        ok = true;
    }
    shaderc_result_release(result);
    shader_release(&probed);
    return ok;
}

void source_find_bools(source *glsl, shader *module)
{
    prober p = {.module = module, .text = &glsl->text};
    for (size_t i = 0; i < module->blocks.count; i++) {
        const shader_block *block = module->blocks.items[i];
        lg_text_cut(&p.path, 0);
        if (block->kind == LG_REFERENCE) {
            lg_text_add(p.text, "%s lg_probe_pointer%zu;\n", block->name, i);
            lg_text_add(&p.path, "lg_probe_pointer%zu", i);
        } else if (block->instance) {
            lg_text_add(p.text, "#undef %s\n", block->instance);
            lg_text_add(&p.path, "%s%s", block->instance, block->has_count ? "[0]" : "");
        }
        add_probes(&p, block->body, block->qualifiers);
    }
    module->arena.failed |= p.path.failed || p.fields.failed;
    if (p.count && !module->arena.failed) {
        write_overloads(p.text);
        lg_text_add(p.text, "#undef length\nlayout(std140) uniform %s {\n%s};\n", probe_block,
                    p.fields.data);
        glsl->ignores_readonly = p.has_inaccessible;
        if (glsl->dialect == SOURCE_VULKAN)
            glsl->dialect = SOURCE_VULKAN_UNBOUND;
        glsl->as_desktop = !read_answers(&p, glsl); /* GLSL ES allows no call outside a function */
        if (glsl->as_desktop && !read_answers(&p, glsl))
            shader_report(module, "warning",
                          "cannot tell bool from uint here, so both appear as uint");
    }
    lg_text_release(&p.path);
    lg_text_release(&p.fields);
}
