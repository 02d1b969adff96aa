#include "gpu/compiler.h"

#include <shaderc/shaderc.h>
#include <stdatomic.h>
#include <string.h>
#include <zlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "gpu/cache.h"
#include "gpu/embedded.h"
#include "gpu/matrix_rewrite.h"

enum { MAX_INCLUDE_DEPTH = 16 };

static const char preamble_name[] = "lam_preamble";

/* The embedded file whose path is `length` bytes of `folder`, then `name`. */
static const lam_embedded_file *find_embedded(const char *folder, size_t length, const char *name)
{
    for (const lam_embedded_file *file = lam_embedded_files; file->path; file++)
        if (strncmp(file->path, folder, length) == 0 && strcmp(file->path + length, name) == 0)
            return file;
    return NULL;
}

const char *lam_shader_text(const char *path)
{
    const lam_embedded_file *file = find_embedded("", 0, path);
    return file ? file->text : NULL;
}

const lam_user_file *lam_shader_include(const lam_shader *shader, const char *name)
{
    for (const lam_user_file *file = shader->includes; file && file->path; file++)
        if (strcmp(lam_path_name(file->path), name) == 0)
            return file;
    return NULL;
}

void lam_shader_add_includes(lg_text *key, const lam_shader *shader)
{
    for (const lam_user_file *file = shader->includes; file && file->path; file++)
        lg_text_add(key, "\n\2%s\n%s", lam_path_name(file->path), file->text);
}

/* A name is a path under shaders/, a file beside the built-in one that includes it, or one of the
 * user's files. An empty path tells shaderc that the text is an error. */
static lam_embedded_file find_include(const lam_shader *shader, const char *name, const char *from)
{
    if (strcmp(from, preamble_name) == 0 && strcmp(name, LAM_SOURCE_NAME) == 0)
        return (lam_embedded_file){LAM_SOURCE_NAME, shader->text};
    if (strcmp(from, LAM_SOURCE_NAME) == 0 && !shader->from_user)
        from = shader->name;
    const lam_embedded_file *file = find_embedded("", 0, name);
    if (!file)
        file = find_embedded(from, (size_t)(lam_path_name(from) - from), name);
    if (file)
        return *file;
    const lam_user_file *own = lam_shader_include(shader, lam_path_name(name));
    if (own)
        return (lam_embedded_file){lam_path_name(own->path), own->text};
    return (lam_embedded_file){"", "this file is unknown; list it in the layer's `includes`"};
}

typedef struct includer {
    const lam_shader *shader;
    bool is_endless;               /* from then on all fail, or each level would branch again */
    shaderc_include_result result; /* shaderc copies it before it asks again */
} includer;

static shaderc_include_result *resolve_include(void *user, const char *name, int type,
                                               const char *from, size_t depth)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    (void)type;
    includer *self = user;
    lam_embedded_file file = find_include(self->shader, name, from);
    self->is_endless |= depth > MAX_INCLUDE_DEPTH;
    if (self->is_endless)
        file = (lam_embedded_file){"",
                                   "files include each other without end; guard them with #ifndef"};
    if (strncmp(file.text, byte_order_mark, strlen(byte_order_mark)) == 0)
        file.text += strlen(byte_order_mark);
    self->result =
        (shaderc_include_result){file.path, strlen(file.path), file.text, strlen(file.text), NULL};
    return &self->result;
}

static void release_include(void *user, shaderc_include_result *result)
{
    (void)user;
    (void)result;
}

static void start_shaderc(lam_compiler *compiler)
{
    shaderc_compiler_t none = NULL, own = shaderc_compiler_initialize();
    if (own && !atomic_compare_exchange_strong(&compiler->shaderc, &none, own))
        shaderc_compiler_release(own); /* another thread was first */
}

