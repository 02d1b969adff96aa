#include <math.h>
#include <omp.h>

#include "base/memory.h"
#include "base/threads.h"
#include "layers/som/native/search_state.h"

/* With fewer patches, a row would visit most of them. */
enum { LEAST_PROBES = 12 };
/* A shortlist spends bits of each score on the unit's place. */
enum { MOST_LISTED_UNITS = 1024 };
/* So long that the few rows which shortlists leave over fill some tiles. */
enum { LISTED_BLOCK_ROWS = 16 * LAM_SHORTLIST_ROWS };

/* Rows to search: those that `list` names, or without it those from `first` on. */
typedef struct job {
    lam_plan plan;
    const uint64_t *list;
    uint64_t first, count;
    bool wants_seconds;
    lam_winner *winners;
} job;

static lam_scorer *scorer_of(const lam_search *search, const lam_scoring *scoring)
{
    const lam_scorer_slot *slot = search->slots;
    while (slot->scoring != scoring)
        slot++;
    return slot->scorer;
}

/* Searches the rows that a scorer takes, and returns how many are left in `queries`. */
static size_t search_with(lam_workspace *work, lam_scorer *scorer, const lam_route *route,
                          lam_query **queries, size_t count, lam_tally *tally)
{
    lam_party party = {.scorer = scorer, .queries = work->listed};
    size_t left = 0;
    scorer->scoring->load_rows(scorer, queries, count, work->scratch);
    for (size_t i = 0; i < count; i++) {
        lam_query *query = queries[i];
        work->listed[party.count] = queries[left] = query;
        party.count += query->known > 0 && query->units[0] == LAM_NO_UNIT;
        left += query->known == 0;
    }
    if (party.count == 0)
        return left;
    party.codebook = scorer->scoring->codebook(scorer);
    tally->loaded += party.count;
    work->tally = *tally;
    route->search(work, &party);
    *tally = work->tally;
    return left;
}

/* Searches the first `count` of the workspace's queries. */
static void answer_queries(const lam_search *search, lam_workspace *work, lam_plan plan,
                           size_t count, lam_trial *trial)
{
    const lam_engine_desc *desc = search->desc;
    work->rows = desc->rows;
    for (size_t i = 0; i < count; i++)
        work->left_over[i] = &work->queries[i];
    size_t left = count;
    if (plan.scoring != &lam_direct_scoring)
        left = search_with(work, scorer_of(search, plan.scoring), plan.route, work->left_over, left,
                           &trial->own);
    search_with(work, scorer_of(search, &lam_direct_scoring), plan.route, work->left_over, left,
                &trial->direct);

    for (const lam_query *query = work->queries; query < work->queries + count; query++) {
        *query->winner = (lam_winner){query->units[0], query->units[1], 0};
        if (query->known)
            query->winner->distance = lam_measure_to_distance(desc->distance, query->measures[0],
                                                              query->known, desc->rows.features);
    }
}

static uint64_t row_index(const job *task, uint64_t at)
{
    return task->list ? task->list[at] : task->first + at;
}

static void start_query(const lam_batch *rows, const job *task, uint64_t at, lam_query *query)
{
    query->index = row_index(task, at);
    query->row = rows->values + query->index * rows->features;
    query->winner = &task->winners[at];
    query->caution = task->plan.caution;
    query->known = 0;
    query->wants_second = task->wants_seconds;
    query->units[0] = query->units[1] = LAM_NO_UNIT;
    query->measures[0] = query->measures[1] = INFINITY;
}

/* Returns a bit for each row that its shortlist leaves open. */
static uint64_t settle_by_shortlists(const lam_search *search, const job *task, uint64_t at,
                                     size_t count, lam_tally *tally)
{
    const lam_batch *rows = &search->desc->rows;
    const lam_scoring *scoring = task->plan.scoring;
    const lam_shortlisting how =
        scoring->shortlisting(scorer_of(search, scoring), task->plan.caution);
    lam_shortlists lists;
    for (size_t i = 0; i < LAM_SHORTLIST_ROWS; i++)
        lists.rows[i] = rows->values + row_index(task, at + LAM_MIN(i, count - 1)) * rows->features;
    lists.next = lists.rows[count - 1] + rows->features;
    lists.next_count = task->list ? 0 : LAM_MIN(count, rows->count - (task->first + at + count));
    search->patches.kernels->shortlist(&how, &lists);
    return lam_settle_shortlists(&search->patches, &lists, count, task->wants_seconds,
                                 task->winners + at, tally);
}

static void search_block(const lam_search *search, const job *task, uint64_t first, uint64_t end,
                         lam_trial *trial)
{
    lam_workspace *work = &search->workspaces[omp_get_thread_num()];
    size_t waiting = 0;
    for (uint64_t at = first; at < end; at += LAM_SHORTLIST_ROWS) {
        size_t count = LAM_MIN(LAM_SHORTLIST_ROWS, end - at);
        uint64_t open = UINT64_MAX >> (64 - count);
        if (task->plan.route == &lam_shortlist_route)
            open = settle_by_shortlists(search, task, at, count, &trial->own);
        for (; open; open &= open - 1) {
            start_query(&search->desc->rows, task, at + (uint64_t)__builtin_ctzll(open),
                        &work->queries[waiting++]);
            if (waiting < work->block_rows)
                continue;
            answer_queries(search, work, task->plan, waiting, trial);
            waiting = 0;
        }
    }
    answer_queries(search, work, task->plan, waiting, trial);
}

