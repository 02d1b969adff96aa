/* lamina inspect */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/print.h"

/* A longer field shows this many items at each end of an axis. */
enum { MAX_SHOWN = 400, EDGE_ITEMS = 3 };

static void print_stage(const json_t *stage, bool is_alone)
{
    const json_t *progress = json_object_get(stage, "progress");
    if (is_alone)
        printf("; ");
    else
        printf("\n%s: ", cli_format(json_object_get(stage, "layers")).text);
    if (json_is_true(json_object_get(stage, "learns")))
        printf("trained for %s of %s %ss", cli_format(json_object_get(progress, "done")).text,
               cli_format(json_object_get(progress, "total")).text,
               cli_format(json_object_get(progress, "unit")).text);
    else
        printf("learns nothing");
}

/* Numbers are features of their own, so they are listed only where other columns are among them. */
static void print_columns(const json_t *report)
{
    const json_t *columns = json_object_get(report, "columns");
    bool has_others = false;
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *kind = json_object_get(json_array_get(columns, i), "kind");
        has_others |= strcmp(json_string_value(kind), "number") != 0;
    }
    if (!has_others)
        return;
    printf("\n");
    cli_print_table(columns, (cli_column[]){{"name", "column"},
                                            {"kind", "kind"},
                                            {"first", "first feature"},
                                            {"count", "features"},
                                            {"values", "values"},
                                            {0}});
}

static void print_model(json_t *report)
{
    const json_t *layers = json_object_get(report, "layers");
    cli_print_table(layers, (cli_column[]){{"name", "layer"},
                                           {"type", "type"},
                                           {"input", "input"},
                                           {"output", "output"},
                                           {"multiply_adds", "multiply-adds"},
                                           {0}});
    json_t *fields = json_array();
    for (size_t i = 0; i < json_array_size(layers); i++)
        json_array_extend(fields, json_object_get(json_array_get(layers, i), "fields"));
    if (json_array_size(fields)) {
        printf("\n");
        cli_print_table(
            fields,
            (cli_column[]){
                {"name", "field"}, {"type", "type"}, {"shape", "shape"}, {"role", "role"}, {0}});
    }
    json_decref(fields);
    print_columns(report);
    printf("\n%s multiply-adds for each sample",
           cli_format(json_object_get(report, "multiply_adds")).text);
    const json_t *stages = json_object_get(report, "stages");
    for (size_t i = 0; i < json_array_size(stages); i++)
        print_stage(json_array_get(stages, i), json_array_size(stages) == 1);
    printf("\n");
}

typedef struct printing {
    const lam_tensor *tensor;
    bool is_json, is_abridged;
} printing;

static void print_number(const printing *how, uint64_t index)
{
    const char *type = how->tensor->type;
    const double value = lam_tensor_at(how->tensor, index);
    if (how->is_json && !isfinite(value))
        printf("null");
    else if (type[0] != 'f' || strcmp(type, "float64") == 0)
        printf("%.17g", value);
    else
        printf("%.*g", how->is_json ? 9 : 7, value);
}

static void print_axis(const printing *how, uint32_t axis, uint64_t first, uint64_t count)
{
    const lam_tensor *tensor = how->tensor;
    if (axis == tensor->rank) {
        print_number(how, first);
        return;
    }
    const uint64_t length = tensor->shape[axis];
    const bool is_innermost = axis + 1 == tensor->rank;
    putchar('[');
    for (uint64_t i = 0; i < length; i++) {
        if (i > 0 && is_innermost)
            printf(", ");
        else if (i > 0)
            printf(",\n%*s", (int)axis + 3, "");
        if (how->is_abridged && i == EDGE_ITEMS && length > 2 * (uint64_t)EDGE_ITEMS) {
            printf("...");
            i = length - EDGE_ITEMS - 1;
        } else {
            print_axis(how, axis + 1, first + i * (count / length), count / length);
        }
    }
    putchar(']');
}

/* The values are streamed: as JSON nodes they would take ten times their size. */
static void print_field_as_json(json_t *field, const lam_tensor *tensor)
{
    printf("{");
    for (void *at = json_object_iter(field); at; at = json_object_iter_next(field, at)) {
        printf("\"%s\": ", json_object_iter_key(at));
        json_dumpf(json_object_iter_value(at), stdout, JSON_ENCODE_ANY);
        printf(", ");
    }
    printf("\"values\":\n  ");
    print_axis(&(printing){tensor, .is_json = true}, 0, 0, tensor->count);
    printf("}");
}

static void print_field(const json_t *field, const lam_tensor *tensor)
{
    const bool is_abridged = tensor->count > MAX_SHOWN;
    printf("%s", cli_format(json_object_get(field, "name")).text);
    if (tensor->rank > 0)
        printf(" (%s)", cli_format(json_object_get(field, "shape")).text);
    printf(tensor->rank > 1 ? ":\n  " : ": ");
    print_axis(&(printing){tensor, .is_abridged = is_abridged}, 0, 0, tensor->count);
    if (is_abridged)
        printf("\n  (-o or --json gives all %" PRIu64 " values)", tensor->count);
    printf("\n");
}

static const char *name_of(const json_t *field)
{
    return json_string_value(json_object_get(field, "name"));
}

static bool print_fields(const cli_arguments *arguments, lam_model *model, const json_t *fields,
                         lam_error *err)
{
    const bool is_json = arguments->values[CLI_JSON] != NULL;
    const bool is_one = json_array_size(fields) == 1 &&
                        strcmp(name_of(json_array_get(fields, 0)), arguments->operands[1]) == 0;
    for (size_t i = 0; i < json_array_size(fields); i++) {
        json_t *field = json_array_get(fields, i);
        lam_tensor *tensor = NULL;
        if (!lam_model_read(model, name_of(field), &tensor, err))
            return false;
        if (is_json && !is_one)
            printf(i == 0 ? "{\"fields\": [\n" : ",\n");
        if (is_json)
            print_field_as_json(field, tensor);
        else
            print_field(field, tensor);
        lam_tensor_destroy(&tensor);
    }
    if (is_json)
        printf(is_one ? "\n" : "]}\n");
    return true;
}

static bool inspect(const cli_arguments *arguments, lam_model *model, lam_error *err)
{
    const char *output = arguments->values[CLI_OUT];
    if (arguments->operand_count == 1 && output)
        return cli_refuse(err, "-o writes one field; name it, as in `lamina inspect MODEL "
                               "som.weights -o weights.npy`");
    if (arguments->operand_count == 1)
        return cli_show(arguments, cli_read_report(lam_model_describe(model, err), err),
                        print_model);
    const char *name = arguments->operands[1];
    if (output)
        return lam_model_write_field(model, name, output, err) && cli_show_output(arguments, err);
    json_t *fields = cli_read_report(lam_model_fields(model, name, err), err);
    const bool ok = fields && print_fields(arguments, model, fields, err);
    json_decref(fields);
    return ok;
}

const cli_command cli_inspect = {
    {.name = "lamina inspect",
     .operands = "MODEL [FIELD]",
     .summary = "List a model's layers and fields, or show one field or one neuron.",
     .examples = "  lamina inspect runs/table\n"
                 "  lamina inspect runs/table 'som.neurons[2][3]'\n"
                 "  lamina inspect runs/table som.weights -o weights.csv",
     .out_help = "write the field as .npy, .csv, .png, .svg or .pdf",
     .flags = CLI_BIT(CLI_OUT) | CLI_DEVICE_FLAGS,
     .least = 1,
     .most = 2},
    .use = inspect,
};
