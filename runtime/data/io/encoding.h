/* Text on its way to UTF-8. */
#ifndef LAM_DATA_IO_ENCODING_H
#define LAM_DATA_IO_ENCODING_H

#include <iconv.h>

#include "base/error.h"

enum { LAM_MAX_UTF8_GROWTH = 4 }; /* bytes out for each byte in */

/* Release it with iconv_close(). */
bool lam_converter_open(const char *encoding, iconv_t *converter);

bool lam_is_utf8(const char *text, size_t length);
/* A new string in UTF-8. Where `text` is not valid in `encoding`, which is NULL for UTF-8, each
 * byte outside ASCII becomes a question mark. */
char *lam_text_to_utf8(const char *text, const char *encoding, lam_error *err);
bool lam_is_encoding(const char *name);

#endif
