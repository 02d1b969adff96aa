/* Keeps a run's folder to one writer and one model, and the user's own files in it safe.
 *
 * A run writes its files into a hidden folder of drafts. Renaming that folder commits them; they
 * are then moved out, the model first. If the process dies meanwhile, the next claim ends the job.
 */
#ifndef LAM_MODEL_STORE_CLAIM_H
#define LAM_MODEL_STORE_CLAIM_H

#include <dirent.h>
#include <jansson.h>
#include <time.h>

#include "base/string_list.h"

#define LAM_CONFIG_FILE "config.yaml"
#define LAM_HISTORY_FILE "history.csv"
#define LAM_RECORD_FOLDER "record"
#define LAM_CONFIG_HEADING "# The config of a Lamina run, with every default filled in.\n"

typedef struct lam_folder {
    char *path, *model_path; /* NULL in a model that writes nothing */
    char *drafts;            /* the path to write into */
    DIR *locked;             /* the folder, while this run alone may write in it */
    bool may_overwrite;      /* a model that is there before this run first writes */
    bool resumes;            /* that model is this run's own */
    bool is_ready;           /* this run has written there */
    struct timespec written; /* when its model last was */
    json_t *outputs;         /* the names of this run's files, but for the model */
} lam_folder;

/* Checks, without creating anything, that a run may go where the options say. */
bool lam_folder_claim(lam_folder *folder, const lam_options *options, lam_error *err);
/* Lets other runs in. If one comes, this one cannot write again. */
void lam_folder_unlock(lam_folder *folder);
void lam_folder_release(lam_folder *folder);

bool lam_folder_has_model(const lam_folder *folder);
json_t *lam_folder_outputs(const lam_folder *folder); /* a new reference to an array */
/* Whether a run wrote this config. */
bool lam_is_run_config(const char *path);

/* Fails if plots that are drawn into `path` would describe another run than the one there, or
 * replace files that it has left to the user. `model_path` is NULL for a model with no file. */
bool lam_folder_check_takes_plots(const char *path, const char *model_path, lam_error *err);

/* Makes `drafts` an empty folder. */
bool lam_drafts_open(lam_folder *folder, lam_error *err);
/* Renames each draft whose name is that of a file that no run wrote, or of one of the `inputs`, and
 * sets `outputs`. Only the model is written after this. */
bool lam_drafts_settle_names(lam_folder *folder, const lam_strings *inputs,
                             const lam_listener *listener, lam_error *err);
/* Puts the drafts in place of the files of any earlier run. */
bool lam_drafts_commit(lam_folder *folder, const lam_strings *inputs, lam_error *err);
/* Harmless after a commit. */
void lam_drafts_discard(const lam_folder *folder);

#endif
