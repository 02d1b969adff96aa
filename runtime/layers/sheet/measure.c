/* Measures a sheet with gratings, as an experimenter does. The response is the afferent drive, with
 * no settling, threshold or learning. */
#include "base/threads.h"
#include "layers/sheet/stage.h"

enum { MAX_PAST_MAPS = 64 };
enum { ATAN_COST = 64 }; /* in plain operations */

static uint64_t count_measurements(const lam_sheet_stage *self)
{
    return lam_divide_up(self->steps, self->measure_every);
}

/* Of a run with more measurements than are kept, every so many count for the stability. */
static uint64_t past_stride(const lam_sheet_stage *self)
{
    return lam_divide_up(count_measurements(self), MAX_PAST_MAPS);
}

uint32_t lam_sheet_count_past_maps(const lam_sheet_stage *self)
{
    return self->stage.learns ? (uint32_t)(count_measurements(self) / past_stride(self)) : 1;
}

lam_angle_map lam_sheet_middle(const lam_sheet *sheet, const float *map)
{
    const double cells = sheet->gratings.side / sheet->side * sheet->size;
    const uint32_t first = (uint32_t)((sheet->size - cells) / 2 + 1e-6);
    const uint32_t last = LAM_MIN((uint32_t)((sheet->size + cells) / 2 + 1e-6), sheet->size - 1);
    return (lam_angle_map){map + (size_t)first * sheet->size + first, (last - first) / 2 * 2 + 1,
                           sheet->size};
}

typedef struct measurement {
    lam_sheet_stage *owner;
    lam_sheet *sheet;
    size_t index;  /* of the sheet */
    bool is_chief; /* the last that is measured, whose figures have plain names */
    float *drives; /* for one batch of gratings */
    float *peaks;  /* for each angle and neuron, the strongest drive over the phases */
    float *orientation, *selectivity;
} measurement;

static bool show_batch(measurement *job, lam_painter *painter, uint32_t first, uint32_t count,
                       lam_error *err)
{
    const lam_sheet_passes *passes = &job->owner->passes;
    const lam_gratings *gratings = &job->sheet->gratings;
    const size_t units = lam_sheet_units(job->sheet);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t angle = (first + i) / gratings->phases;
        const uint32_t phase = (first + i) % gratings->phases;
        painter->placements[i] = (lam_placement){.angle = 180.0 * angle / gratings->angles,
                                                 .phase = 360.0 * phase / gratings->phases};
    }
    const lam_sheet_samples samples = {lam_painter_draw_placed(painter, count).buffer, 0, count};
    for (size_t i = 0; i <= job->index; i++)
        lam_sheet_respond(passes, i, samples,
                          i == job->index ? 1 : passes->works[i].sheet->settle_steps);
    lam_download(passes->gpu, job->drives,
                 (lam_slice){passes->works[job->index].drives, 0, count * units * sizeof(float)});
    if (!lam_gpu_finish(passes->gpu, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        float *peaks = job->peaks + (first + i) / gratings->phases * units;
        for (size_t unit = 0; unit < units; unit++)
            peaks[unit] = LAM_MAX(peaks[unit], job->drives[i * units + unit]);
    }
    return true;
}

static bool show_gratings(measurement *job, lam_error *err)
{
    lam_sheet_stage *owner = job->owner;
    const lam_sheet *first_sheet = owner->passes.works[0].sheet;
    const lam_gratings *gratings = &job->sheet->gratings;
    owner->grating = (lam_pattern){.kind = LAM_PATTERN_GRATING,
                                   .shape = first_sheet->layer.input,
                                   .side = first_sheet->input_side,
                                   .shapes = 1,
                                   .contrast = 1,
                                   .frequency = gratings->frequency};
    const uint32_t total = gratings->angles * gratings->phases;
    lam_painter *painter = &owner->grating_painter;
    bool ok = painter->gpu || lam_painter_open(painter, owner->passes.gpu, &owner->grating,
                                               owner->passes.capacity, err);
    for (uint32_t first = 0; ok && first < total; first += painter->capacity)
        ok = show_batch(job, painter, first, LAM_MIN(painter->capacity, total - first), err);
    if (!ok)
        lam_painter_close(painter); /* it may be half open, and the run may go back and try again */
    return ok;
}

/* Each angle pulls along twice its direction, since a grating is the same after half a turn. */
static void find_preferences(const measurement *job)
{
    const size_t units = lam_sheet_units(job->sheet), angles = job->sheet->gratings.angles;
    double cosines[LAM_MAX_GRATING_ANGLES], sines[LAM_MAX_GRATING_ANGLES];
    for (size_t i = 0; i < angles; i++) {
        cosines[i] = cos(2 * M_PI * (double)i / (double)angles);
        sines[i] = sin(2 * M_PI * (double)i / (double)angles);
    }
#pragma omp parallel for num_threads(lam_threads_for((double)(units * ATAN_COST)))
    for (size_t unit = 0; unit < units; unit++) {
        double level = 0, diagonal = 0, total = 0;
        for (size_t i = 0; i < angles; i++) {
            const double peak = job->peaks[i * units + unit];
            level += peak * cosines[i];
            diagonal += peak * sines[i];
            total += peak;
        }
        job->orientation[unit] = (float)fmod(atan2(diagonal, level) / 2 + M_PI, M_PI);
        job->selectivity[unit] = total > 0 ? (float)(hypot(level, diagonal) / total) : 0;
    }
}

