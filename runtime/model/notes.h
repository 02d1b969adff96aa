/* A run's notes and warnings, which its model file keeps for the report. */
#ifndef LAM_MODEL_NOTES_H
#define LAM_MODEL_NOTES_H

#include "model/model.h"

enum { LAM_MAX_NOTES = 40, LAM_NOTE_SIZE = 600 };

typedef struct lam_notes {
    struct {
        bool is_warning;
        char text[LAM_NOTE_SIZE];
    } items[LAM_MAX_NOTES];
    size_t count;
    lam_listener listener; /* the caller's */
} lam_notes;

/* From now until training ends, all that the model's listener hears is also kept. */
void lam_model_keep_notes(lam_model *model);

/* A new reference to a list of is_warning and text. */
json_t *lam_notes_to_json(const lam_notes *notes);
/* Takes the reference. NULL, as from a file without notes, changes nothing. */
void lam_notes_restore(lam_notes *notes, json_t *saved);

#endif
