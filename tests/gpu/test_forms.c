/* Shaders for features that the test's device may lack must at least compile. */
#include <stdlib.h>
#include <string.h>

#include "gpu/compiler.h"
#include "gpu/preamble.h"
#include "support/check.h"

enum { MAX_IDS = 4096 };

/* Numbers from SPV_KHR_cooperative_matrix, SPV_NV_cooperative_matrix and the core specification. */
enum { KHR_TYPE = 4456, KHR_LOAD, KHR_STORE, KHR_MULTIPLY_ADD, KHR_LENGTH, KHR_CAPABILITY = 6022 };
enum {
    FIRST_NV = 5357,
    LAST_NV = 5362,
    CAPABILITY = 17,
    TYPE_FLOAT = 22,
    CONSTANT = 43,
    LOAD = 61
};

/* Describes a module's matrix instructions in words. */
static void describe_matrices(const lam_spirv *spirv, lg_text *out)
{
    const uint32_t bound = spirv->words[3];
    assert_in_range(bound, 1, MAX_IDS);
    uint32_t meaning[MAX_IDS] = {0}; /* a constant's value, a float's bits, or a matrix's use */
    const uint32_t *end = spirv->words + spirv->bytes / sizeof *end;
    const uint32_t *word = spirv->words + 5;
    for (; word < end; word += *word >> 16) {
        const uint32_t opcode = *word & 0xffff;
        assert_not_in_range(opcode == CAPABILITY ? word[1] : opcode, FIRST_NV, LAST_NV);
        if (opcode == CAPABILITY && word[1] == KHR_CAPABILITY) {
            lg_text_add(out, "capability;");
        } else if (opcode == TYPE_FLOAT) {
            meaning[word[1]] = word[2];
        } else if (opcode == CONSTANT) {
            assert_in_range(word[2], 1, bound - 1);
            meaning[word[2]] = word[3];
        } else if (opcode == LOAD) {
            meaning[word[2]] = meaning[word[1]];
        } else if (opcode == KHR_TYPE) {
            meaning[word[1]] = meaning[word[6]];
            lg_text_add(out, " use %u: %u bits, scope %u, %ux%u;", meaning[word[6]],
                        meaning[word[2]], meaning[word[3]], meaning[word[4]], meaning[word[5]]);
        } else if (opcode == KHR_LOAD) {
            lg_text_add(out, " load %u: layout %u, stride %u;", meaning[word[1]], meaning[word[4]],
                        meaning[word[5]]);
        } else if (opcode == KHR_MULTIPLY_ADD) {
            lg_text_add(out, " %u * %u + %u;", meaning[word[3]], meaning[word[4]],
                        meaning[word[5]]);
        } else if (opcode == KHR_LENGTH) {
            lg_text_add(out, " length of %u;", meaning[word[3]]);
        }
    }
    assert_ptr_equal(word, end);
}

static void assert_khr_benchmark(const lam_spirv *spirv)
{
    char words[1024];
    lg_text text = lg_text_over(words, sizeof words);
    describe_matrices(spirv, &text);
    static const char *const phrases[] = {
        "capability;",
        "use 0: 16 bits, scope 3, 16x16;",
        "use 1: 16 bits, scope 3, 16x16;",
        "use 2: 32 bits, scope 3, 16x16;",
        "load 0: layout 0, stride 2; load 1: layout 1, stride 2; 0 * 1 + 2; length of 2;",
    };
    for (size_t i = 0; i < LG_COUNT(phrases); i++)
        if (!strstr(words, phrases[i]))
            fail_msg("\"%s\" lacks \"%s\"", words, phrases[i]);
    assert_non_null(memmem(spirv->words, spirv->bytes, "SPV_KHR_cooperative_matrix", 27));
}

static bool compile_benchmark(lam_matrix_form form, bool rewrites, lam_spirv_target target,
                              lam_error *err)
{
    const lam_gpu_info info = {.subgroup_size = 32,
                               .subgroup_operations = true,
                               .float16 = true,
                               .matrices = form,
                               .rewrites_matrices = rewrites,
                               .matrix_shape = {16, 16, 16}};
    lg_schema *schema = NULL;
    assert_true(lam_schema_load("gpu/layout.yaml", NULL, &schema, err));
    const lam_kernel_desc desc = {.shader = "gpu/multiply_matrices.comp",
                                  .schemas = {schema},
                                  .reads = {"BenchmarkSource"},
                                  .writes = {"BenchmarkTarget"},
                                  .params = "BenchmarkParams",
                                  .defines = {{"GROUP_SIZE", 128}, {"CHAINS", 2}, {"LINKS", 2}}};
    lam_signature signature;
    assert_true(lam_signature_resolve(&desc, &signature, err));
    lg_text preamble = {0};
    lam_preamble_write(&preamble, &info, &desc, &signature);
    const lam_shader shader = {.name = desc.shader,
                               .preamble = preamble.data,
                               .text = lam_shader_text(desc.shader),
                               .target = target,
                               .rewrites_matrices = rewrites};
    lam_compiler compiler = {0};
    lam_spirv spirv;
    const bool ok = lam_compile(&compiler, &shader, &spirv, err);
    assert_true(!ok || spirv.uses_matrices);
    if (ok && form == LAM_MATRIX_KHR)
        assert_khr_benchmark(&spirv);
    free(spirv.words);
    lam_compiler_release(&compiler);
    lg_text_release(&preamble);
    lg_schema_destroy(&schema);
    return ok;
}

static void the_nv_form_compiles_for_both_targets(void **state)
{
    (void)state;
    assert_ok(compile_benchmark(LAM_MATRIX_NV, false, LAM_SPIRV_1_3, &err));
    assert_ok(compile_benchmark(LAM_MATRIX_NV, false, LAM_SPIRV_1_5, &err));
}

static void the_khr_form_compiles_if_the_probe_says_so(void **state)
{
    (void)state;
    lam_compiler compiler = {0};
    lam_error err;
    const bool is_known = lam_compiler_has_khr_matrices(&compiler, LAM_SPIRV_1_5);
    print_message("the compiler %s the KHR form\n", is_known ? "has" : "lacks");
    assert_int_equal(compile_benchmark(LAM_MATRIX_KHR, false, LAM_SPIRV_1_5, &err), is_known);
    lam_compiler_release(&compiler);
}

static void an_old_compilers_matrices_become_the_khr_form(void **state)
{
    (void)state;
    lam_compiler compiler = {0};
    const bool is_needed = !lam_compiler_has_khr_matrices(&compiler, LAM_SPIRV_1_5);
    lam_compiler_release(&compiler);
    assert_ok(compile_benchmark(LAM_MATRIX_KHR, is_needed, LAM_SPIRV_1_3, &err));
    assert_ok(compile_benchmark(LAM_MATRIX_KHR, is_needed, LAM_SPIRV_1_5, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nv_form_compiles_for_both_targets),
        cmocka_unit_test(the_khr_form_compiles_if_the_probe_says_so),
        cmocka_unit_test(an_old_compilers_matrices_become_the_khr_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
