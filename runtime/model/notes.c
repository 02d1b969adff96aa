#include "model/notes.h"

#include <string.h>

#include "data/io/json.h"
#include "model/run.h"

static void keep(lam_notes *notes, bool is_warning, const char *text)
{
    size_t length = strnlen(text, LAM_NOTE_SIZE - 1);
    while (length > 0 && (text[length] & 0xc0) == 0x80) /* within a character */
        length--;
    for (size_t i = 0; i < notes->count; i++)
        if (strncmp(notes->items[i].text, text, length) == 0)
            return;
    if (notes->count == LAM_MAX_NOTES)
        return;
    notes->items[notes->count].is_warning = is_warning;
    (void)snprintf(notes->items[notes->count++].text, length + 1, "%s", text);
}

static void hear(lam_severity severity, const char *text, void *user)
{
    const lam_model *model = user;
    if (!model->progress.finished)
        keep(&model->run->notes, severity == LAM_WARNING, text);
    lam_notify(&model->run->notes.listener, severity, "%s", text);
}

void lam_model_keep_notes(lam_model *model)
{
    model->run->notes.listener = model->listener;
    model->listener = (lam_listener){hear, model};
}

json_t *lam_notes_to_json(const lam_notes *notes)
{
    json_t *list = json_array();
    for (size_t i = 0; i < notes->count; i++)
        lam_json_append(&list, json_pack("{s:b, s:o}", "is_warning", notes->items[i].is_warning,
                                         "text", lam_json_text(notes->items[i].text)));
    return list;
}

void lam_notes_restore(lam_notes *notes, json_t *saved)
{
    if (saved)
        notes->count = 0;
    for (size_t i = 0; i < json_array_size(saved); i++) {
        const json_t *note = json_array_get(saved, i);
        const char *text = json_string_value(json_object_get(note, "text"));
        if (text)
            keep(notes, json_is_true(json_object_get(note, "is_warning")), text);
    }
    json_decref(saved);
}
