/* `dump`: the values in a raw buffer, a line for each vector or as JSON. */
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "compiler/path.h"
#include "support/suggest.h"

enum { FLUSH_BYTES = 64 * 1024 };
#define LARGEST_FILE ((size_t)(SIZE_MAX / 4 < UINT32_MAX ? SIZE_MAX / 4 : UINT32_MAX))

typedef struct dumper {
    const char *bytes;
    uint64_t elements; /* of the runtime array */
    lg_path selection;
    bool json;
    lg_text path, out;
} dumper;

/* A member that is being walked, `depth` structs into the block. */
typedef struct frame {
    lg_step step;
    lg_axes axes;
    uint32_t depth;
} frame;

/* With the fewest digits that read back to the same number. */
static void write_real(dumper *d, lg_scalar scalar, double value)
{
    const char *quote = d->json ? "\"" : ""; /* JSON has no such numbers */
    if (!isfinite(value)) {
        const char *infinity = value < 0 ? "-Infinity" : "Infinity";
        lg_text_add(&d->out, "%s%s%s", quote, isnan(value) ? "NaN" : infinity, quote);
        return;
    }
    const bool is_double = scalar == LG_FLOAT64;
    char digits[32];
    for (int precision = is_double ? DBL_DIG : FLT_DIG; precision <= DBL_DIG + 2; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, value);
        if ((is_double ? strtod(digits, NULL) : strtof(digits, NULL)) == value)
            break;
    }
    lg_text_add(&d->out, "%s", digits);
}

static void write_scalar(dumper *d, lg_scalar scalar, uint64_t offset)
{
    const double value = lg_scalar_load(scalar, d->bytes + offset);
    if (scalar == LG_BOOL) {
        lg_text_add(&d->out, "%s", value != 0 ? "true" : "false");
    } else if (scalar >= LG_FLOAT16) {
        write_real(d, scalar, value);
    } else if (scalar == LG_INT64 || scalar == LG_UINT64) { /* a double would round them */
        uint64_t bits = 0;
        memcpy(&bits, d->bytes + offset, sizeof bits);
        lg_text_add(&d->out, "%s%" PRIu64, value < 0 ? "-" : "", value < 0 ? 0 - bits : bits);
    } else {
        lg_text_add(&d->out, "%" PRId64, (int64_t)value);
    }
}

/* The value's name, or the names of its flags. What has no name stays a number. */
static void write_enum(dumper *d, const lg_enum *enumeration, uint32_t value)
{
    const char *quote = d->json ? "\"" : "";
    for (size_t i = 0; i < enumeration->value_count; i++) {
        if (enumeration->values[i].value == value) {
            lg_text_add(&d->out, "%s%s%s", quote, enumeration->values[i].name, quote);
            return;
        }
    }
    uint32_t rest = value;
    for (size_t i = 0; enumeration->is_flags && i < enumeration->value_count; i++) {
        const uint32_t bits = (uint32_t)enumeration->values[i].value;
        if (bits && (rest & bits) == bits) {
            lg_text_add(&d->out, "%s%s", rest == value ? quote : " | ",
                        enumeration->values[i].name);
            rest -= bits;
        }
    }
    if (rest == value)
        lg_text_add(&d->out, "%" PRIu32, value);
    else if (rest)
        lg_text_add(&d->out, " | 0x%" PRIx32 "%s", rest, quote);
    else
        lg_text_add(&d->out, "%s", quote);
}

static void write_value(dumper *d, const lg_field *field, uint64_t offset)
{
    uint64_t address = 0;
    if (field->enumeration) {
        write_enum(d, field->enumeration, (uint32_t)lg_scalar_load(LG_UINT32, d->bytes + offset));
    } else if (field->referent && !d->json) {
        memcpy(&address, d->bytes + offset, sizeof address);
        lg_text_add(&d->out, "0x%" PRIx64, address);
    } else {
        write_scalar(d, field->basic.scalar, offset);
    }
}

static void write_record(dumper *d, const lg_record *record, uint32_t depth, uint64_t offset);

/* `in_line` is set in JSON, and inside a vector or matrix, which takes one line. */
static void write_axis(dumper *d, const frame *f, uint32_t axis, uint64_t offset, bool in_line)
{
    const lg_member *member = f->step.member;
    const bool is_selected = axis < f->step.index_count;
    if (!in_line && !member->record && !is_selected && axis >= member->field->rank) {
        lg_text_add(&d->out, "%s = ", d->path.failed ? "" : d->path.data);
        write_axis(d, f, axis, offset, true);
        lg_text_add(&d->out, "\n");
    } else if (axis == f->axes.count && member->record) {
        write_record(d, member->record, f->depth + 1, offset);
    } else if (axis == f->axes.count) {
        write_value(d, member->field, offset);
    } else {
        const uint64_t length = f->axes.shape[axis] ? f->axes.shape[axis] : d->elements;
        const uint64_t first = is_selected ? f->step.indices[axis] : 0;
        const size_t path_length = d->path.length;
        const bool is_list = in_line && !is_selected;
        lg_text_append(&d->out, "[", is_list);
        for (uint64_t i = first; i < (is_selected ? first + 1 : length) && !ferror(stdout); i++) {
            if (!in_line)
                lg_text_add(&d->path, "[%" PRIu64 "]", i);
            else if (i > first)
                lg_text_add(&d->out, ", ");
            write_axis(d, f, axis + 1, offset + i * f->axes.stride[axis], in_line);
            lg_text_cut(&d->path, path_length);
        }
        lg_text_append(&d->out, "]", is_list);
    }
    if (d->out.length > FLUSH_BYTES && !d->out.failed)
        cli_print(&d->out);
}

