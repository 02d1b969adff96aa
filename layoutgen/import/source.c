#include "import/source.h"

#include <stdlib.h>
#include <string.h>

#include "support/shader_log.h"
#include "support/words.h"

enum { DEEPEST_INCLUDE = 64, MOST_ERRORS = 20 };

/* Commonest first. These kinds give way to #pragma shader_stage. */
static const struct {
    const char *name;
    shaderc_shader_kind kind;
} stages[] = {
    {"comp", shaderc_glsl_default_compute_shader},
    {"frag", shaderc_glsl_default_fragment_shader},
    {"vert", shaderc_glsl_default_vertex_shader},
    {"geom", shaderc_glsl_default_geometry_shader},
    {"tesc", shaderc_glsl_default_tess_control_shader},
    {"tese", shaderc_glsl_default_tess_evaluation_shader},
    {"mesh", shaderc_glsl_default_mesh_shader},
    {"task", shaderc_glsl_default_task_shader},
    {"rgen", shaderc_glsl_default_raygen_shader},
    {"rchit", shaderc_glsl_default_closesthit_shader},
    {"rahit", shaderc_glsl_default_anyhit_shader},
    {"rmiss", shaderc_glsl_default_miss_shader},
    {"rint", shaderc_glsl_default_intersection_shader},
    {"rcall", shaderc_glsl_default_callable_shader},
};

/* Declarations cut out of a shader have lost its #extension lines too. */
static const char bare_preamble[] = "#version 460\n"
                                    "#extension GL_EXT_scalar_block_layout : enable\n"
                                    "#extension GL_EXT_shader_explicit_arithmetic_types : enable\n"
                                    "#extension GL_EXT_nonuniform_qualifier : enable\n"
                                    "#ifdef VULKAN\n"
                                    "#extension GL_EXT_buffer_reference : enable\n"
                                    "#endif\n"
                                    "#line 1\n";

/* glslang would preprocess lines that end in a lone CR into one, directives and all. */
static void mend_line_ends(lg_text *text)
{
    for (size_t i = 0; !text->failed && i < text->length; i++)
        if (text->data[i] == '\r' && text->data[i + 1] != '\n')
            text->data[i] = '\n';
}

/* Includes. */

typedef struct includer {
    const shader_desc *desc;
    bool is_endless; /* from then on all fail, or each level would branch again */
} includer;

typedef struct included {
    shaderc_include_result result;
    lg_text path, content;
} included;

static bool load_included(included *file, const char *folder, size_t folder_length,
                          const char *name)
{
    lg_text_cut(&file->path, 0);
    lg_text_append(&file->path, folder, name[0] == '/' ? 0 : folder_length);
    const bool needs_slash = file->path.length && folder[folder_length - 1] != '/';
    lg_text_add(&file->path, "%s%s", needs_slash ? "/" : "", name);
    lg_text_cut(&file->content, 0);
    return !file->path.failed && lg_text_load(&file->content, file->path.data, LG_YAML_MAX_BYTES) &&
           file->content.length <= LG_YAML_MAX_BYTES;
}

static shaderc_include_result *open_include(void *user, const char *name, int type,
                                            const char *from, size_t depth)
{
    (void)type;
    includer *self = user;
    const shader_desc *desc = self->desc;
    included *file = calloc(1, sizeof *file);
    if (!file)
        return NULL;
    const char *slash = strrchr(from, '/');
    bool is_found = load_included(file, from, slash ? (size_t)(slash - from) + 1 : 0, name);
    for (size_t i = 0; !is_found && i < desc->include_folder_count; i++)
        is_found =
            load_included(file, desc->include_folders[i], strlen(desc->include_folders[i]), name);

    mend_line_ends(&file->content);

    /* A result without a name is an error, whose message is the content. */
    const char *content = "cannot read this file; name its folder with -I";
    self->is_endless |= depth > DEEPEST_INCLUDE;
    if (is_found && self->is_endless)
        content = "includes nest without end; add include guards";
    else if (is_found)
        content = shader_without_bom(file->content.data);
    const bool ok = is_found && !self->is_endless;
    file->result = (shaderc_include_result){ok ? file->path.data : "", ok ? file->path.length : 0,
                                            content, strlen(content), file};
    return &file->result;
}

static void close_include(void *user, shaderc_include_result *result)
{
    (void)user;
    included *file = result ? result->user_data : NULL;
    if (file) {
        lg_text_release(&file->path);
        lg_text_release(&file->content);
    }
    free(file);
}

