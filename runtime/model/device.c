#include "model/device.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "model/group.h"
#include "model/run.h"

bool lam_device_prefer(lam_device_choice *choice, const lam_options *options, lam_error *err)
{
    const char *wanted = options->device ? options->device : "auto";
    choice->desc = (lam_gpu_desc){.memory_limit = options->memory_limit,
                                  .profile = options->profile,
                                  .spread = lam_group_local_rank(options->group)};
    if (strcasecmp(wanted, "auto") == 0)
        choice->wish = LAM_WISH_AUTO;
    else
        choice->wish = strcasecmp(wanted, "cpu") == 0 ? LAM_WISH_CPU : LAM_WISH_VULKAN;
    if (choice->wish != LAM_WISH_VULKAN || strcasecmp(wanted, "vulkan") == 0)
        return true;
    choice->desc.device = choice->name = lam_format(err, "%s", wanted);
    return choice->name != NULL;
}

void lam_device_follow(lam_device_choice *choice, const char *kind)
{
    if (choice->wish == LAM_WISH_AUTO)
        choice->wish = strcmp(kind, "cpu") == 0 ? LAM_WISH_CPU : LAM_WISH_ANY_VULKAN;
}

static void *open_device(void *argument)
{
    lam_device_choice *choice = argument;
    (void)lam_gpu_create(&choice->desc, &choice->opened, &choice->failure);
    return NULL;
}

static void await_device(lam_device_choice *choice)
{
    if (choice->is_opening)
        pthread_join(choice->opener, NULL);
    choice->is_opening = false;
}

void lam_device_release(lam_device_choice *choice)
{
    await_device(choice);
    lam_gpu_destroy(&choice->opened);
    free(choice->name);
}

/* The first layer that has no native code, or NULL. */
static const lam_layer *find_vulkan_layer(const lam_model *model)
{
    for (size_t i = 0; i < model->layer_count; i++)
        if (!model->layers[i]->family->host_kernels)
            return model->layers[i];
    return NULL;
}

bool lam_device_open_early(lam_model *model, lam_error *err)
{
    lam_device_choice *choice = &model->run->device;
    const lam_layer *layer = find_vulkan_layer(model);
    if (choice->wish == LAM_WISH_CPU)
        return !layer ||
               lam_fail(err, LAM_E_INPUT,
                        "the device 'cpu' runs no %s, so '%s' needs Vulkan; set the option "
                        "`device` to auto, which runs in software where there is no GPU",
                        layer->family->plural, layer->name);
    if (!choice->is_opening)
        choice->is_opening = pthread_create(&choice->opener, NULL, open_device, choice) == 0;
    if (!choice->is_opening)
        open_device(choice);
    return true;
}

static void note_choice(const lam_model *model, const lam_device_choice *choice)
{
    if (model->gpu)
        lam_notify(&model->listener, LAM_NOTE, "running on %s%s", lam_device_name(model),
                   lam_gpu_describe(model->gpu)->software ? ", in software, which is slow" : "");
    else if (choice->opened || choice->failure.code == LAM_E_DEVICE)
        lam_notify(&model->listener, LAM_NOTE, "running on cpu, since Vulkan finds no GPU");
}

bool lam_device_choose(lam_model *model, lam_error *err)
{
    lam_device_choice *choice = &model->run->device;
    if (choice->is_chosen)
        return true;
    if (!choice->is_opening && !choice->opened && !lam_device_open_early(model, err))
        return false;
    await_device(choice);
    const bool may_use_host = !find_vulkan_layer(model) && choice->wish != LAM_WISH_VULKAN;
    if (choice->wish != LAM_WISH_CPU && !choice->opened &&
        !(may_use_host && choice->failure.code == LAM_E_DEVICE)) {
        *err = choice->failure;
        if (err->code == LAM_E_INPUT) {
            const size_t length = strlen(err->message);
            (void)snprintf(err->message + length, sizeof err->message - length,
                           "; or give auto, vulkan or cpu");
        }
        return false;
    }
    if (choice->opened && !(may_use_host && choice->wish == LAM_WISH_AUTO &&
                            lam_gpu_describe(choice->opened)->software)) {
        model->gpu = choice->opened;
        choice->opened = NULL;
    }
    if (choice->wish == LAM_WISH_AUTO || choice->wish == LAM_WISH_ANY_VULKAN)
        note_choice(model, choice);
    lam_gpu_destroy(&choice->opened);
    choice->is_chosen = true;
    return true;
}

bool lam_model_attach(lam_model *model, lam_error *err)
{
    return lam_device_choose(model, err) &&
           (!model->run->is_built || lam_model_allocate(model, err));
}

const char *lam_device_kind(const lam_model *model)
{
    return model->gpu ? "vulkan" : "cpu";
}

const char *lam_device_name(const lam_model *model)
{
    return model->gpu ? lam_gpu_describe(model->gpu)->name : "cpu";
}
