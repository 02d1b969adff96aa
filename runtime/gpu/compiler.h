/* GLSL to SPIR-V, through the cache on disk. */
#ifndef LAM_GPU_COMPILER_H
#define LAM_GPU_COMPILER_H

#include "gpu/gpu.h"
#include "gpu/spirv.h"
#include "support/text.h"

/* Starts as {0}. shaderc is started by the first shader that the cache lacks. Several threads
 * may compile at once. */
typedef struct lam_compiler {
    struct shaderc_compiler *_Atomic shaderc;
} lam_compiler;

typedef enum lam_spirv_target { LAM_SPIRV_1_3, LAM_SPIRV_1_5 } lam_spirv_target;

typedef struct lam_shader {
    const char *name;     /* of `text`, in errors */
    const char *preamble; /* generated; it follows #version */
    const char *text;
    const char *host; /* optional: text that is compiled instead, and includes `text` */
    const lam_user_file *includes; /* optional; ends at a NULL path */
    bool from_user;                /* its errors are LAM_E_INPUT */
    lam_spirv_edit *edit;
    void *edit_user;
    lam_spirv_target target;
    bool rewrites_matrices; /* see matrix_rewrite.h; the preamble differs too */
} lam_shader;

bool lam_compile(lam_compiler *compiler, const lam_shader *shader, lam_spirv *spirv,
                 lam_error *err);
bool lam_compiler_has_khr_matrices(lam_compiler *compiler, lam_spirv_target target);
void lam_compiler_release(lam_compiler *compiler);

/* The user's file that is included by this name, or NULL. */
const lam_user_file *lam_shader_include(const lam_shader *shader, const char *name);
/* Appends all that the user's files hold, for a key. */
void lam_shader_add_includes(lg_text *key, const lam_shader *shader);

/* Turns the compiler's log into an error at the first line that it blames; always false. */
bool lam_shader_fail(const lam_shader *shader, const char *log, lam_error *err);

/* The name under which a shader's own text is included, and by which the log refers to it. */
#define LAM_SOURCE_NAME "lam_source"

#endif
