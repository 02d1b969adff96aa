/* A network's steps. The host records a run of steps, and waits only at its end. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "layers/network/training/network.h"

enum { USUAL_REPORTS = 200, USUAL_VALIDATIONS = 20, STEPS_PER_SUBMISSION = 4 };

/* Long enough to hide the wait, and short enough for a window or Ctrl-C to answer. */
#define RUN_SECONDS 0.05
/* Weights whose loss has grown this much since the start are on their way to overflow. */
#define UNSOUND_GROWTH 10

#define TRACKER_FORMAT "{s:f, s:f, s:f, s:I, s:I, s:I}"

static void restore_tracker(lam_network *network)
{
    lam_loss_tracker *tracker = &network->tracker;
    json_t *saved = json_object_get(network->stage.facts, "course");
    if (network->stage.progress.done == 0 ||
        json_unpack(saved, TRACKER_FORMAT, "reported_sum", &tracker->reported_sum, "validated_sum",
                    &tracker->validated_sum, "best_loss", &tracker->best_loss, "best_step",
                    &tracker->best_step, "stale", &tracker->stale, "cuts", &tracker->cuts) != 0)
        *tracker = (lam_loss_tracker){0};
}

static void save_tracker(lam_network *network)
{
    const lam_loss_tracker *tracker = &network->tracker;
    lam_model_put(network->model, network->stage.facts, "course",
                  json_pack(TRACKER_FORMAT, "reported_sum", tracker->reported_sum, "validated_sum",
                            tracker->validated_sum, "best_loss", tracker->best_loss, "best_step",
                            tracker->best_step, "stale", tracker->stale, "cuts", tracker->cuts));
}

static bool choose_half(const lam_network *network)
{
    const lam_gpu_info *info = lam_gpu_describe(network->model->gpu);
    if (network->settings.half && !info->float16)
        lam_notify(&network->model->listener, LAM_NOTE,
                   "%s has no float16, so activations are stored as float32", info->name);
    return network->settings.half && info->float16;
}

bool lam_network_start(lam_stage *stage, lam_error *err)
{
    lam_network *network = (lam_network *)stage;
    lam_model *model = stage->model;
    lam_network_settings *settings = &network->settings;
    if (settings->report_every == 0)
        settings->report_every = lam_divide_up(network->planned_steps, USUAL_REPORTS);
    if (settings->validate_every == 0)
        settings->validate_every = lam_divide_up(network->planned_steps, USUAL_VALIDATIONS);
    restore_tracker(network);
    network->pace = 1;

    lam_chain_desc chain = {.gpu = model->gpu,
                            .layers = model->layers + network->chain_first,
                            .layer_count = lam_network_scored_end(network) - network->chain_first,
                            .input = model->layers[network->chain_first]->input,
                            .samples = settings->batch,
                            .half = choose_half(network),
                            .exact = settings->exact,
                            .direction = LAM_BACK_TO_WEIGHTS,
                            .error_limit = settings->error_limit};
    if (!lam_chain_create(&chain, &network->chain, err) ||
        !lam_loss_prepare(&network->loss, settings->loss, network->chain, err))
        return false;
    lam_optimizer_desc optimizer = {.settings = settings,
                                    .schema = network->state_schema,
                                    .chain = network->chain,
                                    .gradient_scale = 1 / (settings->batch * network->loss.terms)};
    return lam_optimizer_create(&optimizer, &network->optimizer, err) &&
           (!network->task->start || network->task->start(network, err));
}

static bool find_gradients(lam_network *network, uint64_t step, uint32_t slot, lam_error *err)
{
    lam_chain *chain = network->chain;
    for (uint32_t first = 0; first < network->settings.batch; first += chain->capacity) {
        uint32_t samples = LAM_MIN(network->settings.batch - first, chain->capacity);
        if (first > 0)
            lam_optimizer_carry(network->optimizer, first == chain->capacity);
        if (!network->task->feed(network, step, first, samples, err))
            return false;
        lam_chain_forward(chain, samples);
        lam_loss_record(&network->loss, samples, slot, first == 0);
        lam_chain_backward(chain, samples);
    }
    return true;
}

