/* No driver, a lost device, too little memory, a bad shader, and a caller's mistakes. */
#include <stdlib.h>

#include "base/memory.h"
#include "gpu/words.h"

static lam_gpu *open_with(const char *variable, const char *value)
{
    setenv(variable, value, 1);
    lam_gpu *gpu = test_device_open((lam_gpu_desc){0});
    unsetenv(variable);
    return gpu;
}

static void devices_are_chosen_by_number_or_name(void **state)
{
    (void)state;
    lam_gpu_info infos[1];
    size_t count = 0;
    assert_ok(lam_gpu_list(infos, LAM_COUNT(infos), &count, &err));
    assert_int_equal(count, 1);
    const char *const spellings[] = {"0", infos[0].name + 1};
    lam_gpu *gpu = NULL;
    for (size_t i = 0; i < LAM_COUNT(spellings); i++) {
        assert_ok(lam_gpu_create(&(lam_gpu_desc){.device = spellings[i], .spread = 5}, &gpu, &err));
        assert_string_equal(lam_gpu_describe(gpu)->name, infos[0].name);
        lam_gpu_destroy(&gpu);
    }
    assert_fails(lam_gpu_create(&(lam_gpu_desc){.device = "abacus"}, &gpu, &err), LAM_E_INPUT,
                 infos[0].name);
    assert_fails(lam_gpu_create(&(lam_gpu_desc){.device = "99"}, &gpu, &err), LAM_E_INPUT, "'99'");
    assert_null(gpu);
}

static void a_lost_device_stays_lost(void **state)
{
    (void)state;
    lam_gpu *gpu = open_with("LAMINA_FAULT_SUBMISSION", "2");
    lam_buffer *buffer = test_buffer_create(gpu, NULL, 64);
    lam_gpu_submit(gpu);
    uint32_t word = 7;
    for (int i = 0; i < 2; i++) {
        lam_download(gpu, &word, (lam_slice){buffer, 0, sizeof word});
        assert_fails(lam_gpu_finish(gpu, &err), LAM_E_DEVICE, "the option `resume`");
    }
    assert_int_equal(word, 7);
    lam_buffer_destroy(&buffer);
    test_device_close(&gpu);
}

/* The injected loss shows that a submission happened with no call to ask for one. */
static void heavy_work_is_submitted_in_parts(void **state)
{
    (void)state;
    lam_gpu *gpu = open_with("LAMINA_FAULT_SUBMISSION", "3");
    lam_kernel *kernel = NULL;
    assert_ok(lam_kernel_load(gpu, &(lam_kernel_desc){.shader = "idle", .source = "void main() {}"},
                              &kernel, &err));
    for (int i = 0; i < 20; i++)
        lam_dispatch(gpu, kernel, &(lam_dispatch_desc){.items = 1, .flops = 1e3});
    assert_ok(lam_gpu_report(gpu, &err));
    for (int i = 0; i < 2; i++)
        lam_dispatch(gpu, kernel, &(lam_dispatch_desc){.items = 1, .flops = 1e12});
    assert_fails(lam_gpu_report(gpu, &err), LAM_E_DEVICE, "lost");
    test_device_close(&gpu);
}

/* Without the validation layers, built-in kernels are built in threads. */
static void a_failed_build_is_reported(void **state)
{
    (void)state;
    lg_schema *schema = NULL;
    assert_ok(lam_schema_load("gpu/layout.yaml", (const lg_constant[]){{0}}, &schema, &err));
    lam_kernel_desc desc = {.shader = "gpu/copy.comp",
                            .schemas = {schema},
                            .reads = {"BenchmarkSource"},
                            .writes = {"BenchmarkTarget"},
                            .params = "BenchmarkParams",
                            .defines = {{"GROUP_SIZE", 64}}};
    lam_gpu *gpu = NULL;
    lam_kernel *kernel = NULL;
    assert_ok(lam_gpu_create(&(lam_gpu_desc){0}, &gpu, &err));
    for (desc.defines[0].value = 1; desc.defines[0].value < 12; desc.defines[0].value++)
        assert_ok(lam_kernel_load(gpu, &desc, &kernel, &err));
    assert_ok(lam_gpu_finish(gpu, &err));
    desc.writes[0] = NULL;
    assert_fails(lam_kernel_load(gpu, &desc, &kernel, &err) && lam_gpu_finish(gpu, &err),
                 LAM_E_INTERNAL, "target");
    lam_gpu_destroy(&gpu);
    lg_schema_destroy(&schema);
}

static void a_refused_buffer_leaves_the_device_usable(void **state)
{
    (void)state;
    setenv("LAMINA_FAULT_ALLOCATION", "1", 1);
    lam_gpu *gpu = test_device_open((lam_gpu_desc){.memory_limit = 3 * LAM_MIB});
    unsetenv("LAMINA_FAULT_ALLOCATION");
    const lam_buffer_desc desc = {"the codebook", 2 * LAM_MIB};
    lam_buffer *first = NULL;
    lam_buffer *second = NULL;
    assert_fails(lam_buffer_create(gpu, &desc, &first, &err), LAM_E_LIMIT, "the codebook (2 MiB)");
    assert_ok(lam_buffer_create(gpu, &desc, &first, &err));
    assert_fails(lam_buffer_create(gpu, &desc, &second, &err), LAM_E_LIMIT, "1 of the 3 MiB");
    assert_fails(lam_buffer_create(gpu, &(lam_buffer_desc){"all", UINT64_MAX}, &second, &err),
                 LAM_E_LIMIT, "at most");
    lam_buffer_destroy(&first);
    assert_int_equal(lam_gpu_memory_use(gpu).used, 0);
    assert_int_equal(lam_gpu_memory_use(gpu).peak, 2 * LAM_MIB);
    assert_ok(lam_gpu_finish(gpu, &err));
    test_device_close(&gpu);
}

