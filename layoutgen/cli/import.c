/* `import` and `check`. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "import/shader.h"

static void report_crash(int number)
{
    static const char message[] =
        "layoutgen: error: a library crashed on this shader; if it is SPIR-V, it may be damaged, "
        "so compile it again. In GLSL, write 'p = p + 1' for '+=' on a buffer reference in a "
        "block, and 'readonly' for 'const' before a block\n";
    (void)number;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(CLI_FAILED);
}

/* The handler has a stack of its own, as endless recursion leaves none. */
static void catch_crashes(bool is_on)
{
#ifdef SA_ONSTACK
    static char stack[1 << 16];
    (void)sigaltstack(
        &(stack_t){.ss_sp = stack, .ss_size = sizeof stack, .ss_flags = is_on ? 0 : SS_DISABLE},
        NULL);
    (void)sigaction(
        SIGSEGV,
        &(struct sigaction){.sa_handler = is_on ? report_crash : SIG_DFL, .sa_flags = SA_ONSTACK},
        NULL);
#else
    (void)signal(SIGSEGV, is_on ? report_crash : SIG_DFL);
#endif
}

static bool load(shader *module, const cli_arguments *arguments, const char *path, bool wants_bools)
{
    catch_crashes(true);
    const bool ok =
        shader_load(module, &(shader_desc){.path = path,
                                           .stage = arguments->stage,
                                           .macros = arguments->macros,
                                           .macro_count = arguments->macro_count,
                                           .include_folders = arguments->include_folders,
                                           .include_folder_count = arguments->include_folder_count,
                                           .wants_bools = wants_bools});
    catch_crashes(false);
    return ok;
}

/* Prints the shader's messages and the result, and releases both. */
static cli_status finish(shader *module, lg_text *out, cli_status status)
{
    if (module->messages.length)
        (void)fputs(module->messages.data, stderr);
    if (module->arena.failed)
        status = cli_out_of_memory();
    else if (cli_print(out) != CLI_OK)
        status = CLI_FAILED;
    lg_text_release(out);
    shader_release(module);
    return status;
}

cli_status cli_import(cli_arguments *arguments)
{
    shader module = {0};
    lg_text out = {0};
    const bool ok = load(&module, arguments, arguments->operands[0], true) &&
                    shader_write_schema(&out, &module);
    return finish(&module, &out, ok ? CLI_OK : CLI_BAD_INPUT);
}

cli_status cli_check(cli_arguments *arguments)
{
    lg_schema *schema = NULL;
    cli_status status = cli_compile(arguments, &schema);
    if (status != CLI_OK)
        return status;
    shader module = {0};
    lg_text out = {0};
    if (!load(&module, arguments, arguments->operands[1], false))
        status = CLI_BAD_INPUT;
    else if (!shader_check(&out, &module, schema))
        status = CLI_FAILED;
    lg_schema_destroy(&schema);
    return finish(&module, &out, status);
}
