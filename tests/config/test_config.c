#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "config/stored.h"
#include "support/check.h"

static const char *const grids[] = {"rect", "hex", NULL};

/* Asks for keys of every kind, as a model would. */
static void read_keys(lam_config *config)
{
    lam_node *root = lam_config_root(config);
    lam_node *data = lam_key_section(root, "data"), *train = lam_key_section(root, "train");
    lam_node_path(lam_key_find(data, "train"));
    lam_key_text(data, "label", NULL);
    lam_key_bool(data, "header", true);
    lam_node *layers = lam_key_require(root, "layers", "[{type: som}]");
    for (size_t i = 0; i < lam_node_count(layers); i++) {
        lam_node *layer = lam_node_at(layers, i);
        lam_node_text(lam_key_require(layer, "type", "som"));
        lam_key_choice(layer, "grid", grids, 0);
        lam_key_int_pair(layer, "size", (int64_t[]){4, 3}, 1, 100);
    }
    lam_key_int(train, "steps", 20, 1, INT64_MAX);
    lam_key_number(train, "rate", 0.5, 0, 1);
}

static bool try_reading(const char *yaml, const char *assignment, lam_config **config,
                        lam_error *err)
{
    const lam_config_origin origin = {
        .text = yaml, .length = strlen(yaml), .name = "c.yaml", .folder = "/project"};
    if (!lam_config_create(&origin, config, err) ||
        (assignment && !lam_config_set(*config, assignment, err)))
        return false;
    read_keys(*config);
    return lam_config_check_all(*config, err);
}

static char *filled_in(const char *yaml, const char *assignment)
{
    lam_config *config = NULL;
    char *text = NULL;
    assert_ok(try_reading(yaml, assignment, &config, &err));
    assert_ok(text = lam_config_emit(config, &err));
    lam_config_destroy(&config);
    return text;
}

static void assert_refused(const char *yaml, const char *assignment, const char *words)
{
    lam_config *config = NULL;
    assert_fails(try_reading(yaml, assignment, &config, &err), LAM_E_INPUT, words);
    lam_config_destroy(&config);
}

static const char plain[] = "data:\n  train: /project/a.csv\n  header: false\n"
                            "layers:\n  - type: som\n    grid: hex\n    size: [4, 3]\n"
                            "train:\n  steps: 15000\n  rate: 0.001\n";

static void every_spelling_is_saved_the_same(void **state)
{
    (void)state;
    const char *const spellings[] = {
        plain,
        "\xef\xbb\xbf"
        "data:\r\n  train: a.csv\r\n  header: No\r\nlayers:\r\n- type: som\r\n  grid: HEX\r\n"
        "train:\r\n  steps: 15_000\r\n  rate: 1e-3\r\n",
        "---\n{data: {train: ./a.csv, header: OFF}, layers: [{type: som, grid: 'Hex', size: ~}],\n"
        " train: {steps: 1.5e4, rate: \".001\"}} # a comment\n",
        "data:\t{train: a.csv, header: 0}\nlayers: [{type: som, grid: hex, size: [+4, 3.0]}]\n"
        "train:\n  steps:\t15000\t\n  rate: 1.0E-03",
    };
    for (size_t i = 0; i < LAM_COUNT(spellings); i++) {
        char *text = filled_in(spellings[i], NULL);
        assert_string_equal(text, plain);
        free(text);
    }
}

static void awkward_text_reads_back(void **state)
{
    (void)state;
    const char *const labels[] = {
        "'3'", "\"null\"",  "'a: b # c'", "'\"[x]\\'", "gr\xc3\xb6\xc3\x9f",
        "'-'", "\"a\\nb\"", "''"};
    const char *const meant[] = {"3", "null", "a: b # c", "\"[x]\\", "gr\xc3\xb6\xc3\x9f",
                                 "-", "a\nb", ""};
    for (size_t i = 0; i < LAM_COUNT(labels); i++) {
        char yaml[200];
        (void)snprintf(yaml, sizeof yaml, "layers: []\ndata:\n  label: %s", labels[i]);
        char *text = filled_in(yaml, NULL);
        lam_config *config = NULL;
        assert_ok(try_reading(text, NULL, &config, &err));
        lam_node *label = lam_key_find(lam_key_section(lam_config_root(config), "data"), "label");
        assert_string_equal(lam_node_text(label), meant[i]);
        assert_false(lam_node_is_number(label));
        lam_config_destroy(&config);
        free(text);
    }
}

