/* Summaries and scaling of a sparse table's columns, in time that follows the non-zeros. Every
 * share must make the same calls. */
#ifndef LAM_DATA_SPARSE_COLUMNS_H
#define LAM_DATA_SPARSE_COLUMNS_H

#include "data/table/load.h"

/* As lam_table_summarize(). */
bool lam_sparse_summarize(lam_table *table, const lam_share *share, lam_error *err);

/* For a table that has been checked, sparse or not, before `recipe` is fitted to it. Scaling that
 * moves zero is refused, unless the table `may_densify`. */
bool lam_sparse_check_fit(lam_table *table, const lam_recipe *recipe, const lam_load_desc *desc,
                          lam_error *err);
/* The same before a fitted recipe is applied, which cannot be helped: the table is made dense. */
bool lam_sparse_check_scaling(lam_table *table, const lam_recipe *recipe, const lam_share *share,
                              lam_error *err);

/* `fitted` is the recipe itself where it is still to be fitted. The summaries go stale. */
bool lam_sparse_scale(lam_table *table, const lam_recipe *recipe, lam_recipe *fitted,
                      const lam_share *share, lam_error *err);

#endif
