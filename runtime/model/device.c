#include "model/device.h"

#include <omp.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "model/group.h"
#include "model/run.h"

/* To open a GPU, fetch its kernels from the cache, and close it. */
static const double gpu_opening_seconds = 0.28;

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

/* Only a device can be profiled. */
static bool goes_by_work(const lam_model *model)
{
    const lam_device_choice *choice = &model->run->device;
    return choice->wish == LAM_WISH_AUTO && !choice->desc.profile && !find_vulkan_layer(model);
}

static bool is_settled(const lam_model *model)
{
    const lam_device_choice *choice = &model->run->device;
    const bool is_idle = lam_model_is_opened(model) || model->progress.finished;
    return choice->is_chosen && !(choice->is_spared && is_idle && model->share.count <= 1);
}

static bool is_quicker_on_host(const lam_model *model, uint64_t rows, lam_shape shape,
                               double entries)
{
    lam_workload work = {.samples = lam_divide_up(rows, LAM_MAX(model->share.count, 1)),
                         .shape = shape,
                         .entries = entries,
                         .trains = !lam_model_is_opened(model) && !model->run->device.is_chosen,
                         .cores = (uint32_t)omp_get_max_threads()};
    double host = 0, gpu = gpu_opening_seconds;
    for (size_t i = 0; i < model->stage_count; i++) {
        const lam_cost cost = model->stages[i]->family->cost(model->stages[i], &work);
        host += cost.host_seconds;
        gpu += cost.gpu_seconds;
        work.shape = cost.output;
    }
    return host <= gpu;
}

static void start_opening(lam_device_choice *choice)
{
    if (choice->wish == LAM_WISH_CPU || choice->has_tried)
        return;
    choice->has_tried = true;
    choice->is_opening = pthread_create(&choice->opener, NULL, open_device, choice) == 0;
    if (!choice->is_opening)
        open_device(choice);
}

bool lam_device_open_early(lam_model *model, lam_error *err)
{
    lam_device_choice *choice = &model->run->device;
    const lam_layer *layer = find_vulkan_layer(model);
    if (choice->wish == LAM_WISH_CPU && layer)
        return lam_fail(err, LAM_E_INPUT,
                        "the device 'cpu' runs no %s, so '%s' needs Vulkan; set the option "
                        "`device` to auto, which runs in software where there is no GPU",
                        layer->family->plural, layer->name);
    if (!goes_by_work(model))
        start_opening(choice);
    return true;
}

void lam_device_forecast(uint64_t rows, lam_shape shape, void *model)
{
    if (!is_settled(model) && !(goes_by_work(model) && is_quicker_on_host(model, rows, shape, 0)))
        start_opening(&((lam_model *)model)->run->device);
}

void lam_device_expect(lam_model *model, const lam_table *table)
{
    lam_device_choice *choice = &model->run->device;
    if (is_settled(model) || !goes_by_work(model))
        return;
    const lam_shape shape = model->run->is_built ? model->input : table->shape;
    choice->is_weighed = true;
    const double entries = table->sparse.starts ? 1 + (double)table->total_entries /
                                                          (double)LAM_MAX(table->total_rows, 1)
                                                : 0;
    choice->prefers_host = is_quicker_on_host(model, table->total_rows, shape, entries);
}

static bool holds_in_all_shares(const lam_model *model, bool holds)
{
    double vote = holds;
    lam_share_combine(&model->share, &vote, 1, LAM_REDUCE_MIN);
    return vote > 0;
}

static void note_choice(const lam_model *model, const lam_device_choice *choice)
{
    const lam_listener *listener = &model->listener;
    if (choice->is_spared)
        lam_notify(listener, LAM_NOTE,
                   "running on cpu, where this work takes less time than on a GPU");
    else if (!model->gpu)
        lam_notify(listener, LAM_NOTE, "running on cpu, since Vulkan finds no GPU%s",
                   model->share.count > 1 ? " for one or more of the processes" : "");
    else if (lam_gpu_describe(model->gpu)->software)
        lam_notify(listener, LAM_NOTE, "running on %s, in software, which is slow",
                   lam_device_name(model));
    else
        lam_notify(listener, LAM_NOTE, "running on %s%s", lam_device_name(model),
                   choice->is_weighed ? ", where this work takes less time than on cpu" : "");
}

static bool fail_to_open(const lam_device_choice *choice, lam_error *err)
{
    *err = choice->failure;
    if (err->code == LAM_E_INPUT) {
        const size_t length = strlen(err->message);
        (void)snprintf(err->message + length, sizeof err->message - length,
                       "; or give auto, vulkan or cpu");
    }
    return false;
}

/* Takes the device that was opened, unless the host is to be used in its place. */
static bool take_device(lam_model *model, lam_device_choice *choice, lam_error *err)
{
    start_opening(choice);
    await_device(choice);
    const bool may_use_host = !find_vulkan_layer(model) && choice->wish != LAM_WISH_VULKAN;
    const bool ok = choice->opened || (may_use_host && choice->failure.code == LAM_E_DEVICE) ||
                    fail_to_open(choice, err);
    if (!lam_share_agree(&model->share, ok, err)) {
        choice->has_tried = choice->opened != NULL;
        return false;
    }
    const bool serves = choice->opened && !(may_use_host && choice->wish == LAM_WISH_AUTO &&
                                            lam_gpu_describe(choice->opened)->software);
    if (holds_in_all_shares(model, serves)) {
        model->gpu = choice->opened;
        choice->opened = NULL;
    }
    lam_gpu_destroy(&choice->opened);
    return true;
}

bool lam_device_choose(lam_model *model, lam_error *err)
{
    lam_device_choice *choice = &model->run->device;
    if (is_settled(model) || (choice->is_chosen && choice->prefers_host))
        return true;
    if (!lam_device_open_early(model, err))
        return false;
    if (choice->wish != LAM_WISH_CPU) {
        const bool spares = holds_in_all_shares(model, choice->prefers_host);
        if (!spares && !take_device(model, choice, err))
            return false;
        choice->is_spared = spares;
    }
    if (choice->wish == LAM_WISH_AUTO || choice->wish == LAM_WISH_ANY_VULKAN)
        note_choice(model, choice);
    choice->is_chosen = true;
    return true;
}

bool lam_device_borrow(lam_model *model, lam_gpu **gpu, lam_error *err)
{
    lam_device_choice *choice = &model->run->device;
    await_device(choice);
    if (!model->gpu && !choice->opened) {
        choice->has_tried = true;
        open_device(choice);
    }
    *gpu = model->gpu ? model->gpu : choice->opened;
    return *gpu || fail_to_open(choice, err);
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