static void mistakes_have_a_place_and_a_remedy(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"layers: []\ntrain:\n  stpes: 5",
         "c.yaml:3:3: error: unknown key 'stpes' in train; did you mean 'steps'?\n      stpes: 5"},
        {"layer: []", "c.yaml:1:1: error: unknown key 'layer' in the config; did you mean"},
        {"layers: []\nsteps: 5", "move it into train"},
        {"layers: []\ntrain: {quality: 5}", "or use one of steps, rate"},
        {"", "needs 'layers'; add it, as in `layers: [{type: som}]`"},
        {"layers: [{type: som, grid: hxe}]", "1:28: error: layers.0.grid cannot be 'hxe'; did"},
        {"layers: [{type: som, grid: triangular}]", "choose rect or hex"},
        {"layers: [{type: som, size: 12x8}]", "write a pair as [A, B]"},
        {"layers: [{type: som, size: [1, 2, 3]}]", "not a list of 3"},
        {"layers: [{type: som, size: [1, 101]}]", "layers.0.size.1 is too large at 101"},
        {"layers: [som]", "layers.0 must hold keys, not 'som'"},
        {"layers: []\ntrain:\n  steps: 15,000", "without commas"},
        {"layers: []\ntrain:\n  steps: 2.5", "must be a whole number"},
        {"layers: []\ntrain:\n  steps: 9223372036854775808", "too large"},
        {"layers: []\ntrain:\n  steps: -1e30", "too small"},
        {"layers: []\ntrain:\n  rate: nan", "must be a number"},
        {"layers: []\ntrain:\n  rate:0.1", "with a space after the colon"},
        {"layers: []\ndata:\n  header: maybe", "choose true or false"},
        {"layers: []\ndata:\n\ttrain: a.csv", "3:1: error: YAML does not allow a tab"},
        {"layers: []\ndata:\n  train: \xe2\x80\x9c"
         "a.csv\xe2\x80\x9d",
         "3:10: error: these are curly"},
        {"layers: []\ndata:\n\xc2\xa0\xc2\xa0train: a.csv", "no-break space"},
        {"a,b\n1,2\n", "this is not a config"},
    };
    for (size_t i = 0; i < LAM_COUNT(cases); i++)
        assert_refused(cases[i][0], NULL, cases[i][1]);
}

static void set_overrides_and_adds_keys(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"train.steps=9007199254740993", "steps: 9007199254740993\n"},
        {"train.steps = 7", "steps: 7\n"},
        {"train.steps=", "steps: 20\n"},
        {"train.rate=1e-5", "rate: 1.0e-05\n"},
        {"layers.0.size=[30,20]", "size: [30, 20]\n"},
        {"layers.som.grid=RECT", "grid: rect\n"},
        {"data.label=*a: #1", "label: \"*a: #1\"\n"},
    };
    for (size_t i = 0; i < LAM_COUNT(cases); i++) {
        char *text = filled_in(plain, cases[i][0]);
        if (!strstr(text, cases[i][1]))
            fail_msg("%s gave\n%s", cases[i][0], text);
        free(text);
    }
}

static void set_takes_paths_from_the_working_folder(void **state)
{
    (void)state;
    assert_int_equal(chdir("/"), 0);
    char *text = filled_in(plain, "data.train=b.csv");
    assert_non_null(strstr(text, "train: /b.csv\n"));
    free(text);
}

