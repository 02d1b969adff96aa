/* Dispatches, transfers and their order. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "gpu/words.h"
#include "shaders/gpu/layout.h"

enum { WORD = sizeof(uint32_t) };

static lam_buffer *counting_buffer(lam_gpu *gpu, uint32_t first, size_t count)
{
    uint32_t *words = words_counting(first, count);
    lam_buffer *buffer = test_buffer_create(gpu, words, count * WORD);
    free(words);
    return buffer;
}

/* Checks the buffer, and destroys it. */
static void finish_counting(lam_gpu *gpu, lam_buffer *buffer, uint32_t first, size_t count)
{
    uint32_t *words = test_buffer_read(gpu, buffer);
    assert_counting(words, first, count);
    free(words);
    lam_buffer_destroy(&buffer);
}

static lam_slice whole(lam_buffer *buffer)
{
    return (lam_slice){.buffer = buffer};
}

static void new_buffers_are_zero(void **state)
{
    lam_gpu *gpu = *state;
    static const unsigned char zeros[4099];
    for (uint64_t size = 0; size <= sizeof zeros; size += size < 5 ? 1 : sizeof zeros - 5) {
        lam_buffer *buffer = test_buffer_create(gpu, NULL, size); /* dirties the memory */
        lam_buffer_destroy(&buffer);
        assert_ok(lam_buffer_create(gpu, &(lam_buffer_desc){.bytes = size}, &buffer, &err));
        unsigned char bytes[sizeof zeros];
        memset(bytes, 1, sizeof bytes);
        lam_download(gpu, bytes, whole(buffer));
        assert_ok(lam_gpu_finish(gpu, &err));
        assert_memory_equal(bytes, zeros, size);
        lam_buffer_destroy(&buffer);
    }
}

static void awkward_counts_are_covered(void **state)
{
    lam_gpu *gpu = *state;
    static const uint32_t counts[] = {0, 1, 63, 64, 65, 4099, 65535 * 64 + 1};
    for (size_t i = 0; i < LAM_COUNT(counts); i++) {
        lam_buffer *source = counting_buffer(gpu, 7, counts[i]);
        lam_buffer *target = test_buffer_create(gpu, NULL, (uint64_t)counts[i] * WORD);
        words_add(gpu, whole(target), whole(source), counts[i], 100);
        lam_buffer_destroy(&source); /* while the dispatch is only recorded */
        finish_counting(gpu, target, 107, counts[i]);
    }
}

static void each_folded_group_runs_once(void **state)
{
    lam_gpu *gpu = *state;
    const uint32_t groups = 2 * 65535 + 2;
    lam_kernel *kernel = NULL;
    assert_ok(words_kernel_load(gpu,
                                "#include \"common/index.glsl\"\n"
                                "layout(local_size_x = 2, local_size_y = 2) in;\n"
                                "void main() {\n"
                                "    if (lam_group_index() < params.count)\n"
                                "        atomicAdd(target.words[lam_item_index() / 4], 1);\n"
                                "}\n",
                                &kernel, &err));
    lam_buffer *unused = test_buffer_create(gpu, NULL, WORD);
    lam_buffer *target = counting_buffer(gpu, 0, groups);
    lam_dispatch(gpu, kernel,
                 &(lam_dispatch_desc){.reads = {whole(unused)},
                                      .writes = {whole(target)},
                                      .params = &(WordsParams){.count = groups},
                                      .groups = groups});
    finish_counting(gpu, target, 4, groups);
    lam_buffer_destroy(&unused);
}

/* Enough dispatches to go round the ring of batches, each needing the one before. */
static void a_long_chain_keeps_its_order(void **state)
{
    lam_gpu *gpu = *state;
    enum { COUNT = 1024, HALF = COUNT * WORD, LINKS = 700 };
    lam_buffer *buffer = counting_buffer(gpu, 0, (size_t)2 * COUNT);
    for (uint64_t link = 0; link < LINKS; link++)
        words_add(gpu, (lam_slice){buffer, (link + 1) % 2 * HALF, HALF},
                  (lam_slice){buffer, link % 2 * HALF, HALF}, COUNT, 1);
    finish_counting(gpu, buffer, LINKS, COUNT);
}

static void each_step_sees_its_own_upload(void **state)
{
    lam_gpu *gpu = *state;
    enum { COUNT = 5000, STEPS = 200 };
    lam_buffer *source = test_buffer_create(gpu, NULL, (uint64_t)COUNT * WORD);
    lam_buffer *target = test_buffer_create(gpu, NULL, (uint64_t)COUNT * WORD);
    uint32_t *results = test_allocate((size_t)STEPS * COUNT, WORD);
    for (uint32_t step = 0; step < STEPS; step++) {
        uint32_t *words = words_counting(step * COUNT, COUNT);
        lam_upload(gpu, (lam_slice){source, 0, (uint64_t)COUNT * WORD}, words);
        free(words);
        words_add(gpu, whole(target), whole(source), COUNT, 5);
        lam_download(gpu, results + (size_t)step * COUNT,
                     (lam_slice){target, 0, (uint64_t)COUNT * WORD});
    }
    assert_ok(lam_gpu_finish(gpu, &err));
    assert_counting(results, 5, (size_t)STEPS * COUNT);
    free(results);
    lam_buffer_destroy(&source);
    lam_buffer_destroy(&target);
}

