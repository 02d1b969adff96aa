#include "requests.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"

enum { MAX_NUMBERS = 4 };

const request_help request_helps[] = {
    {"set NAME VALUE", "changes a parameter"},
    {"write FIELD VALUE [ROW COLUMN RADIUS]", "fills a field, or a region of it"},
    {"silence LAYER [ROW COLUMN RADIUS]", "makes a lesion"},
    {"revive LAYER [ROW COLUMN RADIUS]", "ends one"},
    {"show row N", "shows a row of the data"},
    {"show type: grating, angle: 45", "shows a pattern"},
    {"mark", "keeps this step in memory"},
    {"back", "goes back to the mark, or the last change"},
    {"frames FIELD", "draws a recorded field's film"},
    {NULL, NULL},
};

typedef struct request {
    lam_model *model;
    const char *folder;
    const char *rest; /* of the line, after its verb */
    char name[REQUEST_SIZE];
    double numbers[MAX_NUMBERS];
    size_t count; /* of the numbers after the name; more than fit if anything else follows */
    lg_text answer;
    lam_error *err;
} request;

static const char *take_word(const char *text, char *word)
{
    text += strspn(text, " ");
    const size_t length = strcspn(text, " =");
    memcpy(word, text, length);
    word[length] = '\0';
    return text + length + strspn(text + length, " =");
}

static void read_operands(request *self)
{
    const char *text = take_word(self->rest, self->name);
    for (char *end = NULL; *text && self->count <= MAX_NUMBERS; text = end + strspn(end, " ,")) {
        const double number = lam_number_parse(text, &end);
        if (end == text || self->count == MAX_NUMBERS)
            self->count = MAX_NUMBERS + 1;
        else
            self->numbers[self->count++] = number;
    }
}

static bool refuse(const request *self, const char *verb)
{
    const request_help *help = request_helps;
    while (strncmp(help->form, verb, strlen(verb)) != 0)
        help++;
    return lam_fail(self->err, LAM_E_INPUT, "write it as: %s", help->form);
}

/* Whether `first` numbers are followed by a region or by nothing. */
static bool read_region(const request *self, size_t first, lam_region *room,
                        const lam_region **region)
{
    *room = (lam_region){self->numbers[first], self->numbers[first + 1], self->numbers[first + 2]};
    *region = self->count == first + 3 ? room : NULL;
    return self->name[0] && (*region || self->count == first);
}

static bool set(request *self)
{
    lg_text_add(&self->answer, "%s is now %s.", self->name,
                lam_number_format(self->numbers[0], 6).text);
    return self->count == 1 ? lam_model_tune(self->model, self->name, self->numbers[0], self->err)
                            : refuse(self, "set");
}

static bool write_field(request *self)
{
    lam_region room;
    const lam_region *region = NULL;
    lg_text_add(&self->answer, "Wrote %s.", self->name);
    return read_region(self, 1, &room, &region)
               ? lam_model_write(self->model, self->name, self->numbers, 1, region, self->err)
               : refuse(self, "write");
}

static bool set_silence(request *self, bool is_silent)
{
    lam_region room;
    const lam_region *region = NULL;
    if (!read_region(self, 0, &room, &region))
        return refuse(self, is_silent ? "silence" : "revive");
    lg_text_add(&self->answer, "%s %s", is_silent ? "Silenced" : "Revived", self->name);
    if (region)
        lg_text_add(&self->answer, " within %g of row %g, column %g", room.radius, room.row,
                    room.column);
    lg_text_add(&self->answer, ".");
    return lam_model_silence(self->model, self->name, region, is_silent, self->err);
}

static bool silence(request *self)
{
    return set_silence(self, true);
}

static bool revive(request *self)
{
    return set_silence(self, false);
}

static bool show(request *self)
{
    char keys[REQUEST_SIZE + 2];
    lam_stimulus stimulus = {.size = sizeof stimulus};
    const double row = self->numbers[0];
    if (strchr(self->rest, ':')) {
        (void)snprintf(keys, sizeof keys, self->rest[0] == '{' ? "%s" : "{%s}", self->rest);
        stimulus.pattern = keys;
    } else if (strcmp(self->name, "row") == 0 && self->count == 1 && row >= 0 &&
               row <= UINT32_MAX && row == floor(row)) {
        stimulus.row = (uint64_t)row;
    } else {
        return lam_fail(self->err, LAM_E_INPUT,
                        "write it as: show row 3, or as: show type: grating, angle: 45");
    }
    return lam_model_show(self->model, &stimulus, self->err);
}

static void add_place(request *self, const char *before)
{
    const lam_progress *progress = lam_model_progress(self->model);
    lg_text_add(&self->answer, "%s %s %" PRIu64 ".", before, progress->unit, progress->done);
}

static bool mark(request *self)
{
    add_place(self, "Marked");
    return lam_model_mark(self->model, self->err);
}

static bool back(request *self)
{
    const bool ok = lam_model_rewind(self->model, self->err);
    add_place(self, "Went back to");
    return ok;
}

static bool frames(request *self)
{
    if (!self->name[0] || self->count > 0)
        return refuse(self, "frames");
    char *folder = lam_path_join(self->folder, "frames", self->err);
    const bool ok = folder && lam_model_write_frames(self->model, self->name, folder, self->err);
    if (ok)
        lg_text_add(&self->answer, "Saved the frames in %s", folder);
    free(folder);
    return ok;
}

bool request_run(lam_model *model, const char *line, const char *folder, reply *answer,
                 lam_error *err)
{
    static const struct {
        const char *verb;
        bool (*run)(request *self);
        effect effect;
    } verbs[] = {
        {"set", set, CHANGES_MODEL},         {"write", write_field, CHANGES_MODEL},
        {"silence", silence, CHANGES_MODEL}, {"revive", revive, CHANGES_MODEL},
        {"show", show, SHOWS_STIMULUS},      {"mark", mark, LEAVES_MODEL},
        {"back", back, GOES_BACK},           {"frames", frames, LEAVES_MODEL},
    };
    char verb[REQUEST_SIZE];
    request self = {.model = model,
                    .folder = folder,
                    .rest = take_word(line, verb),
                    .answer = lg_text_over(answer->text, sizeof answer->text),
                    .err = err};
    read_operands(&self);
    for (size_t i = 0; i < LAM_COUNT(verbs); i++) {
        answer->effect = verbs[i].effect;
        if (strcmp(verb, verbs[i].verb) == 0)
            return verbs[i].run(&self);
    }
    return lam_fail(err, LAM_E_INPUT, "'%s' is no request; press Enter to see them", verb);
}
