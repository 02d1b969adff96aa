/* Takes up edits to a custom layer's shaders while it trains. */
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "layers/custom/internal.h"
#include "support/text.h"

/* The sources as they are on disk now. */
typedef struct edit {
    lam_user_file sources[LAM_MAX_SOURCES + 1];
    char *changed[LAM_MAX_SOURCES]; /* the texts that differ from those that run */
    lg_text summary;                /* all of those; empty if there are none */
} edit;

/* A file that is missing or empty counts as unchanged: an editor may be halfway through saving. */
static void read_changes(edit *self)
{
    for (size_t i = 0; self->sources[i].path; i++) {
        lam_user_file *source = &self->sources[i];
        char *text = NULL;
        size_t size = 0;
        lam_error ignored;
        if (lam_file_read(source->path, LAM_MIB, &text, &size, &ignored) && size > 0 &&
            strcmp(text, source->text) != 0) {
            source->text = self->changed[i] = text;
            lg_text_add(&self->summary, "\n%zu\n%s", i, text);
        } else {
            free(text);
        }
    }
}

static bool adopt(lam_custom *custom, edit *self, lam_error *err)
{
    if (!lam_custom_compile(custom, self->sources, err)) {
        custom->refused_edit = lg_text_take(&self->summary);
        return false;
    }
    for (size_t i = 0; self->sources[i].path; i++)
        if (self->changed[i] &&
            !lam_node_replace_file(lam_custom_source_node(custom, i), self->changed[i], err))
            return false;
    return true;
}

bool lam_custom_reload(lam_custom *custom, bool *changed, lam_error *err)
{
    edit found = {0};
    if (!custom->status)
        return true; /* nothing runs yet */
    if (!lam_custom_sources(custom, found.sources, err))
        return false;
    read_changes(&found);
    const char *before = custom->refused_edit ? custom->refused_edit : "";
    bool ok = !found.summary.failed || lam_fail_memory(err);
    if (ok && strcmp(found.summary.length ? found.summary.data : "", before) != 0) {
        free(custom->refused_edit);
        custom->refused_edit = NULL;
        ok = adopt(custom, &found, err);
        *changed |= ok;
    }
    for (size_t i = 0; i < LAM_MAX_SOURCES; i++)
        free(found.changed[i]);
    lg_text_release(&found.summary);
    return ok;
}
