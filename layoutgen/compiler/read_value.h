/* Readers for the values in a schema. Each reports what is wrong, and accepts a NULL node as a key
 * that was left out. */
#ifndef LG_COMPILER_READ_VALUE_H
#define LG_COMPILER_READ_VALUE_H

#include "compiler/keys.h"
#include "compiler/passes.h"

/* Whether `node` is a mapping. Anything else but an empty value is reported, with `example`. */
bool lg_read_mapping(lg_schema *schema, const lg_yaml_node *node, const char *example);

/* The items of a list. Any other value but an empty one is a list of itself. */
size_t lg_item_count(const lg_yaml_node *node);
const lg_yaml_node *lg_item(const lg_yaml_node *node, size_t index);

/* Reports the keys that are not in `known`. False if there are any. */
bool lg_read_keys(lg_schema *schema, const lg_yaml_node *mapping, const lg_key *known);

/* The index in `choices`, which ends in NULL, in any letter case. */
int lg_read_choice(lg_schema *schema, const lg_yaml_node *node, const char *what,
                   const char *const *choices, int fallback);

bool lg_read_truth(lg_schema *schema, const lg_yaml_node *node);
uint32_t lg_read_qualifiers(lg_schema *schema, const lg_yaml_node *node);

const char *lg_read_name(lg_schema *schema, const lg_yaml_node *node);

/* NULL if absent or blank. Of the characters that steer a terminal or an editor, only \n is left.
 */
const char *lg_read_doc(lg_schema *schema, const lg_yaml_node *node);

/* An expression in least..most. `value` is left alone on failure. */
bool lg_read_integer(lg_schema *schema, const lg_yaml_node *node, const char *what, int64_t least,
                     int64_t most, int64_t *value);

/* The `length` characters at `offset` in the node's text; blanks mean a runtime array. */
bool lg_read_dimension(lg_schema *schema, const lg_yaml_node *node, size_t offset, size_t length,
                       lg_dimension *dimension);

/* Fills the field's type name and dimensions from its `type_node`. */
bool lg_read_type(lg_schema *schema, lg_field *field);

/* The sections 'constants' and 'enums'. */
void lg_read_constants(lg_schema *schema, const lg_file *file, const lg_schema_desc *desc);
void lg_read_enums(lg_schema *schema, const lg_file *file);

#endif
