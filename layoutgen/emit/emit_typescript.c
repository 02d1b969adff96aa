/* A TypeScript module with a class for each struct and block: a view on bytes of an ArrayBuffer. */
#include <inttypes.h>
#include <string.h>

#include "compiler/names.h"
#include "emit/sections.h"

static const lg_comment_style doc_comment = {"/**", " *", " */", "*//*"};

/* A $ keeps the module's own names apart from the schema's. */
static const char classes[] =
    "\n"
    "/** The bytes of one struct or block. */\n"
    "export class $View {\n"
    "    readonly buffer: ArrayBuffer;\n"
    "    readonly byteOffset: number;\n"
    "    readonly byteLength: number;\n"
    "    protected readonly $data: DataView;\n"
    "\n"
    "    constructor(buffer: ArrayBuffer, byteOffset: number, byteLength: number) {\n"
    "        this.buffer = buffer;\n"
    "        this.byteOffset = byteOffset;\n"
    "        this.byteLength = byteLength;\n"
    "        this.$data = new DataView(buffer, byteOffset, byteLength);\n"
    "    }\n"
    "}\n"
    "\n"
    "/** A typed array on an ArrayBuffer, as WebGPU asks for, in a spelling for any TypeScript. "
    "*/\n"
    "export type $Typed<T extends { slice(): unknown }> = ReturnType<T[\"slice\"]>;\n"
    "\n"
    "/** An array whose elements are views. */\n"
    "export class $Array<T> {\n"
    "    readonly length: number;\n"
    "    private readonly load: (index: number) => T;\n"
    "\n"
    "    constructor(length: number, load: (index: number) => T) {\n"
    "        this.length = length;\n"
    "        this.load = load;\n"
    "    }\n"
    "\n"
    "    at(index: number): T {\n"
    "        return this.load(this.checked(index));\n"
    "    }\n"
    "\n"
    "    [Symbol.iterator](): Iterator<T> {\n"
    "        return Array.from({ length: this.length }, (_, i) => "
    "this.load(i))[Symbol.iterator]();\n"
    "    }\n"
    "\n"
    "    protected checked(index: number): number {\n"
    "        if (Number.isInteger(index) && index >= 0 && index < this.length) return index;\n"
    "        throw new RangeError(`index ${index} is outside an array of ${this.length}`);\n"
    "    }\n"
    "}\n"
    "\n"
    "/** Numbers that no typed array can show: halves, truth values, or those with padding. */\n"
    "export class $Values<T> extends $Array<T> {\n"
    "    private readonly store: (index: number, value: T) => void;\n"
    "\n"
    "    constructor(length: number, load: (index: number) => T, store: (index: number, value: T) "
    "=> void) {\n"
    "        super(length, load);\n"
    "        this.store = store;\n"
    "    }\n"
    "\n"
    "    set(index: number, value: T): void {\n"
    "        this.store(this.checked(index), value);\n"
    "    }\n"
    "}\n"
    "\n"
    "/** Fills all of `target`. A matrix that uses `used` of each `lanes` numbers takes them with "
    "or\n"
    " * without the padding. */\n"
    "export function $assign<T>(\n"
    "    target: $Values<T> | { readonly length: number; [index: number]: T },\n"
    "    values: Iterable<T>,\n"
    "    used = 1,\n"
    "    lanes = 1,\n"
    "): void {\n"
    "    const list = Array.from(values);\n"
    "    const isTight = list.length * lanes === target.length * used;\n"
    "    if (!isTight && list.length !== target.length)\n"
    "        throw new RangeError(`expected ${(target.length / lanes) * used} values, not "
    "${list.length}`);\n"
    "    list.forEach((value, i) => {\n"
    "        const index = isTight ? Math.floor(i / used) * lanes + (i % used) : i;\n"
    "        if (target instanceof $Values) target.set(index, value);\n"
    "        else target[index] = value;\n"
    "    });\n"
    "}\n";