static void add_tally(lam_tally *total, lam_tally part)
{
    total->listed += part.listed;
    total->loaded += part.loaded;
    total->in_runs += part.in_runs;
    total->visited += part.visited;
    total->gaps += part.gaps;
    total->measured += part.measured;
}

/* A row's winners and its share of the tally do not depend on the block that it falls in. */
static lam_trial run(lam_search *search, const job *task)
{
    lam_trial total = {.rows = task->count};
    uint64_t share = lam_divide_up(LAM_MAX(task->count, 1), (uint64_t)search->threads);
    bool is_listed = task->plan.route == &lam_shortlist_route;
    uint64_t blocks =
        lam_divide_up(share, is_listed ? LISTED_BLOCK_ROWS : lam_search_block_rows(search));
    uint64_t block =
        lam_round_up(lam_divide_up(share, blocks), is_listed ? LAM_SHORTLIST_ROWS : LAM_TILE_ROWS);
#pragma omp parallel num_threads(search->threads)
    {
        lam_trial own = {0};
#pragma omp for schedule(dynamic) nowait
        for (uint64_t at = 0; at < task->count; at += block)
            search_block(search, task, at, LAM_MIN(at + block, task->count), &own);
#pragma omp critical(lam_search_tally)
        {
            add_tally(&total.own, own.own);
            add_tally(&total.direct, own.direct);
        }
    }
    return total;
}

void lam_search_run(lam_search *search, uint64_t first, uint64_t count, bool wants_seconds,
                    lam_winner *winners)
{
    run(search, &(job){wants_seconds ? search->exact : search->plan, NULL, first, count,
                       wants_seconds, winners});
}

void lam_search_run_here(lam_search *search, uint64_t first, uint64_t count, lam_winner *winners)
{
    search_block(search, &(job){search->plan, NULL, first, count, false, winners}, 0, count,
                 &(lam_trial){0});
}

int lam_search_threads(const lam_search *search)
{
    return search->threads;
}

bool lam_search_can_shortlist(const lam_search *search, const lam_scoring *scoring)
{
    const lam_patches *patches = &search->patches;
    return scoring->shortlisting && lam_measures_squares(patches->distance) &&
           patches->features <= LAM_SHORTLIST_FEATURES && patches->units >= LAM_SHORTLIST_UNITS &&
           patches->units <= MOST_LISTED_UNITS;
}

void lam_search_sample(lam_search *search, lam_winner *winners)
{
    run(search,
        &(job){search->exact, search->desc->sample, 0, search->desc->sample_count, true, winners});
}

lam_trial lam_search_try(lam_search *search, lam_plan plan, const uint64_t *rows, uint32_t count,
                         lam_winner *winners)
{
    return run(search, &(job){plan, rows, 0, count, false, winners});
}

void lam_search_forget_rows(lam_search *search)
{
    search->plan = search->exact;
    for (lam_scorer_slot *slot = search->slots; slot < search->slots + LAM_SCORINGS; slot++) {
        if (slot->scorer && slot->scoring->keeps_rows)
            slot->scoring->forget_rows(slot->scorer);
    }
}

lam_plan lam_search_plan(const lam_search *search)
{
    return search->plan;
}

uint32_t lam_search_block_rows(const lam_search *search)
{
    return search->workspaces->block_rows;
}

bool lam_search_create(const lam_engine_desc *desc, const lam_cpu_kernels *kernels, lam_plan asked,
                       lam_search **search, lam_error *err)
{
    lam_search *made = *search = lam_alloc(1, sizeof *made, err);
    if (!made)
        return false;
    uint32_t units = lam_grid_units(&desc->grid);
    *made = (lam_search){
        .desc = desc,
        .most_rows = desc->rows.count,
        .slots = {{.scoring = &lam_projected_scoring},
                  {.scoring = &lam_sketched_scoring},
                  {.scoring = &lam_direct_scoring}},
        .asked = asked,
        .exact = {&lam_direct_scoring, &lam_exhaustive_route, 1},
        .threads = lam_threads_for((double)desc->rows.count * units * desc->rows.features / 16),
    };
    made->plan = made->exact;
    made->workspaces = lam_alloc_aligned((uint64_t)made->threads, sizeof(lam_workspace), err);
    bool wants_probes = asked.route ? asked.route == &lam_probe_route && units > 1
                                    : units >= LEAST_PROBES * LAM_PATCH_UNITS;
    bool ok =
        made->workspaces && lam_patches_create(&made->patches, desc, kernels, wants_probes, err);
    for (int thread = 0; ok && thread < made->threads; thread++)
        ok = lam_workspace_create(&made->workspaces[thread], &made->patches, err);
    if (!ok)
        lam_search_destroy(search);
    return ok;
}

void lam_search_destroy(lam_search **search)
{
    lam_search *old = *search;
    if (!old)
        return;
    for (size_t i = 0; i < LAM_SCORINGS; i++)
        old->slots[i].scoring->destroy(old->slots[i].scorer);
    for (int thread = 0; old->workspaces && thread < old->threads; thread++)
        lam_workspace_release(&old->workspaces[thread]);
    lam_patches_release(&old->patches);
    free(old->workspaces);
    free(old);
    *search = NULL;
}
