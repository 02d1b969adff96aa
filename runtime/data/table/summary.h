/* Statistics of a table's columns over all its shares. Every share must make the same calls. */
#ifndef LAM_DATA_TABLE_SUMMARY_H
#define LAM_DATA_TABLE_SUMMARY_H

#include "data/table/share.h"
#include "data/table/table.h"

/* Sets the table's `summaries` and `missing`, to the same bits whatever the number of threads.
 * Takes the `fingerprint` too, if that is wanted. */
bool lam_table_summarize(lam_table *table, const lam_share *share, lam_error *err);

#endif