static const char half_helpers[] =
    "\n"
    "export function $halfToFloat(half: number): number {\n"
    "    const exponent = (half >> 10) & 0x1f, fraction = half & 0x3ff;\n"
    "    let magnitude = exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** "
    "-24;\n"
    "    if (exponent === 0x1f) magnitude = fraction ? NaN : Infinity;\n"
    "    return half >> 15 ? -magnitude : magnitude;\n"
    "}\n"
    "\n"
    "/** Rounds to the nearest half, ties to even. */\n"
    "export function $floatToHalf(value: number): number {\n"
    "    const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0, magnitude = "
    "Math.abs(value);\n"
    "    if (!(magnitude < 65520)) return Number.isNaN(value) ? 0x7e00 : sign | 0x7c00;\n"
    "    const exponent = Math.max(-14, Math.floor(Math.log2(magnitude)));\n"
    "    const steps = magnitude / 2 ** (exponent - 10), up = Math.round(steps);\n"
    "    return sign | ((exponent + 14) * 1024 + (up - steps === 0.5 ? up - (up % 2) : up));\n"
    "}\n";

/* As DataView's methods and the typed arrays name them. */
static const char *const kinds[LG_SCALAR_COUNT] = {
    [LG_BOOL] = "Uint32",    [LG_INT8] = "Int8",       [LG_UINT8] = "Uint8",
    [LG_INT16] = "Int16",    [LG_UINT16] = "Uint16",   [LG_INT32] = "Int32",
    [LG_UINT32] = "Uint32",  [LG_INT64] = "BigInt64",  [LG_UINT64] = "BigUint64",
    [LG_FLOAT16] = "Uint16", [LG_FLOAT32] = "Float32", [LG_FLOAT64] = "Float64"};

static bool is_reserved(const char *name, bool is_field)
{
    static const char globals[] =
        " any arguments as async await bigint boolean debugger eval exports extends finally "
        "function"
        " globalThis implements import instanceof let module never null number object package "
        "require string super symbol"
        " undefined unknown var with yield Array ArrayBuffer BigInt DataView Infinity Iterable "
        "Iterator"
        " Math NaN Number Object RangeError Symbol Int8Array Uint8Array Int16Array Uint16Array "
        "Int32Array"
        " Uint32Array BigInt64Array BigUint64Array Float32Array Float64Array ";
    return lg_is_among(name, is_field ? " byteLength byteOffset constructor " : globals);
}

/* A value as an expression, with its type. */
typedef struct value {
    const char *type, *load;
    const char *store; /* of a number: a statement that stores `value` */
    bool is_numbers;   /* a typed array or $Values */
} value;

static const char *number_type(lg_scalar scalar)
{
    if (scalar == LG_BOOL)
        return "boolean";
    return scalar == LG_INT64 || scalar == LG_UINT64 ? "bigint" : "number";
}

static value number_at(lg_output *output, lg_scalar scalar, const char *offset)
{
    const char *order = lg_scalar_size(scalar) > 1 ? ", true" : "";
    const char *load = lg_format(output, "this.$data.get%s(%s%s)", kinds[scalar], offset, order);
    const char *bits = "value";
    if (scalar == LG_BOOL) {
        load = lg_format(output, "%s !== 0", load);
        bits = "value ? 1 : 0";
    } else if (scalar == LG_FLOAT16) {
        load = lg_format(output, "$halfToFloat(%s)", load);
        bits = "$floatToHalf(value)";
    }
    return (value){
        number_type(scalar), load,
        lg_format(output, "this.$data.set%s(%s, %s%s)", kinds[scalar], offset, bits, order), false};
}

static const char *sum(lg_output *output, const char *left, const char *right)
{
    if (strcmp(left, "0") == 0)
        return right;
    return strcmp(right, "0") == 0 ? left : lg_format(output, "%s + %s", left, right);
}

static const char *step(lg_output *output, const char *offset, uint64_t stride, const char *index)
{
    return sum(output, offset, lg_format(output, "%" PRIu64 " * %s", stride, index));
}

