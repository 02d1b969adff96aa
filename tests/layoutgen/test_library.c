/* layoutgen.h as a program uses it. Offsets are worked out by hand from the specification. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "layoutgen.h"
#include "support/diagnostic.h"

static const char gas[] = "constants: {UNITS: 4, CELLS: UNITS * FEATURES, SPARE: 0}\n"
                          "structs:\n"
                          "  Unit:\n"
                          "    fields:\n"
                          "      hits: {type: uint, doc: Rows won.}\n"
                          "      weights: vec3[FEATURES]\n"
                          "      turn: {type: mat2x3, row_major: true}\n"
                          "blocks:\n"
                          "  Gas: {instance: gas, fields: {units: 'Unit[UNITS]'}}\n"
                          "  Push: {kind: push_constant, fields: {rate: float}}\n"
                          "  Ranks: {fields: {rows: uint, ranks: 'uvec2[][CELLS]'}}\n";

static int compile_gas(void **state)
{
    *state = lg_schema_compile(&(lg_schema_desc){.size = sizeof(lg_schema_desc),
                                                 .path = "layers/gas.yaml",
                                                 .text = gas,
                                                 .length = strlen(gas),
                                                 .overrides = &(lg_constant){"UNITS", 5},
                                                 .override_count = 1,
                                                 .predefined = &(lg_constant){"FEATURES", 2},
                                                 .predefined_count = 1,
                                                 .assign_bindings = true,
                                                 .first_binding = 6,
                                                 .prefix = "my_",
                                                 .prefix_instances = true},
                               NULL);
    return *state ? 0 : -1;
}

static int destroy_gas(void **state)
{
    lg_schema *schema = *state;
    lg_schema_destroy(&schema);
    return schema ? -1 : 0;
}

static void blocks_have_sizes_and_bindings(void **state)
{
    const lg_block *ranks = lg_block_find(*state, "Ranks");
    assert_int_equal(lg_block_count(*state), 3);
    assert_null(lg_block_find(*state, "my_Gas"));
    assert_string_equal(lg_block_instance(lg_block_at(*state, 0)), "gas");
    assert_int_equal(lg_block_size(lg_block_at(*state, 0), 99), 5 * 80);
    assert_int_equal(lg_block_kind_of(lg_block_at(*state, 1)), LG_PUSH_CONSTANT);
    assert_int_equal(lg_block_binding(ranks), 7);
    assert_int_equal(lg_block_size(ranks, UINT64_C(1) << 32), 8 + (UINT64_C(80) << 32));
    assert_int_equal(lg_block_size(ranks, UINT64_MAX / 2), UINT64_MAX);
}

static void views_give_shapes_and_strides(void **state)
{
    const lg_block *block = lg_block_find(*state, "Gas");
    lg_view view;
    assert_true(lg_block_view(block, "units.weights", &view));
    assert_true(view.offset == 16 && view.rank == 3 && view.array_rank == 2);
    assert_memory_equal(view.shape, ((uint64_t[]){5, 2, 3}), 3 * sizeof(uint64_t));
    assert_memory_equal(view.stride, ((uint64_t[]){80, 16, 4}), 3 * sizeof(uint64_t));

    assert_true(lg_block_view(block, "units[2].turn", &view));
    assert_true(view.offset == 2 * 80 + 48 && view.rank == 2 && view.array_rank == 0);
    assert_memory_equal(view.shape, ((uint64_t[]){2, 3}), 2 * sizeof(uint64_t));
    assert_memory_equal(view.stride, ((uint64_t[]){4, 8}), 2 * sizeof(uint64_t));

    const char *const wrong[] = {"", "units", "units[5].hits", "units.hits.x", "units[-1].hits"};
    for (size_t i = 0; i < LG_COUNT(wrong); i++)
        assert_false(lg_block_view(block, wrong[i], &view));
}

static bool note_view(const lg_view *view, void *user)
{
    lg_text_add(user, "%s(%s) ", view->path, view->doc ? view->doc : "");
    return view->scalar == LG_UINT32;
}

static void a_visit_goes_in_order_and_can_stop(void **state)
{
    char seen[128];
    lg_text text = lg_text_over(seen, sizeof seen);
    assert_false(lg_block_visit(lg_block_find(*state, "Gas"), note_view, &text));
    assert_true(lg_block_visit(lg_block_find(*state, "Ranks"), note_view, &text));
    assert_string_equal(seen, "units.hits(Rows won.) units.weights() rows() ranks() ");
}

static void expressions_see_the_constants_in_force(void **state)
{
    int64_t value = 0;
    char *errors = NULL;
    assert_true(lg_schema_evaluate(*state, "(CELLS + 3) / 4 - -1 - 0x2 * 2", &value, &errors));
    assert_int_equal(value, 0);
    assert_null(errors);
    assert_false(lg_schema_evaluate(*state, "UNIT", &value, &errors));
    assert_string_equal(errors, "unknown constant 'UNIT'; did you mean 'UNITS'?");
    lg_text_free(errors);
}

static void one_shader_gets_only_its_blocks(void **state)
{
    const lg_binding binding = {lg_block_find(*state, "Gas"), 2, true};
    char *glsl = lg_emit_glsl_bindings(*state, &binding, 1);
    assert_non_null(strstr(glsl, "#define my_GAS_FEATURES 2\n"));
    assert_non_null(strstr(glsl, "set = 0, binding = 2) readonly buffer my_Gas {"));
    assert_non_null(strstr(glsl, "} my_gas;"));
    assert_null(strstr(glsl, "Ranks"));
    lg_text_free(glsl);
    assert_null(lg_emit(*state, "cobol"));
}

static void a_written_schema_stands_alone(void **state)
{
    char *text = lg_emit_schema(*state);
    lg_schema *again = lg_schema_compile(
        &(lg_schema_desc){.size = sizeof(lg_schema_desc), .text = text, .length = strlen(text)},
        NULL);
    assert_non_null(again);
    assert_int_equal(lg_block_size(lg_block_find(again, "my_Gas"), 0), 5 * 80);
    assert_int_equal(lg_block_binding(lg_block_find(again, "my_Ranks")), 7);
    lg_schema_destroy(&again);
    lg_text_free(text);
}

static void descriptions_of_other_releases_are_understood(void **state)
{
    (void)state;
    static const char text[] = "blocks: {B: {binding: 0, fields: {a: int}}}";
    struct {
        lg_schema_desc known;
        uint64_t later;
    } desc = {{sizeof desc, .text = text, .length = sizeof text - 1, .prefix = "not a name"}, 1};
    const struct {
        size_t size;
        const char *error;
    } callers[] = {{0, "size is not set"},
                   {offsetof(lg_schema_desc, prefix), NULL},
                   {sizeof desc.known, "the prefix"},
                   {sizeof desc, "upgrade"}};
    for (size_t i = 0; i < LG_COUNT(callers); i++) {
        char *errors = NULL;
        desc.known.size = callers[i].size;
        lg_schema *schema = lg_schema_compile(&desc.known, &errors);
        assert_true(callers[i].error ? errors && strstr(errors, callers[i].error) : !!schema);
        lg_text_free(errors);
        lg_schema_destroy(&schema);
    }
}

static void scalars_load_from_any_address(void **state)
{
    (void)state;
    const uint8_t bytes[] = {0, 0x00, 0xc1, 0x01, 0x00, 0x00, 0x7c};
    assert_true(lg_scalar_load(LG_FLOAT16, bytes + 1) == -2.5);
    assert_true(lg_scalar_load(LG_FLOAT16, bytes + 3) == 0x1p-24);
    assert_true(lg_scalar_load(LG_FLOAT16, bytes + 5) == INFINITY);
    assert_true(lg_scalar_load(LG_INT8, bytes + 2) == -63);
    assert_true(lg_scalar_load(LG_UINT32, bytes + 1) == 0x1c100);
    assert_true(lg_scalar_load(LG_BOOL, bytes + 1) == 1);
}

static void a_fixed_buffer_cuts_a_message(void **state)
{
    (void)state;
    char message[16];
    lg_text text = lg_text_over(message, sizeof message);
    lg_diagnose(&text, (lg_place){"a.yaml", 3, 2, "key: 1", 6}, "error", "unknown key");
    assert_string_equal(message, "a.yaml:3:2: err");
    assert_true(text.failed);
}

static const char *read_common(const char *path, void *text)
{
    return strcmp(path, "layers/common.yaml") == 0 ? text : NULL;
}

static void includes_enums_and_references_reach_the_caller(void **state)
{
    (void)state;
    static char common[] = "enums: {Mask: {flags: true, values: [lit, fog]}}\n"
                           "blocks: {Node: {kind: reference, fields: {mask: Mask, next: Node}}}";
    static const char text[] = "include: common.yaml\n"
                               "blocks: {List: {binding: 0, fields: {heads: 'Node[2]'}}}";
    lg_schema_desc desc = {.size = sizeof desc, .text = text, .length = strlen(text)};
    assert_null(lg_schema_compile(&desc, NULL));
    desc.path = "layers/list.yaml";
    desc.read_include = read_common;
    desc.user = common;
    lg_schema *schema = lg_schema_compile(&desc, NULL);
    assert_string_equal(lg_file_at(schema, 0), "layers/common.yaml");
    assert_null(lg_file_at(schema, 2));

    const lg_block *node = lg_field_referent(lg_block_find(schema, "List"), "heads[1]");
    const lg_enum *mask = lg_field_enum(node, "mask");
    assert_int_equal(lg_block_kind_of(node), LG_REFERENCE);
    assert_ptr_equal(lg_field_referent(node, "next"), node);
    assert_true(mask == lg_enum_at(schema, 0) && lg_enum_is_flags(mask));
    assert_int_equal(lg_enum_value_at(mask, 1).value, 2);
    assert_null(lg_enum_value_at(mask, 2).name);

    char *errors = NULL;
    assert_null(lg_emit_with(schema, &(lg_emit_desc){sizeof(lg_emit_desc), "wgsl", 0}, &errors));
    assert_non_null(strstr(errors, "layers/common.yaml:2:"));
    lg_text_free(errors);

    char *alone = lg_emit_schema(schema);
    lg_schema_destroy(&schema);
    desc = (lg_schema_desc){.size = sizeof desc, .text = alone, .length = strlen(alone)};
    schema = lg_schema_compile(&desc, NULL);
    assert_string_equal(lg_enum_name(lg_field_enum(lg_block_at(schema, 0), "mask")), "Mask");
    lg_schema_destroy(&schema);
    lg_text_free(alone);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_have_sizes_and_bindings),
        cmocka_unit_test(views_give_shapes_and_strides),
        cmocka_unit_test(a_visit_goes_in_order_and_can_stop),
        cmocka_unit_test(expressions_see_the_constants_in_force),
        cmocka_unit_test(one_shader_gets_only_its_blocks),
        cmocka_unit_test(a_written_schema_stands_alone),
        cmocka_unit_test(descriptions_of_other_releases_are_understood),
        cmocka_unit_test(includes_enums_and_references_reach_the_caller),
        cmocka_unit_test(scalars_load_from_any_address),
        cmocka_unit_test(a_fixed_buffer_cuts_a_message),
    };
    return cmocka_run_group_tests(tests, compile_gas, destroy_gas);
}