static void write_step(dumper *d, lg_step step, uint32_t depth, uint64_t offset)
{
    const frame f = {step, lg_member_axes(step.member), depth};
    const size_t path_length = d->path.length;
    lg_text_add(&d->path, "%s%s", depth ? "." : "", step.member->field->name);
    write_axis(d, &f, 0, offset + step.member->offset, d->json);
    lg_text_cut(&d->path, path_length);
}

static void write_record(dumper *d, const lg_record *record, uint32_t depth, uint64_t offset)
{
    if (depth < d->selection.step_count) {
        write_step(d, d->selection.steps[depth], depth, offset);
        return;
    }
    for (size_t i = 0; i < record->structure->field_count; i++) {
        const lg_member *member = &record->members[i];
        if (d->json)
            lg_text_add(&d->out, "%s\"%s\": ", i ? ", " : "{", member->field->name);
        write_step(d, (lg_step){.member = member}, depth, offset);
    }
    lg_text_append(&d->out, "}", d->json);
}

static cli_status refuse_block(const lg_schema *schema, const char *name)
{
    lg_suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < lg_block_count(schema); i++)
        lg_suggest(&suggestion, lg_block_name(lg_block_at(schema, i)));
    if (suggestion.best)
        return cli_fail(CLI_BAD_INPUT, schema->root->yaml.file,
                        "there is no block '%s'; did you mean '%s'?", name, suggestion.best);
    return cli_fail(CLI_BAD_INPUT, schema->root->yaml.file,
                    "there is no block '%s'; 'layoutgen explain' lists the blocks", name);
}

/* Loads the file and counts the elements of the runtime array in it. */
static cli_status load(const lg_block *block, const char *path, lg_text *file, uint64_t *elements)
{
    const uint64_t fixed = lg_block_size(block, 0);
    const uint64_t stride = lg_block_runtime_stride(block);
    if (!lg_text_load(file, path, stride ? LARGEST_FILE : (size_t)fixed))
        return cli_fail(file->failed ? CLI_FAILED : CLI_BAD_INPUT, path,
                        "cannot read the file (%s); check the path", strerror(errno));
    if (stride && file->length > LARGEST_FILE)
        return cli_fail(CLI_BAD_INPUT, path, "the file is larger than any binding; cut out a part");
    if (file->length < fixed)
        return cli_fail(CLI_BAD_INPUT, path,
                        "the file has %zu bytes, but '%s' takes %" PRIu64
                        "; check the block's name and the constants (-D)",
                        file->length, lg_block_name(block), fixed);
    *elements = stride ? (file->length - fixed) / stride : 0;
    const uint64_t used = lg_block_size(block, *elements);
    /* A host struct may end in padding that the block's size leaves out. */
    if (file->length > (stride ? used : lg_round_up(used, block->record->alignment)))
        (void)fprintf(stderr,
                      "%s: warning: '%s' ends after %" PRIu64 " bytes; the rest is not shown\n",
                      path, lg_block_name(block), used);
    return CLI_OK;
}

/* The path may start with the block's instance, as in GLSL; a field of that name comes first. */
static bool select_path(dumper *d, const lg_block *block, const char *path, lg_text *problem)
{
    if (lg_path_parse(&d->selection, block, path, d->elements, problem))
        return true;
    const char *instance = lg_block_instance(block);
    const size_t length = instance ? strlen(instance) : 0;
    if (!length || strncmp(path, instance, length) != 0 || path[length] != '.')
        return false;
    lg_text_cut(problem, 0);
    return lg_path_parse(&d->selection, block, path + length + 1, d->elements, problem);
}

static cli_status dump_block(const cli_arguments *arguments, const lg_block *block)
{
    char reason[1024];
    lg_text problem = lg_text_over(reason, sizeof reason);
    lg_text file = {0};
    dumper d = {.json = arguments->json};
    cli_status status = load(block, arguments->operands[2], &file, &d.elements);
    if (status == CLI_OK && arguments->operand_count > 3 &&
        !select_path(&d, block, arguments->operands[3], &problem))
        status = cli_fail(CLI_BAD_INPUT, NULL, "%s", reason);
    if (status == CLI_OK) {
        d.bytes = file.data;
        write_record(&d, block->record, 0, 0);
        lg_text_append(&d.out, "\n", d.json);
        d.out.failed |= d.path.failed;
        status = cli_print(&d.out);
    }
    lg_text_release(&d.path);
    lg_text_release(&file);
    return status;
}

cli_status cli_dump(cli_arguments *arguments)
{
    lg_schema *schema = NULL;
    cli_status status = cli_compile(arguments, &schema);
    if (status != CLI_OK)
        return status;
    const lg_block *block = lg_block_find(schema, arguments->operands[1]);
    status = block ? dump_block(arguments, block) : refuse_block(schema, arguments->operands[1]);
    lg_schema_destroy(&schema);
    return status;
}
