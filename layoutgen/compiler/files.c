/* Finds and parses a schema's file and those that it includes. */
#include <errno.h>
#include <string.h>

#include "compiler/read_value.h"

typedef struct loader {
    lg_schema *schema;
    const lg_schema_desc *desc;
    lg_table by_path; /* of files, by each path that has led to them */
    size_t bytes;     /* read so far */
} loader;

static size_t folder_length(const char *path)
{
    size_t length = strlen(path);
    while (length && path[length - 1] != '/' && path[length - 1] != '\\')
        length--;
    return length;
}

const char *lg_base_name(const char *path)
{
    return path + folder_length(path);
}

/* Candidate 0 lies beside the including file, and the others in the include folders. */
static const char *candidate_path(const loader *l, const lg_file *includer, const char *name,
                                  size_t candidate)
{
    const bool is_absolute = name[0] == '/' || name[0] == '\\' || name[1] == ':';
    const char *beside = includer->yaml.file;
    if (is_absolute)
        return name;
    if (candidate)
        return lg_arena_format(&l->schema->arena, "%s/%s", l->desc->include_folders[candidate - 1],
                               name);
    return lg_arena_format(&l->schema->arena, "%.*s%s", (int)folder_length(beside), beside, name);
}

static bool read_text(const loader *l, const char *path, lg_text *text)
{
    const lg_schema_desc *desc = l->desc;
    if (!desc->read_include && (desc->path || desc->include_folder_count))
        return lg_text_load(text, path, LG_YAML_MAX_BYTES);
    const char *given = desc->read_include ? desc->read_include(path, desc->user) : NULL;
    if (given)
        lg_text_add(text, "%s", given);
    errno = ENOENT;
    return given != NULL;
}

/* Links and ".." give one file many paths, so a file is known by its name and its text. */
static lg_file *find_same(const loader *l, const char *path, const lg_text *text)
{
    const uint32_t hash = lg_hash(text->length ? text->data : "");
    for (size_t i = 0; i < l->schema->opened.count; i++) {
        lg_file *file = l->schema->opened.items[i];
        const lg_yaml *yaml = &file->yaml;
        if (file->length == text->length && file->hash == hash &&
            strcmp(lg_base_name(yaml->file), lg_base_name(path)) == 0)
            return file;
    }
    return NULL;
}

static void load_includes(loader *l, lg_file *file, uint32_t depth);

static lg_file *open_file(loader *l, const char *path, const lg_text *text, uint32_t depth)
{
    lg_schema *schema = l->schema;
    lg_file *file = lg_arena_alloc(&schema->arena, 1, sizeof *file);
    if (!file)
        return NULL;
    LG_PUSH(schema, schema->opened, file);
    const char *content = text->length ? text->data : "";
    *file = (lg_file){.length = text->length, .hash = lg_hash(content), .is_open = true};
    if (lg_yaml_parse(&file->yaml, &schema->arena, path, content, text->length))
        load_includes(l, file, depth);
    else
        lg_report_at(schema, file->yaml.problem_place, file->yaml.problem);
    file->is_open = false;
    LG_PUSH(schema, schema->files, file);
    return file;
}

static lg_file *open_included(loader *l, const lg_yaml_node *name, const char *path,
                              const lg_text *text, uint32_t depth)
{
    lg_file *file = find_same(l, path, text);
    l->bytes += text->length;
    if (l->bytes > LG_YAML_MAX_BYTES)
        lg_report(l->schema, name, "with '%.60s' the schema is larger than %d MiB; include less",
                  name->text, LG_YAML_MAX_BYTES >> 20);
    else if (file)
        return file;
    else if (depth >= LG_MAX_NESTING)
        lg_report(l->schema, name, "includes are nested more than %d deep; flatten them",
                  LG_MAX_NESTING);
    else if (l->schema->opened.count >= LG_MAX_FILES)
        lg_report(l->schema, name, "the schema has more than %d files; merge some", LG_MAX_FILES);
    else
        return open_file(l, path, text, depth + 1);
    return NULL;
}

static void load_include(loader *l, const lg_file *includer, const lg_yaml_node *name,
                         uint32_t depth)
{
    lg_text text = {0};
    const char *path = NULL;
    lg_file *file = NULL;
    bool is_read = false;
    for (size_t i = 0; !file && !is_read && i <= l->desc->include_folder_count; i++) {
        path = candidate_path(l, includer, name->text, i);
        if (!path)
            break;
        lg_text_cut(&text, 0);
        file = lg_table_find(&l->by_path, path);
        is_read = !file && read_text(l, path, &text);
    }
    l->schema->arena.failed |= text.failed;
    if (is_read && !text.failed)
        file = open_included(l, name, path, &text, depth);
    else if (!file)
        lg_report(l->schema, name,
                  "cannot read '%.200s' (%s); give its path from this file's folder", name->text,
                  strerror(errno));
    if (file && file->is_open)
        lg_report(l->schema, name,
                  "'%.60s' would include itself; move what the files share into another one",
                  name->text);
    else if (file)
        lg_table_put(&l->by_path, &l->schema->arena, path, file);
    lg_text_release(&text);
}

static void load_includes(loader *l, lg_file *file, uint32_t depth)
{
    const lg_yaml_node *list = lg_yaml_find(file->yaml.root, "include");
    for (size_t i = 0; i < lg_item_count(list) && !l->schema->error_count; i++) {
        const lg_yaml_node *name = lg_item(list, i);
        if (name->text[0])
            load_include(l, file, name, depth);
        else
            lg_report(l->schema, name, "expected a file; write 'include: [common.yaml]'");
    }
}

void lg_load_files(lg_schema *schema, const lg_schema_desc *desc)
{
    const char *path = desc->path ? desc->path : "schema";
    lg_text text = {0};
    if (desc->text) {
        lg_text_append(&text, desc->text,
                       desc->length > LG_YAML_MAX_BYTES ? LG_YAML_MAX_BYTES + 1 : desc->length);
    } else if (!lg_text_load(&text, path, LG_YAML_MAX_BYTES)) {
        const char *problem = lg_arena_format(
            &schema->arena, "cannot read the file (%s); check the path", strerror(errno));
        lg_report_at(schema, (lg_place){.file = path}, problem ? problem : "");
    }
    schema->arena.failed |= text.failed;
    if (!schema->error_count && !text.failed)
        schema->root = open_file(&(loader){schema, desc, .bytes = text.length}, path, &text, 1);
    lg_text_release(&text);
}
