#include "data/io/paths.h"

#include <errno.h>
#include <fts.h>
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "data/io/pipes.h"

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static bool fail_folder(const char *path, int cause, lam_error *err)
{
    return cause == ENOMEM
               ? lam_fail_memory(err)
               : lam_fail_in(err, LAM_E_INPUT, path,
                             "cannot read the folder: %s; check its permissions", strerror(cause));
}

/* A run's tables and plots are no data, though its folder often lies beside the data. */
static bool is_run(const FTSENT *entry)
{
    char model[PATH_MAX];
    return entry->fts_info == FTS_D &&
           snprintf(model, sizeof model, "%s/" LAM_MODEL_FILE, entry->fts_path) < PATH_MAX &&
           access(model, F_OK) == 0;
}

static bool add_folder(const char *folder, lam_path_filter *filter, lam_strings *paths,
                       lam_error *err)
{
    char *roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
    if (!walk)
        return fail_folder(folder, errno, err);
    bool ok = true;
    while (ok) {
        errno = 0;
        FTSENT *entry = fts_read(walk);
        if (!entry) {
            ok = errno == 0 || fail_folder(folder, errno, err);
            break;
        }
        if (entry->fts_level > FTS_ROOTLEVEL && (entry->fts_name[0] == '.' || is_run(entry)))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
                 entry->fts_info == FTS_NS)
            ok = fail_folder(entry->fts_path, entry->fts_errno, err);
        else if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SLNONE) &&
                 filter(entry->fts_path))
            ok = lam_strings_add(paths, entry->fts_path, err);
    }
    fts_close(walk);
    return ok;
}

static bool add_path(const char *path, lam_path_filter *filter, lam_strings *paths, lam_error *err)
{
    return lam_is_folder(path) ? add_folder(path, filter, paths, err)
                               : lam_strings_add(paths, path, err);
}

/* The folders that a pattern starts with stand for themselves as far as they exist, so that one
 * named "set[ab]" is not taken for "seta". */
static char *escape_folders(const char *pattern, lam_error *err)
{
    char *folder = lam_format(err, "%s", pattern);
    if (!folder)
        return NULL;
    size_t length = 0;
    for (char *slash = strchr(folder, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        length = lam_is_folder(folder) ? (size_t)(slash - folder) : length;
        *slash = '/';
    }
    free(folder);
    lg_text escaped = {0};
    for (size_t i = 0; pattern[i]; i++)
        lg_text_add(&escaped, i < length && strchr("*?[]{},\\", pattern[i]) ? "\\%c" : "%c",
                    pattern[i]);
    char *text = lg_text_take(&escaped);
    if (!text)
        (void)lam_fail_memory(err);
    return text;
}

static bool add_matches(const char *pattern, lam_path_filter *filter, lam_strings *paths,
                        lam_error *err)
{
    char *escaped = escape_folders(pattern, err);
    if (!escaped)
        return false;
    glob_t matches = {0};
    int status = glob(escaped, GLOB_NOSORT | GLOB_BRACE, NULL, &matches);
    free(escaped);
    bool ok = status != GLOB_NOSPACE || lam_fail_memory(err);
    if (status == 0) {
        qsort(matches.gl_pathv, matches.gl_pathc, sizeof *matches.gl_pathv, compare_paths);
        for (size_t i = 0; ok && i < matches.gl_pathc; i++)
            ok = add_path(matches.gl_pathv[i], filter, paths, err);
    }
    globfree(&matches);
    return ok;
}

static bool expand(const char *pattern, lam_place place, lam_path_filter *filter,
                   lam_strings *paths, lam_error *err)
{
    if (lam_is_piped_path(pattern))
        return lam_strings_add(paths, pattern, err);
    if (strcmp(pattern, LAM_FRAME_PATH) == 0)
        return lam_fail(err, LAM_E_INPUT,
                        "this model takes pictures or arrays, and no frame; give it files");
    size_t count_before = paths->count;
    struct stat status;
    bool exists = stat(pattern, &status) == 0;
    if (!exists && !strpbrk(pattern, "*?[{"))
        return lam_fail_at(err, LAM_E_INPUT, place, "cannot open '%s': %s; check the path", pattern,
                           strerror(errno));
    if (!(exists ? add_path : add_matches)(pattern, filter, paths, err))
        return false;
    if (paths->count > count_before)
        return true;
    return lam_fail_at(err, LAM_E_INPUT, place,
                       exists ? "the folder '%s' holds no file of a kind that can be read here; "
                                "check the path, or name the files with a glob"
                              : "no file matches '%s'; check the pattern",
                       pattern);
}

bool lam_paths_expand(const char *pattern, lam_path_filter *filter, lam_strings *paths,
                      lam_error *err)
{
    return expand(pattern, (lam_place){0}, filter, paths, err);
}

bool lam_paths_expand_node(lam_node *node, lam_path_filter *filter, lam_strings *paths,
                           lam_error *err)
{
    if (lam_node_count(node) == 0)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(node),
                           "no files are named; give a file, a glob, a folder or a list of them");
    for (size_t i = 0; i < lam_node_count(node); i++) {
        lam_node *item = lam_node_at(node, i);
        const char *pattern = lam_node_path(item);
        if (!expand(pattern ? pattern : "", lam_node_place(item), filter, paths, err))
            return false;
    }
    return true;
}

bool lam_path_has_ending(const char *path, const char *const *endings)
{
    size_t length = strlen(path) - (lam_path_ends_with(path, ".gz") ? strlen(".gz") : 0);
    for (; *endings; endings++) {
        size_t ending_length = strlen(*endings);
        if (length >= ending_length &&
            strncasecmp(path + length - ending_length, *endings, ending_length) == 0)
            return true;
    }
    return false;
}