/* Compiling. */

typedef shaderc_compilation_result_t translation(shaderc_compiler_t compiler, const char *text,
                                                 size_t length, shaderc_shader_kind stage,
                                                 const char *path, const char *entry,
                                                 shaderc_compile_options_t options);

static shaderc_compilation_result_t translate(const source *glsl, translation *into)
{
    const shader_desc *desc = glsl->desc;
    shaderc_compile_options_t options =
        glsl->text.failed ? NULL : shaderc_compile_options_initialize();
    if (!options)
        return NULL;
    /* Unoptimized code keeps its names and its unused blocks. */
    shaderc_compile_options_set_optimization_level(options, shaderc_optimization_level_zero);
    shaderc_compile_options_set_suppress_warnings(options);
    if (glsl->dialect == SOURCE_OPENGL)
        shaderc_compile_options_set_target_env(options, shaderc_target_env_opengl, 0);
    else
        shaderc_compile_options_set_target_env(options, shaderc_target_env_vulkan,
                                               shaderc_env_version_vulkan_1_2);
    if (glsl->as_desktop)
        shaderc_compile_options_set_forced_version_profile(options, 460, shaderc_profile_core);
    shaderc_compile_options_set_auto_bind_uniforms(options, glsl->dialect != SOURCE_VULKAN);
    shaderc_compile_options_set_auto_map_locations(options, glsl->dialect != SOURCE_VULKAN);
    includer includes = {.desc = desc};
    shaderc_compile_options_set_include_callbacks(options, open_include, close_include, &includes);
    if (glsl->ignores_readonly)
        shaderc_compile_options_add_macro_definition(options, "readonly", strlen("readonly"), "",
                                                     0);
    for (size_t i = 0; i < desc->macro_count; i++) {
        const char *macro = desc->macros[i];
        const size_t length = strcspn(macro, "=");
        const char *value = macro[length] ? macro + length + 1 : "1";
        shaderc_compile_options_add_macro_definition(options, macro, length, value, strlen(value));
    }
    shaderc_compilation_result_t result = into(glsl->compiler, glsl->text.data, glsl->text.length,
                                               glsl->stage, desc->path, "main", options);
    shaderc_compile_options_release(options);
    return result;
}

shaderc_compilation_result_t source_compile(const source *glsl)
{
    return translate(glsl, shaderc_compile_into_spv);
}

static void keep_preprocessed(const source *glsl, shader *module)
{
    shaderc_compilation_result_t result = translate(glsl, shaderc_compile_into_preprocessed_text);
    if (result && shaderc_result_get_length(result))
        module->preprocessed = lg_arena_copy(&module->arena, shaderc_result_get_bytes(result),
                                             shaderc_result_get_length(result));
    shaderc_result_release(result);
}

static bool complains_of(shaderc_compilation_result_t result, const char *words)
{
    return result && strstr(shaderc_result_get_error_message(result), words);
}

/* Makes up for a version that is older than SPIR-V, such as WebGL's, and for a missing main(). */
static shaderc_compilation_result_t compile_leniently(source *glsl)
{
    shaderc_compilation_result_t result = source_compile(glsl);
    if (complains_of(result, "SPIR-V require version")) {
        shaderc_result_release(result);
        glsl->as_desktop = true;
        result = source_compile(glsl);
    }
    if (complains_of(result, "Missing entry point")) {
        shaderc_result_release(result);
        lg_text_add(&glsl->text, "\nvoid main() {}\n");
        result = source_compile(glsl);
    }
    return result;
}

static void describe_error(lg_text *out, const lg_shader_error *error)
{
    lg_text path = {0}, content = {0};
    lg_text_add(&path, "%.*s", error->file_length, error->file);
    const bool is_read = !path.failed && lg_text_load(&content, path.data, LG_YAML_MAX_BYTES);
    const lg_place place =
        lg_shader_error_place(error, path.data, is_read ? shader_without_bom(content.data) : NULL);
    /* Past the last line, the compiler stumbles over text of its own. */
    if (is_read && place.line && !place.line_text && strstr(error->problem, "syntax error"))
        lg_diagnose(out, (lg_place){.file = path.data}, "error",
                    "the file ends inside a declaration; close every brace, and end with ';'");
    else
        lg_diagnose(out, place, "error", "%.*s", error->problem_length, error->problem);
    lg_text_add(out, "\n");
    lg_text_release(&path);
    lg_text_release(&content);
}