static bool diverge(lam_network *network, uint64_t step, lam_error *err)
{
    lam_model *model = network->model;
    lam_optimizer_forget(network->optimizer);
    if (!lam_snapshot_restore(&network->sound, &network->stage, err))
        return false;
    network->tracker.reported_sum = network->tracker.validated_sum = 0;
    save_tracker(network);
    network->is_primed = false;
    model->is_rolled_back = true;
    return lam_fail_at(err, LAM_E_DIVERGED,
                       lam_node_place(lam_key_find(network->train_keys, "rate")),
                       "the loss became NaN or infinite at step %llu, so the model keeps the "
                       "weights of step %llu; lower train.rate (try a tenth), or set "
                       "train.warmup or train.error_clamp%s",
                       (unsigned long long)step, (unsigned long long)network->stage.progress.done,
                       network->chain->entry->half ? ", or use 'storage: float32'" : "");
}

/* At most a twentieth of the time goes on this, however large the model. */
static bool keep_if_sound(lam_network *network, lam_error *err)
{
    double start = lam_clock_seconds();
    if (start < network->next_snapshot_time ||
        network->pending_loss > UNSOUND_GROWTH * network->first_loss)
        return true;
    bool ok = lam_snapshot_take(&network->sound, &network->stage, err);
    network->next_snapshot_time = start + 20 * (lam_clock_seconds() - start);
    return ok;
}

bool lam_network_prime(lam_network *network, lam_error *err)
{
    uint64_t step = network->stage.progress.done;
    lam_chain_repack(network->chain);
    if (!find_gradients(network, step, 0, err) ||
        !lam_loss_read(&network->loss, 1, network->settings.batch, &network->pending_loss, err))
        return false;
    if (!isfinite(network->pending_loss))
        return lam_fail(err, LAM_E_DIVERGED,
                        "the loss is NaN or infinite before any learning; scale the data down with "
                        "data.normalize, or check the first weights");
    network->first_loss = network->pending_loss;
    network->is_primed = true;
    return lam_snapshot_take(&network->sound, &network->stage, err);
}

static double rate_at(const lam_network *network, uint64_t step)
{
    return lam_network_rate(&network->settings, step, network->planned_steps,
                            (uint64_t)network->tracker.cuts);
}

static bool take_steps(lam_network *network, uint32_t count, lam_error *err)
{
    lam_progress *progress = &network->stage.progress;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t step = progress->done + i;
        lam_optimizer_update(network->optimizer, step, rate_at(network, step));
        if (!find_gradients(network, step + 1, i, err))
            return false;
        if (i % STEPS_PER_SUBMISSION == 0)
            lam_gpu_submit(network->model->gpu);
    }
    double losses[LAM_LOSS_SLOTS];
    if (!lam_loss_read(&network->loss, count, network->settings.batch, losses, err))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (!isfinite(losses[i]))
            return diverge(network, progress->done + i + 1, err);
        network->tracker.reported_sum += network->pending_loss;
        network->tracker.validated_sum += network->pending_loss;
        network->pending_loss = losses[i];
    }
    progress->done += count;
    return true;
}

/* The steps since the last multiple of `every`, once `done` has reached the next or the end. */
static uint64_t completed_span(const lam_progress *progress, uint64_t every)
{
    if (progress->done % every == 0)
        return every;
    return progress->done == progress->total ? progress->done % every : 0;
}

/* Without held-out data, a plateau is judged by the training loss. */
static bool measure(lam_network *network, uint64_t span, double *loss, lam_error *err)
{
    *loss = network->tracker.validated_sum / (double)span;
    network->tracker.validated_sum = 0;
    if (!lam_network_holds_out(network))
        return true;
    json_t *metrics = json_object();
    bool ok = network->task->score(network, false, metrics, err);
    json_t *held_loss = json_object_get(metrics, "loss");
    *loss = held_loss ? json_number_value(held_loss) : INFINITY;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(metrics, name, value)
    {
        lam_stage_record(&network->stage, strcmp(name, "loss") == 0 ? "validation_loss" : name,
                         json_number_value(value));
    }
    json_decref(metrics);
    return ok;
}