static void a_failure_to_stage_is_reported(void **state)
{
    (void)state;
    lam_gpu *gpu = open_with("LAMINA_FAULT_ALLOCATION", "2");
    lam_buffer *buffer = test_buffer_create(gpu, "word", 4);
    assert_fails(lam_gpu_finish(gpu, &err), LAM_E_LIMIT, "stage a transfer");
    lam_buffer_destroy(&buffer);
    test_device_close(&gpu);
}

static void bad_slices_are_kept_from_the_driver(void **state)
{
    (void)state;
    static const struct {
        uint64_t offset, bytes;
        const char *complaint;
    } cases[] = {{4, 16, "no multiple"}, {0, 0, "past the limit"}, {1024, 1024, "of a buffer of"}};
    for (size_t i = 0; i < LAM_COUNT(cases); i++) {
        lam_gpu *gpu = open_with("LAMINA_BINDING_LIMIT", "1024");
        lam_buffer *buffer = test_buffer_create(gpu, NULL, 1024);
        words_add(gpu, (lam_slice){buffer, cases[i].offset, cases[i].bytes},
                  (lam_slice){buffer, 0, 4}, 1, 0);
        assert_fails(lam_gpu_finish(gpu, &err), LAM_E_INTERNAL, cases[i].complaint);
        lam_buffer_destroy(&buffer);
        test_device_close(&gpu);
    }
}

static void shader_errors_point_into_the_users_text(void **state)
{
    (void)state;
    lam_gpu *gpu = test_device_open((lam_gpu_desc){0});
    static const char *const cases[][2] = {
        {"#include \"common/index.glsl\"\r\nvoid main()\r\n{\r\n    uint items = item;\r\n}\r\n",
         "words.comp:4:18: error: 'item' : undeclared"},
        {"void main() { source.words[0] = 1; }", "words.comp:1: error:"},
        {"\n#include \"mine.glsl\"\nvoid main() {}", "words.comp:2:"},
        {"#include \"lam_source\"\n", "words.comp:1:"},
        {"void mian() {}", "words.comp: error:"},
    };
    lam_kernel *kernel = NULL;
    for (size_t i = 0; i < LAM_COUNT(cases); i++)
        assert_fails(words_kernel_load(gpu, cases[i][0], &kernel, &err), LAM_E_INPUT, cases[i][1]);
    assert_ok(words_kernel_load(gpu, "void main() {}", &kernel, &err));
    test_device_close(&gpu);
}

static void shared_memory_is_held_to_the_limit(void **state)
{
    (void)state;
    lam_gpu *gpu = test_device_open((lam_gpu_desc){0});
    const uint32_t limit = lam_gpu_describe(gpu)->shared_bytes;
    for (uint32_t excess = 0; excess < 2; excess++) {
        enum { RECORD_BYTES = 64 + 2 * 3 * 8 + 3 * 4 + 4 };
        char source[512], bytes[32];
        snprintf(source, sizeof source,
                 "struct Record { mat4 a; uvec2 b[2][3]; int c[3]; bool d; };\n"
                 "shared Record records[2]; shared float rest[%u];\n"
                 "void main() { rest[gl_LocalInvocationIndex] = records[1].a[0].x; }",
                 (limit - 2 * RECORD_BYTES) / 4 + excess);
        snprintf(bytes, sizeof bytes, "take %u bytes", limit + 4);
        lam_kernel *kernel = NULL;
        if (excess)
            assert_fails(words_kernel_load(gpu, source, &kernel, &err), LAM_E_LIMIT, bytes);
        else
            assert_ok(words_kernel_load(gpu, source, &kernel, &err));
    }
    test_device_close(&gpu);
}

/* Last, since it takes the drivers away for good. */
static void no_driver_is_explained(void **state)
{
    (void)state;
    setenv("VK_DRIVER_FILES", "/nonexistent.json", 1);
    setenv("VK_ICD_FILENAMES", "/nonexistent.json", 1);
    lam_gpu_info info;
    size_t count = 1;
    assert_ok(lam_gpu_list(&info, 1, &count, &err));
    assert_int_equal(count, 0);
    lam_gpu *gpu = NULL;
    assert_fails(lam_gpu_create(&(lam_gpu_desc){0}, &gpu, &err), LAM_E_DEVICE,
                 "mesa-vulkan-drivers");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_are_chosen_by_number_or_name),
        cmocka_unit_test(a_lost_device_stays_lost),
        cmocka_unit_test(heavy_work_is_submitted_in_parts),
        cmocka_unit_test(a_failed_build_is_reported),
        cmocka_unit_test(a_refused_buffer_leaves_the_device_usable),
        cmocka_unit_test(a_failure_to_stage_is_reported),
        cmocka_unit_test(bad_slices_are_kept_from_the_driver),
        cmocka_unit_test(shader_errors_point_into_the_users_text),
        cmocka_unit_test(shared_memory_is_held_to_the_limit),
        cmocka_unit_test(no_driver_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
