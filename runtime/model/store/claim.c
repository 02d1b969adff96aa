#include "model/store/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "data/io/json.h"
#include "model/store/store.h"
#include "support/words.h"

#define DRAFTS ".lamina-drafts"
#define COMMITTED ".lamina-committed"
#define MARK ".lamina" /* in the name of a run's file that gives way to one of the user's */

static bool fail_to_write(const lam_folder *folder, lam_error *err)
{
    return errno == ENOMEM ? lam_fail_memory(err)
                           : lam_fail_in(err, LAM_E_OUTPUT, folder->path,
                                         "cannot write in this folder: %s; free some space, or "
                                         "choose another with the option `folder`",
                                         strerror(errno));
}

static bool holds(const lam_folder *folder, const char *name)
{
    return faccessat(dirfd(folder->locked), name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* NULL if there is no such folder. */
static DIR *open_inner(DIR *parent, const char *name)
{
    const int inner = openat(dirfd(parent), name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = inner < 0 ? NULL : fdopendir(inner);
    if (inner >= 0 && !listing)
        close(inner);
    return listing;
}

static const char *next_name(DIR *listing)
{
    const struct dirent *entry = readdir(listing);
    while (entry && entry->d_name[0] == '.')
        entry = readdir(listing);
    return entry ? entry->d_name : NULL;
}

static void remove_tree(DIR *parent, const char *name)
{
    DIR *listing = open_inner(parent, name);
    const int kind = listing ? AT_REMOVEDIR : 0;
    for (const char *entry; listing && (entry = next_name(listing));)
        remove_tree(listing, entry);
    if (listing)
        closedir(listing);
    unlinkat(dirfd(parent), name, kind);
}

static bool move_out(const lam_folder *folder, DIR *committed, const char *name)
{
    const int outer = dirfd(folder->locked);
    if (renameat(dirfd(committed), name, outer, name) == 0 || errno == ENOENT)
        return true;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return false;
    remove_tree(folder->locked, name);
    return renameat(dirfd(committed), name, outer, name) == 0;
}

static bool move_committed(const lam_folder *folder, lam_error *err)
{
    DIR *committed = open_inner(folder->locked, COMMITTED);
    if (!committed)
        return errno == ENOENT || fail_to_write(folder, err);
    bool ok =
        move_out(folder, committed, LAM_MODEL_FILE) && move_out(folder, committed, LAM_CONFIG_FILE);
    for (const char *name; ok && (name = next_name(committed));)
        ok = move_out(folder, committed, name);
    ok = (ok && unlinkat(dirfd(folder->locked), COMMITTED, AT_REMOVEDIR) == 0) ||
         fail_to_write(folder, err);
    closedir(committed);
    return ok;
}

/* Claiming. */

/* The folder, or else the nearest of its parents that exists, must take new files. */
static bool check_writable(const char *path, lam_error *err)
{
    char *probe = lam_format(err, "%s%s/.", path[0] == '/' ? "/." : "./", path);
    if (!probe)
        return false;
    while (access(probe, F_OK) != 0 && errno == ENOENT && strrchr(probe, '/'))
        *strrchr(probe, '/') = '\0';
    const int cause = access(probe, W_OK | X_OK) == 0 ? 0 : errno;
    free(probe);
    return !cause ||
           lam_fail_in(err, LAM_E_OUTPUT, path,
                       "cannot write in this folder: %s; choose another with the option `folder`",
                       strerror(cause));
}

/* The lock ends with the process. A file system that has no locks goes without. */
static bool lock(lam_folder *folder, lam_error *err)
{
    folder->locked = opendir(folder->path);
    if (!folder->locked)
        return fail_to_write(folder, err);
    if (flock(dirfd(folder->locked), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return move_committed(folder, err);
    lam_folder_unlock(folder);
    return lam_fail_in(err, LAM_E_INPUT, folder->path,
                       "another run is writing in this folder; wait until it ends, or give each "
                       "its own with the option `folder`");
}

void lam_folder_unlock(lam_folder *folder)
{
    if (!folder->locked)
        return;
    flock(dirfd(folder->locked), LOCK_UN); /* a forked child may have it open too */
    closedir(folder->locked);
    folder->locked = NULL;
}

static bool starts_as_run_config(int file)
{
    char heading[sizeof LAM_CONFIG_HEADING] = {0};
    const bool is_ours = file >= 0 && read(file, heading, sizeof heading - 1) > 0 &&
                         strcmp(heading, LAM_CONFIG_HEADING) == 0;
    if (file >= 0)
        close(file);
    return is_ours;
}

bool lam_is_run_config(const char *path)
{
    return starts_as_run_config(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

static bool has_run_config(const lam_folder *folder)
{
    return starts_as_run_config(
        openat(dirfd(folder->locked), LAM_CONFIG_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

/* Other programs give their weights the same name. A file that is damaged may be overwritten. */
static bool check_model_is_ours(const lam_folder *folder, lam_error *err)
{
    lam_tensor_file file = {0};
    lam_error damage;
    const bool is_foreign = lam_tensor_file_open(folder->model_path, &file, &damage) &&
                            !lam_tensor_file_text(&file, "lamina_version") &&
                            !lam_tensor_file_text(&file, "checksum");
    lam_tensor_file_close(&file);
    return !is_foreign ||
           lam_fail_in(err, LAM_E_INPUT, folder->model_path,
                       "this file is not from Lamina, and the run would overwrite it; choose "
                       "another folder with the option `folder`");
}

bool lam_folder_has_model(const lam_folder *folder)
{
    return folder->path && access(folder->model_path, F_OK) == 0;
}

static bool check_is_free(lam_folder *folder, const lam_options *options, lam_error *err)
{
    folder->resumes = options->resume && lam_folder_has_model(folder);
    folder->may_overwrite = options->force || folder->resumes;
    if (lam_folder_has_model(folder))
        return check_model_is_ours(folder, err) &&
               (folder->may_overwrite ||
                lam_fail_in(err, LAM_E_INPUT, folder->path,
                            "this folder holds a run already; add the option `resume` to continue "
                            "it or the option `force` to overwrite it, or choose another with the "
                            "option `folder`"));
    return options->force || !folder->locked || !holds(folder, LAM_CONFIG_FILE) ||
           has_run_config(folder) ||
           lam_fail_in(err, LAM_E_INPUT, folder->path,
                       "the run would overwrite the " LAM_CONFIG_FILE " in this folder; choose "
                       "another with the option `folder`, or add the option `force` to write "
                       "beside it");
}

bool lam_folder_claim(lam_folder *folder, const lam_options *options, lam_error *err)
{
    if (!options->folder)
        return !options->resume ||
               lam_fail(err, LAM_E_INPUT, "there is no folder to resume from; set `folder`");
    if (!options->folder[0])
        return lam_fail(err, LAM_E_INPUT, "the run's folder has an empty name; give it one");
    folder->model_path = lam_path_join(options->folder, LAM_MODEL_FILE, err);
    folder->drafts = lam_path_join(options->folder, DRAFTS, err);
    folder->path =
        folder->model_path && folder->drafts ? lam_format(err, "%s", options->folder) : NULL;
    const bool writes = lam_group_rank(options->group) == 0;
    return folder->path && check_writable(folder->path, err) &&
           (!writes || !lam_is_folder(folder->path) || lock(folder, err)) &&
           check_is_free(folder, options, err);
}

void lam_folder_release(lam_folder *folder)
{
    lam_folder_unlock(folder);
    free(folder->path);
    free(folder->model_path);
    free(folder->drafts);
    json_decref(folder->outputs);
}

json_t *lam_folder_outputs(const lam_folder *folder)
{
    return folder->outputs ? json_incref(folder->outputs) : json_array();
}

static bool has_marked_plot(DIR *listing)
{
    const char *name = next_name(listing);
    while (name && !strstr(name, MARK ".png") && !strstr(name, MARK ".html"))
        name = next_name(listing);
    return name != NULL;
}

bool lam_folder_check_takes_plots(const char *path, const char *model_path, lam_error *err)
{
    char *resident = lam_path_join(path, LAM_MODEL_FILE, err);
    if (!resident)
        return false;
    lam_folder folder = {.locked = access(resident, F_OK) == 0 ? opendir(path) : NULL};
    const bool is_own = model_path && lam_is_same_file(resident, model_path);
    const char *problem = NULL;
    if (folder.locked && !is_own && has_run_config(&folder))
        problem = "this folder holds another run";
    else if (folder.locked && has_marked_plot(folder.locked))
        problem = "files of yours in this folder have the names of plots";
    if (folder.locked)
        closedir(folder.locked);
    free(resident);
    return !problem || lam_fail_in(err, LAM_E_INPUT, path, "%s; plot into another", problem);
}

/* Writing. */

void lam_drafts_discard(const lam_folder *folder)
{
    if (folder->locked)
        remove_tree(folder->locked, DRAFTS);
}

static struct timespec model_time(const lam_folder *folder)
{
    struct stat status;
    return stat(folder->model_path, &status) == 0 ? status.st_mtim : (struct timespec){0};
}

bool lam_drafts_open(lam_folder *folder, lam_error *err)
{
    if (!folder->locked && !(lam_folder_create(folder->path, err) && lock(folder, err)))
        return false;
    const struct timespec written = model_time(folder);
    const bool is_same =
        written.tv_sec == folder->written.tv_sec && written.tv_nsec == folder->written.tv_nsec;
    if (lam_folder_has_model(folder) && !(folder->is_ready ? is_same : folder->may_overwrite))
        return lam_fail_in(err, LAM_E_OUTPUT, folder->path,
                           "another run has taken this folder meanwhile; give each its own with "
                           "the option `folder`");
    lam_drafts_discard(folder);
    return mkdir(folder->drafts, 0777) == 0 || fail_to_write(folder, err);
}

/* What the run that is in the folder wrote; NULL if it has lost its model, which has the list. */
static bool list_old_outputs(const lam_folder *folder, json_t **names, lam_error *err)
{
    lam_tensor_file file = {0};
    lam_error damage;
    const bool ok = lam_tensor_file_open(folder->model_path, &file, &damage)
                        ? lam_store_json(&file, "outputs", JSON_ARRAY, names, err)
                        : damage.code != LAM_E_MEMORY || lam_fail_memory(err);
    lam_tensor_file_close(&file);
    if (!*names || json_array_size(*names) > 0 || !has_run_config(folder))
        return ok;
    /* Release 0.1.0 listed nothing until a run had finished. */
    lam_json_append(names, json_string(LAM_CONFIG_FILE));
    lam_json_append(names, json_string(LAM_HISTORY_FILE));
    return *names || lam_fail_memory(err);
}

static bool is_input(const lam_folder *folder, const char *name, const lam_strings *inputs)
{
    struct stat file, input;
    const bool exists = fstatat(dirfd(folder->locked), name, &file, 0) == 0;
    for (size_t i = 0; exists && i < inputs->count; i++)
        if (stat(lam_strings_at(inputs, i), &input) == 0 && input.st_dev == file.st_dev &&
            input.st_ino == file.st_ino)
            return true;
    return false;
}

static bool is_listed(const json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *listed = json_string_value(json_array_get(names, i));
        if (listed && strcmp(listed, name) == 0)
            return true;
    }
    return false;
}

static bool is_from_a_run(const lam_folder *folder, const json_t *old_outputs, const char *name)
{
    if (strcmp(name, LAM_CONFIG_FILE) == 0)
        return has_run_config(folder);
    return old_outputs ? is_listed(old_outputs, name)
                       : has_run_config(folder) && holds(folder, LAM_HISTORY_FILE);
}

/* "hits.png" becomes "hits.lamina.png". */
static bool mark_name(char name[NAME_MAX + 1])
{
    static const char mark[] = MARK;
    char *ending = strchrnul(name, '.');
    errno = ENAMETOOLONG;
    if (strlen(name) + strlen(mark) > NAME_MAX)
        return false;
    memmove(ending + strlen(mark), ending, strlen(ending) + 1);
    memcpy(ending, mark, sizeof mark - 1);
    return true;
}

typedef struct naming {
    const lam_folder *folder;
    const lam_strings *inputs;
    const lam_listener *listener;
    json_t *old_outputs, *outputs;
    int drafts;
} naming;

static bool settle_name(naming *job, const char *draft)
{
    const lam_folder *folder = job->folder;
    char name[NAME_MAX + 1];
    (void)snprintf(name, sizeof name, "%s", draft);
    while (holds(folder, name) &&
           (!is_from_a_run(folder, job->old_outputs, name) || is_input(folder, name, job->inputs)))
        if (!mark_name(name))
            return false;
    lam_json_append(&job->outputs, lam_json_text(name));
    if (strcmp(name, draft) == 0)
        return true;
    if (!holds(folder, name))
        lam_notify(job->listener, LAM_WARNING, "%s in %s is kept as it is, so the run's own is %s",
                   draft, folder->path, name);
    return renameat(job->drafts, draft, job->drafts, name) == 0;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

bool lam_drafts_settle_names(lam_folder *folder, const lam_strings *inputs,
                             const lam_listener *listener, lam_error *err)
{
    struct dirent **drafts = NULL;
    json_t *old_outputs = NULL;
    errno = 0;
    if (!list_old_outputs(folder, &old_outputs, err))
        return false;
    naming job = {folder, inputs, listener, old_outputs, json_array(), -1};
    DIR *listing = errno == ENOMEM ? NULL : open_inner(folder->locked, DRAFTS);
    const int count = listing ? scandir(folder->drafts, &drafts, is_visible, versionsort) : -1;
    job.drafts = listing ? dirfd(listing) : -1;
    bool ok = count >= 0 || fail_to_write(folder, err);
    for (int i = 0; i < count; i++) {
        ok = ok && (settle_name(&job, drafts[i]->d_name) || fail_to_write(folder, err));
        free(drafts[i]);
    }
    free((void *)drafts);
    if (listing)
        closedir(listing);
    json_decref(job.old_outputs);
    json_decref(folder->outputs);
    folder->outputs = job.outputs;
    return ok && (job.outputs || lam_fail_memory(err));
}

/* Recordings are written in place, so one of this run may already have an old one's name. */
static void remove_old_recording(const lam_folder *folder, const char *path)
{
    const char *name = lg_after(path, LAM_RECORD_FOLDER "/");
    if (!name || strchr(name, '/') || is_listed(folder->outputs, path))
        return;
    DIR *recordings = open_inner(folder->locked, LAM_RECORD_FOLDER);
    if (!recordings)
        return;
    unlinkat(dirfd(recordings), name, 0);
    closedir(recordings);
    unlinkat(dirfd(folder->locked), LAM_RECORD_FOLDER, AT_REMOVEDIR); /* if it is empty */
}

static void remove_old_outputs(const lam_folder *folder, const lam_strings *inputs)
{
    json_t *names = NULL;
    lam_error shortage; /* which leaves them */
    (void)list_old_outputs(folder, &names, &shortage);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!name || name[0] == '.' || is_input(folder, name, inputs))
            continue;
        if (strchr(name, '/'))
            remove_old_recording(folder, name);
        else if (strcmp(name, LAM_MODEL_FILE) != 0 && is_from_a_run(folder, names, name))
            unlinkat(dirfd(folder->locked), name, 0);
    }
    json_decref(names);
}

bool lam_drafts_commit(lam_folder *folder, const lam_strings *inputs, lam_error *err)
{
    const int outer = dirfd(folder->locked);
    if (!folder->is_ready && !folder->resumes)
        remove_old_outputs(folder, inputs);
    if (renameat(outer, DRAFTS, outer, COMMITTED) != 0)
        return fail_to_write(folder, err);
    const bool ok = move_committed(folder, err);
    folder->is_ready = true;
    folder->written = model_time(folder);
    return ok;
}
