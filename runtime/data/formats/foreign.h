/* Files of kinds that Lamina knows but does not read. */
#ifndef LAM_DATA_FORMATS_FOREIGN_H
#define LAM_DATA_FORMATS_FOREIGN_H

#include "data/io/input.h"

/* For a file that no binary format has claimed. The error names its kind and a way in. */
bool lam_check_not_foreign(const lam_input *input, lam_error *err);

#endif