static void describe_errors(lg_text *out, const char *log)
{
    lg_shader_error error;
    if (!lg_shader_error_find(log, &error))
        lg_text_add(out, "%s", log);
    for (int count = 0; count < MOST_ERRORS && lg_shader_error_find(log, &error); count++) {
        if (strncmp(error.problem, "compilation terminated", (size_t)error.problem_length) != 0)
            describe_error(out, &error);
        log = error.rest;
    }
}

static bool has_version(const char *text)
{
    for (const char *line = text; *line; line += strcspn(line, "\r\n")) {
        line += strspn(line, " \t\r\n");
        for (const char *end; lg_after(line, "/*") && (end = strstr(line + 2, "*/"));)
            line = end + 2 + strspn(end + 2, " \t\r\n");
        if (line[0] == '#' && strncmp(line + 1 + strspn(line + 1, " \t"), "version", 7) == 0)
            return true;
    }
    return false;
}

/* The stage that the flag names, or the path as in "a.frag" and "a.frag.glsl"; else the count. */
static size_t named_stage(const shader_desc *desc)
{
    for (size_t i = 0; i < LG_COUNT(stages); i++) {
        const size_t length = strlen(stages[i].name);
        if (desc->stage && strcmp(desc->stage, stages[i].name) == 0)
            return i;
        for (const char *dot = desc->path; !desc->stage && (dot = strchr(dot, '.')) != NULL; dot++)
            if (strncmp(dot + 1, stages[i].name, length) == 0 &&
                (!dot[1 + length] || strcmp(dot + 1 + length, ".glsl") == 0))
                return i;
    }
    return LG_COUNT(stages);
}

static bool refuse_stage(shader *module, const char *name)
{
    char known[128];
    lg_text list = lg_text_over(known, sizeof known);
    for (size_t i = 0; i < LG_COUNT(stages); i++)
        lg_text_add(&list, "%s%s", i ? ", " : "", stages[i].name);
    return shader_report(module, "error", "unknown stage '%s'; use one of: %s", name, known);
}

/* Tries the stages from `first` to before `end` in every dialect. If all fail, the right one
 * usually got furthest, so its errors are kept. */
static bool search(source *glsl, shader *module, size_t first, size_t end)
{
    uint64_t furthest = 0;
    for (int dialect = 0; dialect < SOURCE_DIALECT_COUNT; dialect++) {
        for (size_t i = first; i < end; i++) {
            glsl->dialect = (source_dialect)dialect;
            glsl->stage = stages[i].kind;
            shaderc_compilation_result_t result = compile_leniently(glsl);
            module->arena.failed |= !result;
            if (!result)
                return false;
            const size_t size = shaderc_result_get_length(result);
            const char *errors = shaderc_result_get_error_message(result);
            lg_shader_error error;
            (void)lg_shader_error_find(errors, &error);
            if (size || !module->messages.length || error.line > furthest) {
                furthest = error.line;
                lg_text_cut(&module->messages, 0);
                describe_errors(&module->messages, size ? "" : errors);
            }
            if (size)
                keep_preprocessed(glsl, module);
            const bool ok = size && shader_reflect(module, shaderc_result_get_bytes(result), size);
            shaderc_result_release(result);
            if (size)
                return ok;
        }
    }
    return false;
}

bool source_open(source *glsl, shader *module, const shader_desc *desc, const char *text)
{
    const size_t stage = named_stage(desc);
    const bool is_named = stage < LG_COUNT(stages);
    *glsl = (source){.desc = desc};
    if (desc->stage && !is_named)
        return refuse_stage(module, desc->stage);
    glsl->compiler = shaderc_compiler_initialize();
    module->arena.failed |= !glsl->compiler;
    text = shader_without_bom(text);
    lg_text_add(&glsl->text, "%s%s\n", has_version(text) ? "" : bare_preamble, text);
    mend_line_ends(&glsl->text);
    const bool ok = glsl->compiler && search(glsl, module, is_named ? stage : 0,
                                             is_named ? stage + 1 : LG_COUNT(stages));
    if (ok && glsl->dialect == SOURCE_OPENGL)
        shader_report(module, "note",
                      "this does not compile for Vulkan, so it is read as for OpenGL");
    return ok;
}

void source_close(source *glsl)
{
    if (glsl->compiler)
        shaderc_compiler_release(glsl->compiler);
    lg_text_release(&glsl->text);
}
