/* The viewer's frame rate on a 100 x 100 map, and what watching costs training.
 *
 *     viewer_speed [DEVICE [SECONDS]]
 *
 * Each run trains for about SECONDS (default 3). SDL_VIDEODRIVER=offscreen spares it a display.
 * It exits with 1 if a watched run ends with other weights than an unwatched one. */
#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "viewer.h"

enum { FEATURES = 32, CLUSTERS = 12, REPEATS = 3, MANY_ROWS = 1000000, FEW_ROWS = 10000 };

typedef struct job {
    const char *device, *grid;
    lam_rows rows;
    uint64_t epochs;
} job;

static void require(bool ok, const char *message)
{
    if (!ok) {
        (void)fprintf(stderr, "%s\n", message);
        exit(2);
    }
}

static float *make_rows(lam_error *err)
{
    lam_random random = lam_random_stream(1, "rows", 0);
    float centers[CLUSTERS * FEATURES];
    float *values = lam_alloc(MANY_ROWS, FEATURES * sizeof *values, err);
    for (size_t i = 0; i < LAM_COUNT(centers); i++)
        centers[i] = 2 * (float)lam_random_normal(&random);
    for (size_t i = 0; values && i < (size_t)MANY_ROWS * FEATURES; i++)
        values[i] = centers[i % LAM_COUNT(centers)] + (float)lam_random_normal(&random);
    return values;
}

static bool open_model(void *user, lam_listener listener, bool is_restart, lam_model **model,
                       lam_error *err)
{
    (void)is_restart;
    const job *work = user;
    lam_config *config = NULL;
    lam_options options = {
        .size = sizeof options, .listener = listener, .device = work->device, .rows = &work->rows};
    char *yaml = lam_format(
        err, "layers: [{type: som, size: [100, 100], grid: %s}]\ntrain: {epochs: %" PRIu64 "}",
        work->grid, work->epochs);
    bool ok = yaml && lam_config_parse(yaml, &config, err) &&
              lam_model_create(config, &options, model, err);
    lam_config_destroy(&config);
    free(yaml);
    return ok;
}

static void turn(viewer *watcher)
{
    lam_error err;
    require(viewer_turn(watcher, &err), err.message);
    require(!watcher->status.problem[0], watcher->status.problem);
}

static void settle(viewer *watcher)
{
    do
        turn(watcher);
    while (!watcher->status.is_settled || watcher->status.phase == OPENING);
}

/* Trains in a window, and leaves it open. Returns the seconds from the first epoch to the end. */
static double watch(viewer *watcher, job *work)
{
    lam_error err;
    viewer_desc desc = {
        .session = {.open = open_model, .user = work, .trains = true, .folder = "."},
        .name = "benchmark",
        .width = 1280,
        .height = 800,
        .starts_paused = true};
    require(viewer_open(watcher, &desc, &err), err.message);
    settle(watcher);
    double start = lam_clock_seconds();
    viewer_do(watcher, TOGGLE_PAUSE);
    while (watcher->status.phase != FINISHED)
        turn(watcher);
    return lam_clock_seconds() - start;
}

static double train(job *work, bool is_watched, lam_tensor **weights)
{
    lam_error err;
    lam_model *model = NULL;
    double seconds = 0;
    if (is_watched) {
        viewer watcher;
        seconds = watch(&watcher, work);
        require(viewer_close(&watcher, &model, &err), err.message);
    } else {
        require(open_model(work, (lam_listener){0}, false, &model, &err), err.message);
        double start = lam_clock_seconds();
        require(lam_model_train(model, NULL, NULL, &err), err.message);
        seconds = lam_clock_seconds() - start;
    }
    lam_tensor_destroy(weights);
    require(lam_model_read(model, "som.weights", weights, &err), err.message);
    lam_model_destroy(&model);
    return seconds;
}

/* Every frame lays out and paints the whole figure, as while it is dragged. The last view is that
 * of the raw weights, which for 28 x 28 features is a mosaic. */
static void measure_frames(job work)
{
    lam_error err;
    lam_model *model = NULL;
    viewer watcher;
    watch(&watcher, &work);
    for (size_t view = 0; view == 0 || !watcher.views.items[view - 1].is_raw; view++) {
        viewer_choose_view(&watcher, view);
        settle(&watcher);
        uint64_t first_frame = watcher.frame_count;
        double start = lam_clock_seconds();
        clock_t first_tick = clock();
        for (int i = 0; lam_clock_seconds() < start + 0.5; i++) {
            SDL_PushEvent(
                &(SDL_Event){.motion = {.type = SDL_MOUSEMOTION, .x = 500 + i % 100, .y = 400}});
            watcher.figure_is_stale = true;
            turn(&watcher);
        }
        double frames = (double)(watcher.frame_count - first_frame);
        printf("%-4s %3u features  %-16s %4.0f frames a second, %4.1f ms of CPU each\n", work.grid,
               work.rows.features, watcher.views.items[view].label,
               frames / (lam_clock_seconds() - start),
               (double)(clock() - first_tick) * 1000 / CLOCKS_PER_SEC / frames);
    }
    require(viewer_close(&watcher, &model, &err), err.message);
    lam_model_destroy(&model);
}

/* Takes all the rows if the device is quick, and as many epochs as fill the time. */
static void size_job(job *work, double seconds)
{
    lam_tensor *weights = NULL;
    for (int round = 0; round < 3; round++) {
        double epoch = train(work, false, &weights) / (double)work->epochs;
        if (epoch < 0.01 && work->rows.count < MANY_ROWS)
            work->rows.count = MANY_ROWS;
        else
            work->epochs = (uint64_t)fmax(seconds / epoch, 3);
    }
    lam_tensor_destroy(&weights);
}

static bool measure_watching(job work)
{
    double best[2] = {INFINITY, INFINITY};
    lam_tensor *weights[2] = {NULL, NULL};
    bool are_equal = true;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        for (int is_watched = 0; is_watched < 2; is_watched++)
            best[is_watched] =
                fmin(best[is_watched], train(&work, is_watched, &weights[is_watched]));
        are_equal &=
            memcmp(weights[0]->values, weights[1]->values, weights[0]->count * sizeof(float)) == 0;
    }
    printf("%" PRIu64 " epochs on %" PRIu64
           " x %d, best of %d: %.3f s unwatched, %.3f s watched (%+.1f%%), %s weights\n",
           work.epochs, work.rows.count, FEATURES, REPEATS, best[0], best[1],
           100 * (best[1] / best[0] - 1), are_equal ? "equal" : "DIFFERENT");
    lam_tensor_destroy(&weights[0]);
    lam_tensor_destroy(&weights[1]);
    return are_equal;
}

int main(int argc, char **argv)
{
    lam_error err;
    float *values = make_rows(&err);
    require(values != NULL, err.message);
    job work = {argc > 1 ? argv[1] : "auto", "hex", {values, FEW_ROWS, FEATURES}, 10};
    measure_frames(work);
    work.grid = "rect";
    measure_frames(work);
    measure_frames((job){work.device, "rect", {values, 500, 28 * 28}, 1});
    size_job(&work, argc > 2 ? lam_number_parse(argv[2], NULL) : 3);
    bool ok = measure_watching(work);
    free(values);
    return ok ? 0 : 1;
}