static void mistakes_in_set_point_at_the_flag(void **state)
{
    (void)state;
    assert_refused(plain, "train.step=5",
                   "override: error: unknown key 'step' in train; did you mean 'steps'?\n"
                   "    train.step=5\n          ^");
    assert_refused(plain, "train.steps=many", "\n    train.steps=many\n                ^");
    assert_refused(plain, "steps=5", "did you mean train.steps?");
    assert_refused(plain, "train.steps", "there is no '='");
    assert_refused(plain, "layers.1.size=3", "has no item '1'");
    assert_refused(plain, "train.steps.first=3", "has no parts");
    assert_refused(plain, "layers.0.size=[3,", "override: error:");
    assert_refused(plain, "train..steps=3", "a key is missing");
}

static void a_copy_has_the_overrides_but_no_defaults(void **state)
{
    (void)state;
    lam_config *config = NULL, *copy = NULL;
    char *text = NULL;
    assert_ok(try_reading("layers: []", "train.steps=3", &config, &err));
    assert_ok(lam_config_copy(config, &copy, &err));
    lam_config_destroy(&config);
    assert_ok(text = lam_config_emit(copy, &err));
    assert_string_equal(text, "layers: []\ntrain:\n  steps: 3\n");
    free(text);
    lam_config_destroy(&copy);
}

static void matching_names_the_first_change(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"train.steps=15e3", NULL},
        {"train.rate=0.7", NULL},
        {"data.train=/moved/a.csv", NULL},
        {"data.train=b.csv", "data.train is '/"},
        {"train.steps=5", "train.steps is '5', but the checkpoint has '15000'"},
        {"data.label=kind", "data.label is 'kind', but the checkpoint has nothing"},
        {"data={header: false}", "data.train is nothing"},
        {"layers=[]", "layers is a list of 0, but the checkpoint has a list of 1"},
    };
    lam_config *saved = NULL;
    assert_ok(lam_config_parse(plain, &saved, &err));
    for (size_t i = 0; i < LAM_COUNT(cases); i++) {
        lam_config *config = NULL;
        assert_ok(try_reading(plain, cases[i][0], &config, &err));
        if (cases[i][1])
            assert_fails(lam_config_match(config, saved, "rate", &err), LAM_E_INPUT, cases[i][1]);
        else
            assert_ok(lam_config_match(config, saved, "rate", &err));
        lam_config_destroy(&config);
    }
    lam_config_destroy(&saved);
}

static void a_sealed_config_reads_kept_files_only(void **state)
{
    (void)state;
    const char yaml[] = "kept: /nowhere/a.comp\nother: " LAMINA_SOURCE_DIR "/LICENSE";
    const lam_config_origin origin = {.text = yaml, .length = strlen(yaml), .is_sealed = true};
    lam_config *config = NULL;
    const char *text = NULL;
    assert_ok(lam_config_create(&origin, &config, &err));
    assert_ok(lam_config_keep_file(config, (lam_kept_file){"/nowhere/a.comp", "code"}, &err));
    assert_ok(lam_node_file(lam_key_find(lam_config_root(config), "kept"), &text, &err));
    assert_string_equal(text, "code");
    assert_fails(lam_node_file(lam_key_find(lam_config_root(config), "other"), &text, &err),
                 LAM_E_INPUT, "the model does not hold");
    lam_config_destroy(&config);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_is_saved_the_same),
        cmocka_unit_test(awkward_text_reads_back),
        cmocka_unit_test(mistakes_have_a_place_and_a_remedy),
        cmocka_unit_test(set_overrides_and_adds_keys),
        cmocka_unit_test(set_takes_paths_from_the_working_folder),
        cmocka_unit_test(mistakes_in_set_point_at_the_flag),
        cmocka_unit_test(a_copy_has_the_overrides_but_no_defaults),
        cmocka_unit_test(matching_names_the_first_change),
        cmocka_unit_test(a_sealed_config_reads_kept_files_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
