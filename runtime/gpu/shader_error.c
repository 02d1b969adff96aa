/* Turns the compiler's log into an error in the author's file, with a remedy where one is known. */
#include <string.h>

#include "base/memory.h"
#include "gpu/compiler.h"
#include "support/shader_log.h"

/* The file that the log calls `name`, if it is one that the shader's author can mend. */
static lam_user_file find_user_file(const lam_shader *shader, const char *name)
{
    const lam_user_file *included = lam_shader_include(shader, name);
    if (strcmp(name, LAM_SOURCE_NAME) == 0)
        return (lam_user_file){shader->name, shader->text};
    if (included)
        return *included;
    return (lam_user_file){name, shader->from_user ? NULL : lam_shader_text(name)};
}

static const char *find_remedy(const char *problem, size_t length)
{
    static const char *const remedies[][2] = {
        {"undeclared identifier",
         "; check its spelling, or list its block in the pass's `reads` or `writes`"},
        {"readonly", "; list its block in the pass's `writes`"},
        {"unexpected end of file", "; close every brace"},
        {"#version", "; remove it, as Lamina adds its own"},
        {"'main' : function", "; call it `void lam_main(uint item)`"},
        {"No function definition", "; a pass must define `void lam_main(uint item)`"},
    };
    for (size_t i = 0; i < LAM_COUNT(remedies); i++)
        if (memmem(problem, length, remedies[i][0], strlen(remedies[i][0])))
            return remedies[i][1];
    return "";
}

bool lam_shader_fail(const lam_shader *shader, const char *log, lam_error *err)
{
    lg_shader_error error;
    (void)lg_shader_error_find(log, &error);
    char name[256];
    snprintf(name, sizeof name, "%.*s", error.file_length, error.file);
    const lam_user_file file = find_user_file(shader, name);
    const lam_place place = file.text ? lg_shader_error_place(&error, file.path, file.text)
                                      : (lam_place){.file = shader->name};
    const char *remedy =
        shader->from_user ? find_remedy(error.problem, (size_t)error.problem_length) : "";
    return lam_fail_at(err, shader->from_user ? LAM_E_INPUT : LAM_E_INTERNAL, place, "%.*s%s",
                       error.problem_length, error.problem, remedy);
}
