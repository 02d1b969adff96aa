#include "emit/sections.h"

#include <inttypes.h>

/* Puts an include guard around the text from `start` on. The guard holds a hash of that text, so
 * equal declarations are made once, and different ones are never skipped in silence. */
static void add_guard(lg_output *output, size_t start, const char *stem, const char *suffix)
{
    lg_text *out = &output->text;
    if (!suffix || out->failed || out->length == start)
        return;
    const uint32_t hash = lg_hash(out->data + start);
    lg_insert(out, start,
              lg_format(output, "\n#ifndef %s_%08" PRIX32 "_%s\n#define %s_%08" PRIX32 "_%s\n",
                        stem, hash, suffix, stem, hash, suffix));
    lg_text_add(out, "\n#endif\n");
}

void lg_define_uint(lg_output *output, const char *symbol, uint32_t value,
                    const lg_enum *enumeration)
{
    lg_text_add(&output->text, "#define %s %s%s\n", symbol,
                lg_spell_uint(output, value, enumeration), enumeration ? "u" : "");
}

static void write_enum(lg_output *output, const lg_declarations *declare,
                       const lg_enum *enumeration)
{
    lg_text_add(&output->text, "\n");
    lg_write_comment(&output->text, declare->comment, 0, enumeration->doc);
    if (declare->enum_type)
        declare->enum_type(output, enumeration);
    for (size_t i = 0; i < enumeration->value_count; i++)
        declare->uint_constant(output, enumeration->values[i].symbol,
                               (uint32_t)enumeration->values[i].value, enumeration);
}

static void write_constants(lg_output *output, const lg_declarations *declare, const lg_file *file)
{
    const lg_schema *schema = output->schema;
    for (size_t i = file->first.constants; i < file->end.constants; i++) {
        lg_text_append(&output->text, "\n", i == file->first.constants);
        declare->constant(output, schema->constants.items[i]->symbol,
                          schema->constants.items[i]->value);
    }
    for (size_t i = file->first.enums; i < file->end.enums; i++)
        write_enum(output, declare, schema->enums.items[i]);
}

static void write_binding(lg_output *output, const lg_declarations *declare, const lg_block *block)
{
    if (block->set_symbol || block->binding_symbol)
        lg_text_add(&output->text, "\n");
    if (block->set_symbol)
        declare->uint_constant(output, block->set_symbol, block->set, NULL);
    if (block->binding_symbol)
        declare->uint_constant(output, block->binding_symbol, block->binding, NULL);
}

/* The text of a section is the same in every output that has it, so one guard serves them all. A
 * borrowed type may be any file's to declare first, and has a guard of its own. */
static void write_section(lg_output *output, const lg_declarations *declare, const lg_file *file)
{
    const lg_schema *schema = output->schema;
    for (size_t i = file->first.mirrors; i < file->end.mirrors; i++) {
        const lg_mirror *mirror = schema->mirrors.items[i];
        const size_t start = output->text.length;
        if (mirror->is_borrowed) {
            declare->mirror(output, mirror);
            add_guard(output, start, mirror->symbol, declare->guard);
        }
    }
    const size_t start = output->text.length;
    write_constants(output, declare, file);
    for (size_t i = file->first.blocks; declare->reference_ahead && i < file->end.blocks; i++)
        if (schema->blocks.items[i]->kind == LG_REFERENCE)
            declare->reference_ahead(output, schema->blocks.items[i]);
    for (size_t i = file->first.structs; declare->structure && i < file->end.structs; i++)
        declare->structure(output, schema->structs.items[i]);
    for (size_t i = file->first.mirrors; i < file->end.mirrors; i++) {
        const lg_mirror *mirror = schema->mirrors.items[i];
        if (!mirror->is_borrowed)
            declare->mirror(output, mirror);
        if (mirror->record->block && !declare->omits_bindings)
            write_binding(output, declare, mirror->record->block);
    }
    add_guard(output, start, file->stem, declare->guard);
}

static void write_push_constants(lg_output *output, const lg_declarations *declare,
                                 const lg_block *block)
{
    const bool is_one_of_several = output->schema->blocks_of_kind[LG_PUSH_CONSTANT] > 1;
    if (is_one_of_several)
        lg_text_add(&output->text, "\n#ifdef USE_%s", block->body.symbol);
    const size_t start = output->text.length;
    declare->push_constants(output, block);
    add_guard(output, start, block->body.symbol, declare->guard);
    if (is_one_of_several)
        lg_text_add(&output->text, "#endif\n");
}

void lg_write_sections(lg_output *output, const lg_declarations *declarations)
{
    const lg_schema *schema = output->schema;
    for (size_t i = 0; i < schema->files.count; i++) {
        const lg_file *file = schema->files.items[i];
        if (schema->files.count > 1) {
            lg_text_add(&output->text, "\n");
            lg_write_comment(&output->text, declarations->comment, 0,
                             lg_format(output, "From the schema '%s'.", file->name));
        }
        write_section(output, declarations, file);
    }
    for (size_t i = 0; declarations->push_constants && i < schema->blocks.count; i++)
        if (schema->blocks.items[i]->kind == LG_PUSH_CONSTANT)
            write_push_constants(output, declarations, schema->blocks.items[i]);
}