static value numbers_at(lg_output *output, lg_scalar scalar, const char *offset, const char *length,
                        uint64_t stride, const char *index)
{
    if (stride == lg_scalar_size(scalar) && scalar != LG_BOOL && scalar != LG_FLOAT16)
        return (value){lg_format(output, "$Typed<%sArray>", kinds[scalar]),
                       lg_format(output, "new %sArray(this.buffer, %s, %s)", kinds[scalar],
                                 sum(output, "this.byteOffset", offset), length),
                       NULL, true};
    const value one = number_at(output, scalar, step(output, offset, stride, index));
    return (value){lg_format(output, "$Values<%s>", one.type),
                   lg_format(output,
                             "new $Values<%s>(\n            %s,\n            (%s) => %s,\n         "
                             "   (%s, value) => %s,\n        )",
                             one.type, length, index, one.load, index, one.store),
                   NULL, true};
}

static const char *length_of(lg_output *output, const lg_slot *slot, uint32_t axis)
{
    const lg_dimension *dimension = &slot->member->field->dimensions[axis];
    if (dimension->constant)
        return dimension->constant->symbol;
    if (dimension->length)
        return lg_format(output, "%" PRIu64, dimension->length);
    const char *bytes = slot->offset
                            ? lg_format(output, "(this.byteLength - %" PRIu64 ")", slot->offset)
                            : "this.byteLength";
    return lg_format(output, "Math.floor(%s / %" PRIu64 ")", bytes,
                     lg_member_stride(slot->member, 0));
}

/* What is left of the slot after `axis` indices. A matrix is flat, with its padding. */
static value value_at(lg_output *output, const lg_slot *slot, uint32_t axis, const char *offset)
{
    const lg_member *member = slot->member;
    const lg_field *field = member->field;
    const lg_scalar scalar = field->basic.scalar;
    const char *index = lg_index_name(output, axis);
    if (axis + 1 == field->rank && !slot->mirror && field->basic.rows == 1)
        return numbers_at(output, scalar, offset, length_of(output, slot, axis), member->stride,
                          index);
    if (axis < field->rank) {
        const value one = value_at(output, slot, axis + 1,
                                   step(output, offset, lg_member_stride(member, axis), index));
        return (value){.type = lg_format(output, "$Array<%s>", one.type),
                       .load = lg_format(output, "new $Array(%s, (%s) => %s)",
                                         length_of(output, slot, axis), index, one.load)};
    }
    if (slot->mirror) {
        const char *name = lg_global_name(output, slot->mirror->symbol);
        return (value){.type = name,
                       .load = lg_format(output, "new %s(this.buffer, %s)", name,
                                         sum(output, "this.byteOffset", offset))};
    }
    if (field->basic.rows == 1)
        return number_at(output, scalar, offset);
    const uint64_t count =
        lg_is_matrix(field) ? slot->inner_shape[0] * slot->inner_shape[1] : field->basic.rows;
    return numbers_at(output, scalar, offset, lg_format(output, "%" PRIu64, count),
                      lg_scalar_size(scalar), index);
}

static void write_member(lg_output *output, const lg_struct *owner, const lg_slot *slot)
{
    lg_text *out = &output->text;
    const lg_field *field = slot->member->field;
    const char *name = lg_field_name(output, owner, slot->name);
    const value whole = value_at(output, slot, 0, lg_format(output, "%" PRIu64, slot->offset));
    char type[LG_MAX_PATH * 4];
    lg_text spelling = lg_text_over(type, sizeof type);
    lg_write_device_type(&spelling, slot->member);
    lg_text_add(out, "\n");
    lg_write_comment(out, &doc_comment, 4,
                     lg_format(output, "%s at %" PRIu64 ". %s", type, slot->offset,
                               field->doc ? field->doc : ""));
    lg_text_add(out, "    get %s(): %s {\n        return %s;\n    }\n", name, whole.type,
                whole.load);
    if (whole.store)
        lg_text_add(out, "    set %s(value: %s) {\n        %s;\n    }\n", name, whole.type,
                    whole.store);
    if (!whole.is_numbers)
        return;
    const char *number = number_type(field->basic.scalar);
    lg_text_add(out, "    set %s(values: Iterable<%s>) {\n        $assign<%s>(this.%s, values",
                name, number, number, name);
    const uint32_t used = slot->member->row_major ? field->basic.columns : field->basic.rows;
    if (lg_is_matrix(field) && used != slot->inner_shape[1])
        lg_text_add(out, ", %u, %" PRIu64, (unsigned)used, slot->inner_shape[1]);
    lg_text_add(out, ");\n    }\n");
}

