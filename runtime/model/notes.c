#include "model/notes.h"

#include <string.h>

#include "base/file.h"
#include "data/io/json.h"
#include "model/run.h"

/* The last slash of a path's folders. It may hold blanks, so the folders are looked for. */
static const char *end_of_folders(const char *path)
{
    char folder[LAM_MESSAGE_SIZE];
    const char *end = memrchr(path, '/', strcspn(path, " "));
    for (const char *slash = strchr(end + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        end = lam_is_folder(folder) ? slash : end;
    }
    return end;
}

/* Model files and reports are passed on, so a path keeps only its last part. */
static void copy_without_folders(const char *text, char copy[LAM_NOTE_SIZE])
{
    size_t length = 0;
    for (const char *at = text; *at && length + 1 < LAM_NOTE_SIZE; at++) {
        if (*at == '/' && (at == text || strchr(" '\"(", at[-1])) && at[1] && at[1] != ' ')
            at = end_of_folders(at);
        else
            copy[length++] = *at;
    }
    if (length + 1 == LAM_NOTE_SIZE) /* the last character may not be whole */
        while (length > 0 && (copy[length - 1] & 0x80))
            length--;
    copy[length] = '\0';
}

static void keep(lam_notes *notes, bool is_warning, const char *text)
{
    if (notes->count == LAM_MAX_NOTES)
        return;
    char *copy = notes->items[notes->count].text;
    copy_without_folders(text, copy);
    for (size_t i = 0; i < notes->count; i++)
        if (strcmp(notes->items[i].text, copy) == 0)
            return;
    notes->items[notes->count++].is_warning = is_warning;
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
