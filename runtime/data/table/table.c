#include "data/table/table.h"

#include <libdeflate.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/pages.h"
#include "base/random.h"
#include "base/threads.h"
#include "data/sparse/checksum.h"

static void free_categories(lam_categories *categories)
{
    free(categories->of_row);
    lam_strings_free(&categories->names);
}

static void unmap(lam_table *table)
{
    if (table->mapping)
        lam_pages_unmap(table->mapping, table->mapping_size);
    table->mapping = NULL;
}

/* A file's pages are let go as they are used, so that the data is never in memory twice. */
void lam_table_rewrite(lam_table *table, float *block, lam_row_change *change, const void *user)
{
    enum { MAX_PIECE_VALUES = 1 << 21 };
    const size_t features = table->features;
    const int threads = lam_threads_for((double)table->rows * table->features);
    const uint64_t piece = LAM_MIN(table->rows / threads, MAX_PIECE_VALUES / features) + 1;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (uint64_t first = 0; first < table->rows; first += piece) {
        const uint64_t rows = LAM_MIN(piece, table->rows - first);
        change(table->values + first * features, block + first * features, rows, user);
        if (table->mapping)
            lam_pages_drop(table->values + first * features, rows * features * sizeof(float));
    }
    table->values = table->owned_values = block;
    unmap(table);
}

void lam_table_destroy(lam_table **handle)
{
    lam_table *table = *handle;
    if (!table)
        return;
    unmap(table);
    free(table->owned_values);
    lam_csr_store_free(&table->owned_sparse);
    free(table->sparse_crc);
    free(table->summaries);
    lam_strings_free(&table->feature_names);
    lam_strings_free(&table->ignored);
    lam_strings_free(&table->ignored_for);
    free(table->dates);
    free(table->unseen);
    lam_strings_free(&table->unseen_texts);
    free(table->label_name);
    free_categories(&table->labels);
    lam_strings_free(&table->row_names);
    for (size_t i = 0; i < table->side_column_count; i++) {
        free(table->side_columns[i].name);
        free(table->side_columns[i].numbers);
        free_categories(&table->side_columns[i].categories);
    }
    free(table->side_columns);
    lam_strings_free(&table->files);
    free(table->file_ends);
    free(table->row_weights);
    free(table->owned_targets);
    free(table->file_rows);
    free(table);
    *handle = NULL;
}

bool lam_table_may_fit(uint64_t size)
{
    return size <= (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

bool lam_table_leave_out(lam_table *table, const char *name, const char *reason, lam_error *err)
{
    return lam_strings_add(&table->ignored, name, err) &&
           lam_strings_add(&table->ignored_for, reason, err);
}

bool lam_table_check_unchanged(const lam_table *table, lam_error *err)
{
    struct stat now;
    if (!table || !table->mapping || stat(lam_table_path(table), &now) != 0)
        return true;
    const struct stat *then = &table->mapped_file;
    return now.st_dev != then->st_dev || now.st_ino != then->st_ino ||
           (now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
            now.st_mtim.tv_nsec == then->st_mtim.tv_nsec) ||
           lam_fail_in(err, LAM_E_INPUT, lam_table_path(table),
                       "this file has changed while it was trained on; restore it, and go on from "
                       "the last checkpoint with the option `resume`");
}

size_t lam_table_file_of(const lam_table *table, uint64_t row)
{
    size_t low = 0;
    size_t high = table->files.count;
    while (low + 1 < high) {
        size_t middle = (low + high) / 2;
        if (table->first_row + row < table->file_ends[middle - 1])
            high = middle;
        else
            low = middle;
    }
    return low;
}

/* Spreads a checksum and its place over 64 bits, so that sums of these depend on the order. */
static uint64_t mix(uint64_t checksum, uint64_t place)
{
    lam_random random = {checksum};
    random.state = lam_random_bits(&random) ^ place;
    return lam_random_bits(&random);
}

/* On short rows zlib's CRC is at least five times slower: 5% of the time to read 1M x 50 as CSV. */
uint64_t lam_table_checksum(const lam_table *table, uint64_t first, uint64_t end)
{
    const lam_categories *labels = &table->labels;
    const lam_rows *targets = &table->targets;
    uint64_t sum = 0;
    for (uint64_t row = first; row < end; row++) {
        uint64_t label = labels->of_row ? labels->of_row[row] : LAM_NO_CATEGORY;
        uint32_t checksum =
            table->sparse.starts
                ? lam_sparse_crc_of(table->sparse_crc, lam_csr_row(table->sparse, row))
                : libdeflate_crc32(0, table->values + row * table->features,
                                   table->features * sizeof(float));
        if (targets->values)
            checksum = libdeflate_crc32(checksum, targets->values + row * targets->features,
                                        targets->features * sizeof(float));
        if (table->row_weights)
            checksum = libdeflate_crc32(checksum, table->row_weights + row, sizeof(float));
        sum += mix(label << 32 | checksum, table->first_row + row);
    }
    if (table->first_row + first == 0 && end > 0)
        sum += mix(libdeflate_crc32(0, labels->names.text, labels->names.text_size), UINT64_MAX);
    return sum;
}
