/* The keys of a pattern. Each kind asks only for its own, so that the others are refused. */
#include "model/pattern/pattern.h"

enum { MAX_SIZE = 1024, MAX_ROWS = 1 << 24, MAX_CLASSES = 360 };

static const double least_length = 1e-6, most_length = 1e6, most_degrees = 720;

static const char *const kind_names[] = {"gaussian", "grating", "noise", "patches", NULL};

static void read_pictures(lam_pattern *pattern)
{
    lam_node *paths = lam_key_require(pattern->node, "pictures", "photos/");
    for (size_t i = 0; i < lam_node_count(paths); i++)
        lam_node_path(lam_node_at(paths, i));
    pattern->picture_paths = paths;
}

/* The pattern holds the defaults on entry. */
static void read_look(lam_pattern *pattern)
{
    lam_node *keys = pattern->node;
    pattern->contrast = lam_key_number(keys, "contrast", pattern->contrast, 0, most_length);
    if (pattern->kind != LAM_PATTERN_NOISE)
        lam_key_number_pair(keys, "angle", pattern->angles, -most_degrees, most_degrees);
    if (pattern->kind == LAM_PATTERN_GAUSSIAN) {
        pattern->shapes = (uint32_t)lam_key_int(keys, "count", 1, 1, LAM_MAX_PATTERN_SHAPES);
        pattern->length =
            lam_key_number(keys, "length", pattern->length, least_length, most_length);
        pattern->width = lam_key_number(keys, "width", pattern->width, least_length, most_length);
        lam_key_number_pair(keys, "position", pattern->centre, -most_length, most_length);
        pattern->spread = lam_key_number(keys, "spread", pattern->spread, 0, most_length);
    } else if (pattern->kind == LAM_PATTERN_GRATING) {
        pattern->frequency = lam_key_number(keys, "frequency", pattern->frequency, 0, most_length);
        lam_key_number_pair(keys, "phase", pattern->phases, -most_degrees, most_degrees);
    } else if (pattern->kind == LAM_PATTERN_PATCHES) {
        read_pictures(pattern);
    }
}

static lam_pattern plain_pattern(lam_node *keys, lam_shape shape, double side)
{
    return (lam_pattern){
        .node = keys,
        .kind = (lam_pattern_kind)lam_key_choice(keys, "type", kind_names, LAM_PATTERN_GAUSSIAN),
        .shape = shape,
        .side = side,
        .shapes = 1,
        .contrast = 1,
        .frequency = 4 / side,
        .length = side / 4,
        .width = side / 16,
    };
}

lam_pattern lam_pattern_read(lam_node *data)
{
    lam_node *keys = lam_key_find(data, "pattern");
    if (keys && lam_node_kind_of(keys) != LAM_MAPPING)
        lam_node_reject(keys, "a pattern is a set of keys; write it like {type: gaussian}");
    if (lam_node_kind_of(keys) != LAM_MAPPING)
        return (lam_pattern){0};
    if (lam_key_find(data, "train"))
        lam_node_reject(keys, "data.pattern takes the place of data.train; remove one of the two");
    const uint32_t size = (uint32_t)lam_key_int(keys, "size", 24, 2, MAX_SIZE);
    const double side = lam_key_number(keys, "side", 1, least_length, most_length);
    lam_pattern pattern = plain_pattern(keys, (lam_shape){size, size, 1}, side);
    pattern.angles[1] = pattern.kind == LAM_PATTERN_PATCHES ? 0 : 180;
    pattern.phases[1] = 360;
    pattern.spread = side / 4;
    read_look(&pattern);
    lam_node *rows = lam_key_find(keys, "rows"), *classes = lam_key_find(keys, "classes");
    pattern.rows = rows ? (uint32_t)lam_node_int(rows, 1, MAX_ROWS) : 0;
    pattern.classes = classes ? (uint32_t)lam_node_int(classes, 2, MAX_CLASSES) : 0;
    if (classes && (pattern.shapes > 1 || pattern.angles[0] == pattern.angles[1] ||
                    pattern.kind == LAM_PATTERN_NOISE))
        lam_node_reject(classes, "the classes are ranges of the angle, so they need one shape "
                                 "whose angle varies; remove them, or change `count` or `angle`");
    return pattern;
}

lam_pattern lam_pattern_read_single(lam_node *keys, const lam_pattern *usual, lam_shape shape,
                                    double side)
{
    lam_pattern pattern = plain_pattern(keys, shape, side);
    if (usual->node) {
        pattern.contrast = usual->contrast;
        pattern.frequency = usual->frequency;
        pattern.length = usual->length;
        pattern.width = usual->width;
    }
    read_look(&pattern);
    return pattern;
}