/* Chunks too large to be recorded, through the two halves of one buffer. */
static void streaming_waits_for_the_half_in_use(void **state)
{
    (void)state;
    lam_gpu *gpu = test_device_open((lam_gpu_desc){.force_staging = true});
    const uint32_t count = (9 << 20) / WORD + 64;
    const uint64_t bytes = (uint64_t)count * WORD;
    const uint32_t chunks = 5;
    lam_buffer *halves = test_buffer_create(gpu, NULL, 2 * bytes);
    lam_buffer *target = test_buffer_create(gpu, NULL, chunks * bytes);
    for (uint32_t chunk = 0; chunk < chunks; chunk++) {
        const lam_slice half = {halves, chunk % 2 * bytes, bytes};
        uint32_t *words = words_counting(chunk * count, count);
        lam_upload(gpu, half, words);
        free(words);
        words_add(gpu, (lam_slice){target, chunk * bytes, bytes}, half, count, 3);
    }
    finish_counting(gpu, target, 3, (size_t)chunks * count);
    lam_buffer_destroy(&halves);
    test_device_close(&gpu);
}

static void transfers_take_any_bytes(void **state)
{
    lam_gpu *gpu = *state;
    lam_buffer *first = test_buffer_create(gpu, "................", 16);
    lam_buffer *second = test_buffer_create(gpu, "----------------", 16);
    char early[5] = {0};
    lam_upload(gpu, (lam_slice){first, 1, 3}, "abc");
    lam_download(gpu, early, (lam_slice){first, 1, 4});
    lam_fill(gpu, (lam_slice){first, 4, 8}, 0x78787878);
    lam_copy(gpu, (lam_slice){second, 7, 0}, (lam_slice){first, 2, 5});
    char *text = test_buffer_read(gpu, second);
    assert_string_equal(early, "abc.");
    assert_memory_equal(text, "-------bcxxx----", 16);
    free(text);
    lam_buffer_destroy(&first);
    lam_buffer_destroy(&second);
}

static void a_download_arrives_while_later_work_runs(void **state)
{
    lam_gpu *gpu = *state;
    enum { COUNT = 64, ROUNDS = 9 };
    lam_buffer *buffer = counting_buffer(gpu, 0, COUNT);
    lam_buffer *spare = counting_buffer(gpu, 0, COUNT);
    lam_gpu_reserve_staging(gpu);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint32_t words[COUNT] = {0};
        lam_download(gpu, words, (lam_slice){buffer, 0, sizeof words});
        lam_gpu_submit(gpu);
        words_add(gpu, whole(spare), whole(buffer), COUNT, 1);
        words_add(gpu, whole(buffer), whole(spare), COUNT, 1);
        assert_ok(lam_gpu_await_downloads(gpu, &err));
        assert_counting(words, 2 * round, COUNT);
    }
    finish_counting(gpu, buffer, 2 * ROUNDS, COUNT);
    lam_buffer_destroy(&spare);
}

static void random_numbers_have_their_moments(void **state)
{
    lam_gpu *gpu = *state;
    enum { COUNT = 1 << 16 };
    lam_kernel *kernel = NULL;
    assert_ok(words_kernel_load(
        gpu,
        "#include \"common/index.glsl\"\n"
        "#include \"common/random.glsl\"\n"
        "layout(local_size_x = 64) in;\n"
        "void main() {\n"
        "    uint item = lam_item_index();\n"
        "    uvec4 counters = uvec4(item % 16, item / 16 % 16, item / 256 % 16, item / 4096);\n"
        "    target.words[2 * item] = floatBitsToUint(lam_random_uniform(counters));\n"
        "    target.words[2 * item + 1] = floatBitsToUint(lam_random_normal(counters));\n"
        "}\n",
        &kernel, &err));
    lam_buffer *unused = test_buffer_create(gpu, NULL, WORD);
    lam_buffer *target = test_buffer_create(gpu, NULL, 2ULL * COUNT * WORD);
    lam_dispatch(gpu, kernel,
                 &(lam_dispatch_desc){.reads = {whole(unused)},
                                      .writes = {whole(target)},
                                      .params = &(WordsParams){0},
                                      .items = COUNT});
    float(*pairs)[2] = test_buffer_read(gpu, target);
    float moments[6] = {0};
    for (size_t i = 0; i < COUNT; i++) {
        assert_true(pairs[i][0] >= 0 && pairs[i][0] < 1);
        const float uniform = (pairs[i][0] - 0.5F) * sqrtf(12);
        const float neighbour = (pairs[(i + 1) % COUNT][0] - 0.5F) * sqrtf(12);
        const float normal = pairs[i][1];
        const float terms[] = {uniform, uniform * uniform, uniform * neighbour,
                               normal,  normal * normal,   powf(normal, 4) / 10};
        for (size_t j = 0; j < LAM_COUNT(terms); j++)
            moments[j] += terms[j] / COUNT;
    }
    assert_near("moments", moments, (double[]){0, 1, 0, 0, 1, 0.3}, 6, 5 / sqrt(COUNT), 0);
    free(pairs);
    lam_buffer_destroy(&unused);
    lam_buffer_destroy(&target);
}

