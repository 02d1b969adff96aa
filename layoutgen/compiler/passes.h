/* The compiler's passes, in the order they run. Each reports what it finds, marks it as broken and
 * goes on, so that one run shows several errors and none that merely follows from another. */
#ifndef LG_COMPILER_PASSES_H
#define LG_COMPILER_PASSES_H

#include "compiler/schema.h"

/* Parses the schema's file and those that it includes. */
void lg_load_files(lg_schema *schema, const lg_schema_desc *desc);
void lg_name_files(lg_schema *schema, const char *prefix);

/* From the YAML tree to constants, enums, structs and blocks. */
void lg_read(lg_schema *schema, lg_file *file, const lg_schema_desc *desc);

/* Links fields to their types, and refuses what GLSL cannot declare. */
void lg_resolve(lg_schema *schema, const lg_file *file);

/* Computes every offset. */
void lg_place_records(lg_schema *schema, const lg_file *file);

/* Works out the host's types and their padding. */
void lg_mirror_records(lg_schema *schema, const lg_file *file);

/* Refuses names that collide in some output. It takes all files at once. */
void lg_claim_symbols(lg_schema *schema);

/* The path without its folders. */
const char *lg_base_name(const char *path);

/* Reports a problem that has a place but no node. */
void lg_report_at(lg_schema *schema, lg_place place, const char *problem);

/* Reports an error at `node`, or without a line if that is NULL. */
void lg_report(lg_schema *schema, const lg_yaml_node *node, const char *format, ...)
    LG_PRINTF(3, 4);

/* The same, `offset` characters into a scalar's text. */
void lg_report_within(lg_schema *schema, const lg_yaml_node *node, size_t offset,
                      const char *format, ...) LG_PRINTF(4, 5);

/* Whether more errors would go unseen, so that a search for a suggestion is wasted. */
static inline bool lg_has_enough_errors(const lg_schema *schema)
{
    return schema->error_count >= LG_MAX_ERRORS;
}

#endif