/* WebGPU copies whole words, and binds no less than a block's size rounded up to its alignment. */
static void write_constructors(lg_output *output, const lg_mirror *mirror, const char *name)
{
    lg_text *out = &output->text;
    const lg_record *record = mirror->record;
    const uint64_t stride = record->block ? lg_block_runtime_stride(record->block) : 0;
    const lg_slot *last = &mirror->slots[mirror->slot_count - 1];
    const uint64_t size = record->block && !last->member ? last->offset : mirror->size;
    const uint64_t least = lg_round_up(lg_round_up(size + stride, record->alignment), 4);
    if (!stride) {
        lg_text_add(out,
                    "    constructor(buffer: ArrayBuffer = new ArrayBuffer(%" PRIu64
                    "), byteOffset = 0) {\n"
                    "        super(buffer, byteOffset, %" PRIu64 ");\n    }\n",
                    least, size);
        return;
    }
    lg_text_add(out,
                "    constructor(buffer: ArrayBuffer, byteOffset = 0, byteLength: number = "
                "buffer.byteLength - byteOffset) {\n"
                "        super(buffer, byteOffset, byteLength);\n    }\n\n"
                "    /** A new buffer with `$n` elements in the runtime array. */\n"
                "    static create($n: number): %s {\n        const $size = %s_SIZE($n);\n"
                "        return new %s(new ArrayBuffer(Math.max(%" PRIu64
                ", Math.ceil($size / 4) * 4)), 0, $size);\n    }\n",
                name, mirror->symbol, name, least);
}

static void write_mirror(lg_output *output, const lg_mirror *mirror)
{
    lg_text *out = &output->text;
    const lg_record *record = mirror->record;
    const char *name = lg_global_name(output, mirror->symbol);
    lg_text_add(out, "\n");
    lg_write_comment(out, &doc_comment, 0, lg_mirror_doc(output, mirror));
    lg_text_add(out, "export class %s extends $View {\n", name);
    write_constructors(output, mirror, name);
    for (size_t i = 0; i < mirror->slot_count; i++)
        if (mirror->slots[i].member)
            write_member(output, record->structure, &mirror->slots[i]);
    lg_text_add(out, "}\n");
    if (lg_runtime_member(record))
        lg_text_add(out, "export const %s_SIZE = (n: number): number => %s;\n", mirror->symbol,
                    step(output, lg_format(output, "%" PRIu64, record->size),
                         lg_block_runtime_stride(record->block), "n"));
    else if (record->block)
        lg_text_add(out, "export const %s_SIZE = %" PRIu64 ";\n", mirror->symbol, record->size);
}

static void write_constant(lg_output *output, const char *symbol, int64_t number)
{
    const int64_t exact = INT64_C(1) << 53;
    const bool is_big = number > exact || number < -exact;
    lg_text_add(&output->text, "export const %s = %s%" PRId64 "%s;\n", symbol,
                is_big ? "BigInt(\"" : "", number, is_big ? "\")" : "");
}

static void write_uint(lg_output *output, const char *symbol, uint32_t number,
                       const lg_enum *enumeration)
{
    lg_text_add(&output->text, "export const %s = %s;\n", symbol,
                lg_spell_uint(output, number, enumeration));
}

void lg_write_typescript(lg_output *output)
{
    const bool has_halves = lg_schema_scalars(output->schema) >> LG_FLOAT16 & 1U;
    output->is_reserved = is_reserved;
    lg_write_banner(&output->text, &lg_line_comment, output->schema);
    lg_text_add(&output->text, "\n/// <reference lib=\"es2020\" />\n%s%s", classes,
                has_halves ? half_helpers : "");
    lg_write_sections(output, &(lg_declarations){.comment = &lg_line_comment,
                                                 .constant = write_constant,
                                                 .uint_constant = write_uint,
                                                 .mirror = write_mirror});
}
