/* Files of kinds that Lamina knows but does not read or write. */
#ifndef LAM_DATA_FORMATS_FOREIGN_H
#define LAM_DATA_FORMATS_FOREIGN_H

#include "data/io/input.h"

/* For a file that no binary format has claimed. The error names its kind and a way in. */
bool lam_check_not_foreign(const lam_input *input, lam_error *err);

/* The ending of a name that promises a kind of file other than CSV, .npy or FCS; or NULL. */
const char *lam_foreign_output_ending(const char *path);

#endif
