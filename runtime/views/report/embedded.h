/* The HTML, CSS and JavaScript files under runtime/, as the build embeds them. */
#ifndef LAM_VIEWS_REPORT_EMBEDDED_H
#define LAM_VIEWS_REPORT_EMBEDDED_H

#include "gpu/embedded.h"

/* Ends at a NULL path. */
extern const lam_embedded_file lam_page_files[];

#endif