static bool run_shaderc(lam_compiler *compiler, const lam_shader *shader, const char *source,
                        lam_spirv *spirv, lam_error *err)
{
    if (!compiler->shaderc)
        start_shaderc(compiler);
    shaderc_compile_options_t options = shaderc_compile_options_initialize();
    shaderc_compilation_result_t result = NULL;
    includer includes = {.shader = shader};
    if (compiler->shaderc && options) {
        /* No optimizer: drivers have their own, and shaderc 2023.2's crashes on matrix kernels. */
        shaderc_compile_options_set_target_env(options, shaderc_target_env_vulkan,
                                               shader->target == LAM_SPIRV_1_5
                                                   ? shaderc_env_version_vulkan_1_2
                                                   : shaderc_env_version_vulkan_1_1);
        shaderc_compile_options_set_suppress_warnings(options);
        shaderc_compile_options_set_include_callbacks(options, resolve_include, release_include,
                                                      &includes);
        result = shaderc_compile_into_spv(compiler->shaderc, source, strlen(source),
                                          shaderc_compute_shader, preamble_name, "main", options);
    }
    shaderc_compile_options_release(options);
    if (!result)
        return lam_fail(err, LAM_E_MEMORY, "the shader compiler ran out of memory");
    if (shaderc_result_get_compilation_status(result) == shaderc_compilation_status_success) {
        spirv->bytes = shaderc_result_get_length(result);
        spirv->words = lam_alloc(spirv->bytes, 1, err);
        if (spirv->words)
            memcpy(spirv->words, shaderc_result_get_bytes(result), spirv->bytes);
    } else {
        lam_shader_fail(shader, shaderc_result_get_error_message(result), err);
    }
    shaderc_result_release(result);
    return spirv->words != NULL;
}

/* Names each file that `text` may come to include, with a checksum of it. Any mention of a file's
 * name counts, which can only make a key stricter than it need be. */
static void add_built_in_includes(lg_text *key, const char *text)
{
    for (const lam_embedded_file *file = lam_embedded_files; file->path; file++) {
        char mention[256];
        char entry[256];
        snprintf(mention, sizeof mention, "%s\"", lam_path_name(file->path));
        snprintf(entry, sizeof entry, "\n\1%s ", file->path);
        if (key->failed || !strstr(text, mention) || strstr(key->data, entry))
            continue;
        lg_text_add(key, "%s%08lx", entry,
                    crc32_z(0, (const Bytef *)file->text, strlen(file->text)));
        add_built_in_includes(key, file->text);
    }
}

bool lam_compile(lam_compiler *compiler, const lam_shader *shader, lam_spirv *spirv, lam_error *err)
{
    *spirv = (lam_spirv){0};
    char *source = lam_format(err, "#version 450\n%s%s", shader->preamble,
                              shader->host ? shader->host : "#include \"" LAM_SOURCE_NAME "\"\n");
    if (!source)
        return false;
    lg_text text = {0};
    lg_text_add(&text, "%s %d %s\n%s%s", LAMINA_SHADER_COMPILER, shader->target,
                shader->from_user ? "" : shader->name, source, shader->text);
    lam_shader_add_includes(&text, shader);
    add_built_in_includes(&text, source);
    add_built_in_includes(&text, shader->text);
    for (const lam_user_file *file = shader->includes; file && file->path; file++)
        add_built_in_includes(&text, file->text);
    const lam_cache_key key = {"spv", text.data, text.length};
    bool ok = !text.failed || lam_fail_memory(err);
    if (ok && !(spirv->words = lam_cache_load(key, &spirv->bytes))) {
        ok = run_shaderc(compiler, shader, source, spirv, err) &&
             (!shader->rewrites_matrices || lam_matrix_rewrite(spirv, err));
        if (ok)
            lam_cache_store(key, spirv->words, spirv->bytes);
    }
    ok = ok && lam_spirv_describe(spirv, err);
    lg_text_release(&text);
    free(source);
    return ok;
}

/* The probe answers through its workgroup size, so that a "no" is cached like any other shader. */
bool lam_compiler_has_khr_matrices(lam_compiler *compiler, lam_spirv_target target)
{
    const char *name = "gpu/probe_matrices.comp";
    const lam_shader shader = {
        .name = name, .preamble = "", .text = lam_shader_text(name), .target = target};
    lam_spirv spirv = {0};
    lam_error ignored;
    const bool has =
        shader.text && lam_compile(compiler, &shader, &spirv, &ignored) && spirv.group_size[0] == 2;
    free(spirv.words);
    return has;
}

void lam_compiler_release(lam_compiler *compiler)
{
    if (compiler->shaderc)
        shaderc_compiler_release(compiler->shaderc);
    compiler->shaderc = NULL;
}