static void record(const measurement *job, const char *figure, double value)
{
    lam_stage *stage = &job->owner->stage;
    char name[2 * LAM_NAME_SIZE];
    (void)snprintf(name, sizeof name, "%s%s%s", job->is_chief ? "" : job->sheet->layer.name,
                   job->is_chief ? "" : ".", figure);
    lam_model_put_number(stage->model, stage->metrics, name, value);
    if (stage->learns)
        lam_stage_record(stage, name, value);
}

static double mean_of(lam_angle_map part)
{
    double sum = 0;
    for (size_t row = 0; row < part.side; row++)
        for (size_t column = 0; column < part.side; column++)
            sum += part.angles[row * part.stride + column];
    return sum / part.side / part.side;
}

/* The mean likeness of the maps so far to this one, which is among them. */
static bool record_stability(const measurement *job, lam_error *err)
{
    const lam_sheet *sheet = job->sheet;
    const size_t units = lam_sheet_units(sheet);
    const uint64_t number =
        lam_divide_up(job->owner->stage.progress.done, job->owner->measure_every);
    const uint64_t stride = past_stride(job->owner);
    uint32_t count = (uint32_t)((number - 1) / stride);
    float *past = lam_alloc(sheet->past_maps, units * sizeof *past, err);
    bool ok = past && lam_block_get(sheet->past, "past_orientations", past, err);
    double sum = 1;
    for (size_t i = 0; ok && i < count; i++)
        sum += lam_map_similarity(lam_sheet_middle(sheet, past + i * units),
                                  lam_sheet_middle(sheet, job->orientation));
    free(past);
    if (ok)
        record(job, "stability", sum / (count + 1));
    if (!ok || number % stride != 0)
        return ok;
    char slot[64];
    (void)snprintf(slot, sizeof slot, "past_orientations[%u]", count);
    return lam_block_put(sheet->past, slot, job->orientation, err);
}

static bool record_pinwheels(const measurement *job, lam_error *err)
{
    const lam_angle_map middle = lam_sheet_middle(job->sheet, job->orientation);
    if (middle.side < 3)
        return true;
    lam_spectrum spectrum;
    const bool ok = lam_spectrum_take(middle, &spectrum, err);
    if (ok) {
        const double pinwheels = lam_pinwheel_count(middle);
        record(job, "pinwheel_density", pinwheels / (spectrum.peak * spectrum.peak));
        record(job, "pinwheels", pinwheels);
        record(job, "hypercolumns", spectrum.peak);
    }
    lam_spectrum_release(&spectrum);
    return ok;
}

static bool measure_map(measurement *job, lam_error *err)
{
    const lam_sheet *sheet = job->sheet;
    const size_t units = lam_sheet_units(sheet), batch = job->owner->passes.capacity;
    job->drives = lam_alloc(batch + sheet->gratings.angles + 2, units * sizeof(float), err);
    if (!job->drives)
        return false;
    job->peaks = job->drives + batch * units;
    job->orientation = job->peaks + sheet->gratings.angles * units;
    job->selectivity = job->orientation + units;
    bool ok = show_gratings(job, err);
    if (ok) {
        find_preferences(job);
        record(job, "selectivity", mean_of(lam_sheet_middle(sheet, job->selectivity)));
    }
    ok = ok && lam_block_put(sheet->map, "orientation", job->orientation, err) &&
         lam_block_put(sheet->map, "selectivity", job->selectivity, err) &&
         (job->owner->stage.progress.done == 0 || record_stability(job, err)) &&
         record_pinwheels(job, err);
    free(job->drives);
    return ok;
}

static bool record_mean(const measurement *job, const char *figure, const char *field,
                        lam_error *err)
{
    const uint32_t size = job->sheet->size;
    float *values = lam_alloc(lam_sheet_units(job->sheet), sizeof *values, err);
    const bool ok = values && lam_block_get(job->sheet->neurons, field, values, err);
    if (ok)
        record(job, figure, mean_of((lam_angle_map){values, size, size}));
    free(values);
    return ok;
}

bool lam_sheet_measure(lam_sheet_stage *self, lam_error *err)
{
    bool is_chief = true;
    for (size_t i = self->stage.layer_count; i-- > 0;) {
        lam_sheet *sheet = lam_sheet_at(&self->stage, i);
        measurement job = {.owner = self, .sheet = sheet, .index = i, .is_chief = is_chief};
        const bool learns = lam_layer_learns(&sheet->layer);
        if ((sheet->is_measured && !measure_map(&job, err)) ||
            (learns && !record_mean(&job, "activity", "neurons.average", err)) ||
            (learns && sheet->adapts && !record_mean(&job, "threshold", "neurons.threshold", err)))
            return false;
        is_chief &= !sheet->is_measured && !learns;
    }
    return true;
}
