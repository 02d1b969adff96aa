/* All the batches of an Arrow stream. The stream can be read only once, but choosing a config,
 * sampling and joining each need a pass of their own. */
#ifndef LAM_DATA_FORMATS_ARROW_FRAME_H
#define LAM_DATA_FORMATS_ARROW_FRAME_H

#include "base/error.h"
#include "data/formats/arrow/abi.h"

struct lam_frame {
    struct ArrowSchema schema;
    struct ArrowArray *batches; /* none is empty */
    size_t batch_count, batch_capacity;
    uint64_t rows;
};

#endif