static void a_profile_adds_up_each_pass(void **state)
{
    (void)state;
    lam_gpu *gpu = test_device_open((lam_gpu_desc){.profile = true, .memory_limit = 4 * LAM_MIB});
    lam_buffer *source = counting_buffer(gpu, 0, 1000);
    lam_buffer *target = counting_buffer(gpu, 0, 1000);
    assert_ok(lam_gpu_finish(gpu, &err));
    lam_gpu_profile_reset(gpu);
    for (int i = 0; i < 200; i++)
        words_add(gpu, whole(target), whole(source), 1000, 1);
    const lam_gpu_memory before = lam_gpu_memory_use(gpu);
    lam_gpu_rates rates;
    assert_ok(lam_gpu_measure(gpu, &rates, &err));
    assert_true(rates.bytes > 0 && rates.flops > 0);
    assert_int_equal(lam_gpu_memory_use(gpu).peak, before.peak);

    size_t count = 0;
    const lam_pass_time *pass = lam_gpu_profile(gpu, &count);
    assert_int_equal(count, 1);
    assert_string_equal(pass->name, "words.comp");
    assert_int_equal(pass->calls, 200);
    assert_int_equal(pass->bytes, 200 * 8000);
    assert_true(pass->seconds > 0);
    lam_buffer_destroy(&source);
    lam_buffer_destroy(&target);
    test_device_close(&gpu);
}

static void slow_dispatches_run_in_parts(void **state)
{
    (void)state;
    enum { WORDS_PER_ITEM = 4 };
    lam_gpu *gpu = test_device_open((lam_gpu_desc){.profile = true, .longest_dispatch = 1e-9});
    lg_schema *schema = NULL;
    lam_kernel *kernel = NULL;
    assert_ok(lam_schema_load("gpu/layout.yaml", (const lg_constant[]){{0}}, &schema, &err));
    const lam_kernel_desc desc = {.shader = "gpu/copy.comp",
                                  .schemas = {schema},
                                  .reads = {"BenchmarkSource"},
                                  .writes = {"BenchmarkTarget"},
                                  .params = "BenchmarkParams",
                                  .defines = {{"GROUP_SIZE", 1}}};
    assert_ok(lam_kernel_load(gpu, &desc, &kernel, &err));
    static const struct {
        uint32_t items, parts;
    } cases[] = {{1, 1}, {300, 1}, {1000, 4}, {70001, 256}};
    for (size_t i = 0; i < LAM_COUNT(cases); i++) {
        const size_t count = (size_t)cases[i].items * WORDS_PER_ITEM;
        uint32_t *words = words_counting(7, count);
        lam_buffer *source = test_buffer_create(gpu, words, count * sizeof *words);
        lam_buffer *target = test_buffer_create(gpu, NULL, count * sizeof *words);
        assert_ok(lam_gpu_finish(gpu, &err));
        lam_gpu_profile_reset(gpu);
        lam_dispatch(gpu, kernel,
                     &(lam_dispatch_desc){.reads = {{.buffer = source}},
                                          .writes = {{.buffer = target}},
                                          .params = &(BenchmarkParams){.items = cases[i].items},
                                          .items = cases[i].items,
                                          .flops = 1e6});
        assert_ok(lam_gpu_finish(gpu, &err));
        assert_int_equal(lam_gpu_profile(gpu, &(size_t){0})->calls, cases[i].parts);
        free(words);
        words = test_buffer_read(gpu, target);
        assert_counting(words, 7, count);
        free(words);
        lam_buffer_destroy(&source);
        lam_buffer_destroy(&target);
    }
    lg_schema_destroy(&schema);
    test_device_close(&gpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_buffers_are_zero),
        cmocka_unit_test(awkward_counts_are_covered),
        cmocka_unit_test(each_folded_group_runs_once),
        cmocka_unit_test(a_long_chain_keeps_its_order),
        cmocka_unit_test(each_step_sees_its_own_upload),
        cmocka_unit_test(streaming_waits_for_the_half_in_use),
        cmocka_unit_test(transfers_take_any_bytes),
        cmocka_unit_test(a_download_arrives_while_later_work_runs),
        cmocka_unit_test(random_numbers_have_their_moments),
        cmocka_unit_test(a_profile_adds_up_each_pass),
        cmocka_unit_test(slow_dispatches_run_in_parts),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
