/* Writing a model's plots, or its weights for other programs, into a folder. */
#include <strings.h>

#include "base/file.h"
#include "model/field.h"
#include "model/run.h"
#include "model/store/ssbo.h"
#include "views/plots.h"

/* Each of the family's stages writes its own files. Without a family, the format is ssbo. */
static bool write_export(lam_model *model, const lam_family *family, const char *folder,
                         lam_error *err)
{
    if (!family)
        return lam_export_ssbo(model, folder, err);
    bool has_any = false;
    for (size_t i = 0; i < model->stage_count; i++) {
        lam_stage *stage = model->stages[i];
        if (stage->family != family || !lam_stage_has_begun(stage))
            continue;
        if (!family->export.write(stage, folder, err))
            return false;
        has_any = true;
    }
    return has_any ||
           lam_fail(err, LAM_E_INPUT, "the format %s is for %s; name a model with a `%s` layer",
                    family->export.format, family->plural, family->types[0]->name);
}

static bool open_folder(lam_model *model, const char *folder, bool *existed, lam_error *err)
{
    *existed = lam_is_folder(folder);
    return lam_model_get_ready(model, NULL, NULL, err) && lam_model_refresh(model, err) &&
           lam_folder_create(folder, err);
}

static bool open_for_plots(lam_model *model, const char *folder, bool *existed, lam_error *err)
{
    const lam_run *run = model->run;
    return open_folder(model, folder, existed, err) &&
           lam_folder_check_takes_plots(folder, run->path ? run->path : run->folder.model_path,
                                        err);
}

static bool close_folder(const char *folder, bool existed, bool ok)
{
    if (!ok && !existed && lam_is_folder(folder))
        (void)remove(folder); /* succeeds only while it is empty */
    return ok;
}

bool lam_model_plot_as(lam_model *model, const char *folder, const char *format, lam_error *err)
{
    lam_plot_format chosen = LAM_PNG;
    if (!lam_plot_format_named(format, &chosen, err))
        return false;
    bool existed = false;
    const bool ok =
        open_for_plots(model, folder, &existed, err) && lam_plots_write(model, folder, chosen, err);
    return close_folder(folder, existed, ok);
}

/* Its callers may have freed their rows, which the report would read. */
bool lam_model_plot(lam_model *model, const char *folder, lam_error *err)
{
    bool existed = false;
    const bool ok = open_for_plots(model, folder, &existed, err) &&
                    lam_plots_write_alone(model, folder, LAM_PNG, err);
    return close_folder(folder, existed, ok);
}

bool lam_model_export(lam_model *model, const char *format, const char *folder, lam_error *err)
{
    char names[256];
    lg_text list = lg_text_over(names, sizeof names);
    lg_text_add(&list, "ssbo");
    const lam_family *const *family = lam_families;
    for (; *family; family++) {
        const char *name = (*family)->export.format;
        if (name && strcasecmp(format, name) == 0)
            break;
        if (name)
            lg_text_add(&list, " or %s", name);
    }
    if (!*family && strcasecmp(format, "ssbo") != 0)
        return lam_fail(err, LAM_E_INPUT, "there is no format '%s'; choose %s", format, names);
    bool existed = false;
    const bool ok =
        open_folder(model, folder, &existed, err) && write_export(model, *family, folder, err);
    return close_folder(folder, existed, ok);
}