static void judge(lam_network *network, double loss)
{
    const lam_network_settings *settings = &network->settings;
    lam_loss_tracker *tracker = &network->tracker;
    lam_model *model = network->model;
    if (isfinite(loss) && (tracker->best_step == 0 || loss < tracker->best_loss)) {
        tracker->best_loss = loss;
        tracker->best_step = (json_int_t)network->stage.progress.done;
        tracker->stale = 0;
        if (settings->keeps_best)
            lam_best_keep(&network->stage);
        return;
    }
    uint64_t stale = (uint64_t)++tracker->stale;
    if (stale % settings->plateau_patience == 0)
        tracker->cuts++;
    if (stale == settings->patience &&
        network->stage.progress.done < network->stage.progress.total) {
        lam_notify(&model->listener, LAM_NOTE,
                   "stopping at step %llu: the held-out loss has not fallen since step %lld",
                   (unsigned long long)network->stage.progress.done, (long long)tracker->best_step);
        network->stage.progress.finished = true;
    }
}

static bool record_progress(lam_network *network, lam_error *err)
{
    const lam_network_settings *settings = &network->settings;
    uint64_t done = network->stage.progress.done;
    uint64_t validated = completed_span(&network->stage.progress, settings->validate_every);
    if (validated > 0 || completed_span(&network->stage.progress, settings->report_every) > 0) {
        uint64_t span =
            1 + LAM_MIN((done - 1) % settings->report_every, (done - 1) % settings->validate_every);
        lam_stage_record(&network->stage, "loss", network->tracker.reported_sum / (double)span);
        lam_stage_record(&network->stage, "rate", rate_at(network, done - 1));
        network->tracker.reported_sum = 0;
    }
    if (validated > 0) {
        double loss = 0;
        if (!measure(network, validated, &loss, err))
            return false;
        judge(network, loss);
    }
    save_tracker(network);
    return true;
}

static uint32_t steps_to_take(const lam_network *network)
{
    const lam_progress *progress = &network->stage.progress;
    uint64_t end = LAM_MIN(progress->done + network->pace, progress->total);
    end = LAM_MIN(end, lam_stage_next_checkpoint(&network->stage));
    end = LAM_MIN(end, lam_round_up(progress->done + 1, network->settings.report_every));
    end = LAM_MIN(end, lam_round_up(progress->done + 1, network->settings.validate_every));
    return (uint32_t)(end - progress->done);
}

bool lam_network_step(lam_stage *stage, lam_error *err)
{
    lam_network *network = (lam_network *)stage;
    if (!network->is_primed && !lam_network_prime(network, err))
        return false;
    uint32_t count = steps_to_take(network);
    double start = lam_clock_seconds();
    if (!take_steps(network, count, err))
        return false;
    double fitting = RUN_SECONDS * count / (lam_clock_seconds() - start);
    network->pace = (uint32_t)fmax(fmin(fitting, LAM_LOSS_SLOTS), 1);
    return lam_network_observe(network, err) && record_progress(network, err) &&
           keep_if_sound(network, err);
}

bool lam_network_finish(lam_stage *stage, lam_error *err)
{
    lam_network *network = (lam_network *)stage;
    lam_model *model = stage->model;
    bool has_best = network->settings.keeps_best && network->tracker.best_step > 0;
    if (has_best) {
        lam_best_restore(stage);
        network->is_primed = false;
    }
    if (!network->task->score(network, true, stage->metrics, err))
        return false;
    lam_model_put(model, stage->metrics, "measured_on",
                  json_string(lam_network_holds_out(network) ? "held-out data" : "training data"));
    if (has_best)
        lam_model_put(model, stage->metrics, "best_step", json_integer(network->tracker.best_step));
    return true;
}

static void list_tunables(lam_stage *stage, lam_tunables *list)
{
    lam_network *network = (lam_network *)stage;
    lam_tunables_add(list, "train", "rate",
                     (lam_tunable){.values = &network->settings.rate, .count = 1, .most = 1e6});
}

/* The gradients that wait for the next step are of other weights. */
static void take_up_change(lam_stage *stage, bool went_back)
{
    lam_network *network = (lam_network *)stage;
    network->is_primed = false;
    if (went_back)
        restore_tracker(network);
}

const lam_family_steering lam_network_steering = {.list_tunables = list_tunables,
                                                  .take_up_change = take_up_change};
