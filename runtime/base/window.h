/* Where a square window lies as it slides along one axis of a picture. */
#ifndef LAM_BASE_WINDOW_H
#define LAM_BASE_WINDOW_H

#include "base/memory.h"

typedef enum lam_padding { LAM_PADDING_VALID, LAM_PADDING_SAME } lam_padding;

extern const char *const lam_padding_names[]; /* for lam_key_choice() */

typedef struct lam_window {
    uint32_t size, stride;
    lam_padding padding;
} lam_window;

/* How many places it takes along `length` cells; 0 where it does not fit. */
static inline uint32_t lam_window_places(lam_window window, uint32_t length)
{
    if (window.padding == LAM_PADDING_SAME)
        return (uint32_t)lam_divide_up(length, window.stride);
    return length < window.size ? 0 : (length - window.size) / window.stride + 1;
}

/* The cells of padding before the first: the smaller half of what the windows overhang. */
static inline uint32_t lam_window_lead(lam_window window, uint32_t length)
{
    if (window.padding == LAM_PADDING_VALID)
        return 0;
    uint32_t span = (lam_window_places(window, length) - 1) * window.stride + window.size;
    return span > length ? (span - length) / 2 : 0;
}

#endif
