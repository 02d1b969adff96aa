/* One layout as a shader, a generated struct and a block's fields see it. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "gpu/sheet.layout.h"
#include "gpu/words.h"
#include "layers/layer.h"

enum { CELLS = SHEET_SIDE * SHEET_SIDE };

static void assert_numbers(const float *vector, uint32_t *next)
{
    for (size_t i = 0; i < 4; i++)
        assert_true(vector[i] == (float)++*next);
}

static void assert_neuron(const SheetNeuron *neuron, uint32_t *next)
{
    assert_int_equal(neuron->index_x, ++*next);
    assert_int_equal(neuron->index_y, ++*next);
    for (size_t i = 0; i < CELLS; i++)
        assert_numbers(neuron->weights[i / SHEET_SIDE][i % SHEET_SIDE], next);
    for (size_t i = 0; i < SHEET_LINKS; i++) {
        const SheetLink *link = &neuron->neighbors[i];
        assert_int_equal(link->is_used, ++*next % 3 == 0);
        assert_int_equal(link->index_x, ++*next);
        assert_int_equal(link->index_y, ++*next);
        assert_numbers(link->weight, next);
    }
}

static void every_field_comes_back_through_the_struct(void **state)
{
    lam_gpu *gpu = *state;
    assert_int_equal(sizeof(SheetLink), 32);
    assert_int_equal(sizeof(SheetNeuron), 1744);
    assert_int_equal(sizeof(Sheet), 177616);

    char *text = NULL;
    size_t size = 0;
    assert_ok(
        lam_file_read(LAMINA_SOURCE_DIR "/tests/gpu/fill_sheet.comp", 1 << 16, &text, &size, &err));
    lg_schema *schema = test_schema_load("sheet");
    const lam_kernel_desc desc = {
        .shader = "fill_sheet.comp", .source = text, .schemas = {schema}, .writes = {"Sheet"}};
    lam_kernel *kernel = NULL;
    assert_ok(lam_kernel_load(gpu, &desc, &kernel, &err));
    lam_buffer *buffer = test_buffer_create(gpu, NULL, sizeof(Sheet));
    lam_dispatch(gpu, kernel, &(lam_dispatch_desc){.writes = {{.buffer = buffer}}, .items = 1});
    Sheet *sheet = test_buffer_read(gpu, buffer);

    uint32_t next = 0;
    for (size_t i = 0; i < CELLS; i++)
        assert_neuron(&sheet->neurons[i / SHEET_SIDE][i % SHEET_SIDE], &next);
    for (size_t i = 0; i < CELLS; i++)
        assert_numbers(sheet->values[i / SHEET_SIDE][i % SHEET_SIDE], &next);
    for (size_t i = 0; i < CELLS; i++)
        assert_numbers(sheet->errors[i / SHEET_SIDE][i % SHEET_SIDE], &next);
    assert_true(sheet->activation_alpha == (float)(next + 1));
    assert_int_equal(sheet->activation_function, next + 2);
    assert_int_equal(sheet->size_x, next + 3);
    assert_int_equal(sheet->size_y, next + 4);
    free(sheet);
    free(text);
    lam_buffer_destroy(&buffer);
    lg_schema_destroy(&schema);
}

/* A layer with one block, on the host. */
static lam_layer *layer_of(const char *schema, const char *block, uint64_t elements)
{
    static const lam_layer_type type = {.name = "test", .size = sizeof(lam_layer)};
    lam_layer *layer = test_allocate(1, sizeof *layer);
    *layer = (lam_layer){.type = &type, .schema = test_schema_load(schema)};
    lam_layer_add_block(layer, block, LAM_PARAMETER, elements);
    assert_ok(lam_layer_allocate(layer, NULL, &err));
    return layer;
}

static void fields_land_where_the_struct_has_them(void **state)
{
    lam_layer *layer = layer_of("sheet", "Sheet", 0);
    lam_block *block = lam_layer_block(layer, "Sheet");
    uint32_t *words = words_counting(1, (size_t)CELLS * SHEET_LINKS);
    const float weight[4] = {1, 2, 3, 4};
    assert_ok(lam_block_put(block, "neurons.neighbors.index_y", words, &err));
    assert_ok(lam_layer_allocate(layer, *state, &err));
    assert_ok(lam_block_put(block, "neurons.index_x", words, &err));
    assert_ok(lam_block_put(block, "neurons[2][3].neighbors[1].weight", weight, &err));

    Sheet *want = test_allocate(1, sizeof *want);
    Sheet *got = test_allocate(1, sizeof *got);
    for (uint32_t i = 0; i < CELLS; i++) {
        SheetNeuron *neuron = &want->neurons[i / SHEET_SIDE][i % SHEET_SIDE];
        neuron->index_x = i + 1;
        for (uint32_t link = 0; link < SHEET_LINKS; link++)
            neuron->neighbors[link].index_y = i * SHEET_LINKS + link + 1;
    }
    memcpy(want->neurons[2][3].neighbors[1].weight, weight, sizeof weight);
    assert_ok(lam_block_read(block, 0, sizeof *got, got, &err));
    assert_memory_equal(got, want, sizeof *want);

    assert_ok(lam_block_get(block, "neurons[4].neighbors.index_y", words, &err));
    assert_counting(words, 4 * SHEET_SIDE * SHEET_LINKS + 1, (size_t)SHEET_SIDE * SHEET_LINKS);
    assert_fails(lam_block_get(block, "neurons.bias", words, &err), LAM_E_INPUT, "neurons.bias");
    free(got);
    free(want);
    free(words);
    lam_layer_destroy(&layer);
}

static void a_runtime_array_has_its_blocks_length(void **state)
{
    (void)state;
    lam_layer *layer = layer_of("words", "WordsOut", 5);
    lg_view view;
    assert_true(lam_block_view(&layer->blocks[0], "words", &view));
    assert_int_equal(lam_scalar_count(&view), 5);
    assert_true(lam_block_view(&layer->blocks[0], "words[4]", &view));
    assert_false(lam_block_view(&layer->blocks[0], "words[5]", &view));
    lam_layer_destroy(&layer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_comes_back_through_the_struct),
        cmocka_unit_test(fields_land_where_the_struct_has_them),
        cmocka_unit_test(a_runtime_array_has_its_blocks_length),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
