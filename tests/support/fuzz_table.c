#include "support/fuzz_table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "data/io/paths.h"
#include "data/table/load.h"

static void require(bool condition, const char *what)
{
    if (!condition) {
        (void)fprintf(stderr, "%s\n", what);
        abort();
    }
}

const char *fuzz_file(const uint8_t *data, size_t size)
{
    static int descriptor = -1;
    static char path[32];
    if (descriptor < 0) {
        descriptor = memfd_create("input", 0);
        (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    }
    require(ftruncate(descriptor, (off_t)size) == 0 &&
                pwrite(descriptor, data, size, 0) == (ssize_t)size,
            "cannot store the input");
    return path;
}

static void load_again(const char *path, const lam_load_desc *desc, const lam_table *table,
                       const lam_recipe *recipe)
{
    lam_error err = {0};
    lam_recipe *stored = NULL;
    lam_table *again = NULL;
    json_t *json = lam_recipe_to_json(recipe, &err);
    require(json && lam_recipe_from_json(json, "model", &stored, &err), err.message);
    /* Sampling passes over rows that may be wrong. */
    if (!table->file_rows) {
        const lam_new_data data = {.patterns = &path, .pattern_count = 1};
        require(lam_load_by_recipe(stored, &data, desc, &again, &err), err.message);
        require(again->rows == table->rows &&
                    memcmp(again->values, table->values,
                           table->rows * table->features * sizeof(float)) == 0,
                "the recipe gives other values than training had");
    }
    json_decref(json);
    lam_recipe_destroy(&stored);
    lam_table_destroy(&again);
}

static lam_error load(const char *path, const lam_frame *frame, const char *yaml)
{
    lam_error err = {0};
    lam_config *config = NULL;
    require(lam_config_parse(yaml, &config, &err), err.message);
    lam_source source = lam_source_read(lam_key_section(lam_config_root(config), "data"));
    require(lam_config_check_all(config, &err), err.message);

    lam_table *table = NULL;
    lam_recipe *recipe = NULL;
    const lam_load_desc desc = {.frame = frame};
    if (lam_load_source(&source, &desc, &table, &recipe, &err))
        load_again(path, &desc, table, recipe);
    else
        require(err.code != LAM_OK && strstr(err.message, "error: "), "a failure has no message");
    lam_table_destroy(&table);
    lam_recipe_destroy(&recipe);
    lam_config_destroy(&config);
    return err;
}

void fuzz_table(const char *format, const char *const *key_choices, const uint8_t *data,
                size_t size)
{
    size_t choice_count = 1;
    while (key_choices[choice_count])
        choice_count++;
    const char *path = fuzz_file(data, size);
    char yaml[256];
    (void)snprintf(yaml, sizeof yaml, "data: {train: %s, format: %s, %s}", path, format,
                   key_choices[size % choice_count]);
    (void)load(path, NULL, yaml);
}

lam_error fuzz_frame(const lam_frame *frame, const char *keys)
{
    char yaml[256];
    (void)snprintf(yaml, sizeof yaml, "data: {%s}", keys);
    return load(LAM_FRAME_PATH, frame, yaml);
}
