#include "data/formats/element.h"

#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Lamina needs a little-endian host");

static float half_to_float(uint16_t half)
{
    int exponent = (half >> 10) & 0x1f;
    int fraction = half & 0x3ff;
    float magnitude;
    if (exponent == 0x1f)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent == 0)
        magnitude = ldexpf((float)fraction, -24);
    else
        magnitude = ldexpf((float)(fraction | 0x400), exponent - 25);
    return half & 0x8000 ? -magnitude : magnitude;
}

#define DEFINE_CONVERTER(name, stored_type, conversion)                                            \
    static void name(const uint8_t *bytes, size_t count, float *values)                            \
    {                                                                                              \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++)                                     \
        {                                                                                          \
            typedef __typeof__(stored_type) unaligned __attribute__((aligned(1), may_alias));      \
            values[i] = (float)conversion(((const unaligned *)bytes)[i]);                          \
        }                                                                                          \
    }

DEFINE_CONVERTER(from_float32, float, )
DEFINE_CONVERTER(from_float64, double, )
DEFINE_CONVERTER(from_float16, uint16_t, half_to_float)
DEFINE_CONVERTER(from_int8, int8_t, )
DEFINE_CONVERTER(from_int16, int16_t, )
DEFINE_CONVERTER(from_int32, int32_t, )
DEFINE_CONVERTER(from_int64, int64_t, )
DEFINE_CONVERTER(from_uint8, uint8_t, )
DEFINE_CONVERTER(from_uint16, uint16_t, )
DEFINE_CONVERTER(from_uint32, uint32_t, )
DEFINE_CONVERTER(from_uint64, uint64_t, )
DEFINE_CONVERTER(from_long_double, long double, )

static const struct {
    char kind;
    size_t size;
    void (*convert)(const uint8_t *bytes, size_t count, float *values);
} elements[LAM_ELEMENT_COUNT] = {
    [LAM_ELEMENT_FLOAT32] = {'f', 4, from_float32},
    [LAM_ELEMENT_FLOAT64] = {'f', 8, from_float64},
    [LAM_ELEMENT_FLOAT16] = {'f', 2, from_float16},
    [LAM_ELEMENT_INT8] = {'i', 1, from_int8},
    [LAM_ELEMENT_INT16] = {'i', 2, from_int16},
    [LAM_ELEMENT_INT32] = {'i', 4, from_int32},
    [LAM_ELEMENT_INT64] = {'i', 8, from_int64},
    [LAM_ELEMENT_UINT8] = {'u', 1, from_uint8},
    [LAM_ELEMENT_UINT16] = {'u', 2, from_uint16},
    [LAM_ELEMENT_UINT32] = {'u', 4, from_uint32},
    [LAM_ELEMENT_UINT64] = {'u', 8, from_uint64},
    [LAM_ELEMENT_LONG_DOUBLE] = {'f', sizeof(long double), from_long_double},
};

size_t lam_element_size(lam_element type)
{
    return elements[type].size;
}

char lam_element_kind(lam_element type)
{
    return elements[type].kind;
}

bool lam_element_find(char kind, size_t size, lam_element *type)
{
    for (*type = 0; *type < LAM_ELEMENT_COUNT; ++*type)
        if (elements[*type].kind == kind && elements[*type].size == size)
            return true;
    return false;
}

static void reverse(uint8_t *bytes, size_t size)
{
    for (size_t low = 0, high = size - 1; low < high; low++, high--) {
        uint8_t byte = bytes[low];
        bytes[low] = bytes[high];
        bytes[high] = byte;
    }
}

void lam_elements_to_floats(lam_element type, bool is_big_endian, void *bytes, size_t count,
                            float *values)
{
    size_t size = elements[type].size;
    if (is_big_endian && size > 1)
        for (size_t i = 0; i < count; i++)
            reverse((uint8_t *)bytes + i * size, size);
    elements[type].convert(bytes, count, values);
}

lam_number_text lam_element_spell(lam_element type, const uint8_t *bytes)
{
    if (type == LAM_ELEMENT_FLOAT64) {
        double wide = 0;
        memcpy(&wide, bytes, sizeof wide);
        return lam_double_format(wide);
    }
    float value = 0;
    elements[type].convert(bytes, 1, &value);
    return lam_float_format(value);
}

uint64_t lam_unsigned_read(const uint8_t *bytes, size_t size, bool is_big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[is_big_endian ? i : size - 1 - i];
    return value;
}
