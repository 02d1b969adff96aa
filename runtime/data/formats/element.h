/* The number types of binary files. */
#ifndef LAM_DATA_FORMATS_ELEMENT_H
#define LAM_DATA_FORMATS_ELEMENT_H

#include "base/error.h"
#include "base/number.h"

typedef enum lam_element {
    LAM_ELEMENT_FLOAT32,
    LAM_ELEMENT_FLOAT64,
    LAM_ELEMENT_FLOAT16,
    LAM_ELEMENT_INT8,
    LAM_ELEMENT_INT16,
    LAM_ELEMENT_INT32,
    LAM_ELEMENT_INT64,
    LAM_ELEMENT_UINT8,
    LAM_ELEMENT_UINT16,
    LAM_ELEMENT_UINT32,
    LAM_ELEMENT_UINT64,
    LAM_ELEMENT_LONG_DOUBLE,
    LAM_ELEMENT_COUNT
} lam_element;

size_t lam_element_size(lam_element type);
/* NumPy's letter: 'f', 'i' or 'u'. */
char lam_element_kind(lam_element type);
/* False if no type has this kind and size. */
bool lam_element_find(char kind, size_t size, lam_element *type);

/* Converts `count` elements at any alignment. It reorders big-endian ones in `bytes`. */
void lam_elements_to_floats(lam_element type, bool is_big_endian, void *bytes, size_t count,
                            float *values);

/* One little-endian float of any width but a long double's, with all its digits. */
lam_number_text lam_element_spell(lam_element type, const uint8_t *bytes);

/* An integer of up to 8 bytes. */
uint64_t lam_unsigned_read(const uint8_t *bytes, size_t size, bool is_big_endian);

#endif
