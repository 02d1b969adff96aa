/* lamina: finds the command and runs it. */
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/console.h"
#include "support/suggest.h"

static const cli_command *const commands[] = {&cli_train,  &cli_apply,  &cli_eval,    &cli_cluster,
                                              &cli_sweep,  &cli_data,   &cli_inspect, &cli_plot,
                                              &cli_export, &cli_devices};

static const char *word_of(const cli_command *command)
{
    return strchr(command->syntax.name, ' ') + 1;
}

static void print_overview(FILE *stream)
{
    (void)fputs("Usage: lamina COMMAND [ARGUMENTS] [FLAGS]\n\n"
                "Trains self-organizing maps and small image networks on any Vulkan device.\n\n"
                "Commands:\n",
                stream);
    for (size_t i = 0; i < LG_COUNT(commands); i++)
        (void)fprintf(stream, "  %-9s%s\n", word_of(commands[i]), commands[i]->syntax.summary);
    (void)fputs("\nExample:\n"
                "  lamina train table.csv\n"
                "  lamina apply runs/table table.csv -o winners.csv\n\n"
                "`lamina COMMAND --help` tells more, and `lamina --version` the version.\n",
                stream);
}

static const cli_command *find_command(const char *word, lam_error *err)
{
    lg_suggestion nearest = {.wanted = word};
    for (size_t i = 0; i < LG_COUNT(commands); i++) {
        if (strcmp(word, word_of(commands[i])) == 0)
            return commands[i];
        lg_suggest(&nearest, word_of(commands[i]));
    }
    if (nearest.best)
        cli_refuse(err, "unknown command '%s'; did you mean '%s'?", word, nearest.best);
    else if (strchr(word, '.'))
        cli_refuse(err, "the command is missing; did you mean `lamina train %s`?", word);
    else
        cli_refuse(err, "unknown command '%s'; `lamina --help` lists them", word);
    return NULL;
}

static int use_model(const cli_command *command, const cli_arguments *arguments)
{
    const lam_options options = cli_options(arguments);
    lam_error err = {0};
    lam_model *model = NULL;
    const bool ok = lam_model_open(arguments->operands[0], &options, &model, &err) &&
                    command->use(arguments, model, &err);
    lam_model_destroy(&model);
    return ok ? 0 : cli_fail(&err);
}

static const char *take_operand(cli_arguments *arguments)
{
    if (arguments->operand_count == 0)
        return NULL;
    arguments->operand_count--;
    return *arguments->operands++;
}

static int dispatch(cli_arguments *arguments)
{
    if (arguments->values[CLI_VERSION]) {
        printf("lamina %s\n", lam_version());
        return 0;
    }
    const char *word = take_operand(arguments);
    if (word && strcmp(word, "help") == 0) {
        arguments->values[CLI_HELP] = "";
        word = take_operand(arguments);
    }
    const bool wants_help = arguments->values[CLI_HELP] != NULL;
    if (!word) {
        print_overview(wants_help ? stdout : stderr);
        return wants_help ? 0 : CLI_EXIT_BAD_INPUT;
    }
    lam_error err = {0};
    const cli_command *command = find_command(word, &err);
    if (command && wants_help) {
        cli_print_help(&command->syntax);
        return 0;
    }
    if (!command || !cli_check(&command->syntax, arguments, &err))
        return cli_fail(&err);
    return command->run ? command->run(arguments) : use_model(command, arguments);
}

int main(int argc, char **argv)
{
    cli_expect_failing_files();
    cli_arguments arguments;
    lam_error err = {0};
    const int status =
        cli_parse(argc, argv, &arguments, &err) ? dispatch(&arguments) : cli_fail(&err);
    cli_release(&arguments);
    return cli_finish(status);
}
