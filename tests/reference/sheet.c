#include "reference/sheet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/check.h"

static double position(int index, int length, double density)
{
    return (index + 0.5 - length / 2.0) / density;
}

static int units_of(const ref_sheet *sheet)
{
    return sheet->activity.width * sheet->activity.height;
}

static int square_of(const ref_projection *projection)
{
    return (2 * projection->reach + 1) * (2 * projection->reach + 1);
}

static double *field_of(const ref_projection *projection, int unit)
{
    return projection->weights + (size_t)unit * (size_t)square_of(projection);
}

static bool is_lateral(const ref_sheet *sheet, const ref_projection *projection)
{
    return projection->source == &sheet->activity;
}

typedef struct connection {
    bool is_in_disc, exists;
    double squared_distance, input;
} connection;

static connection connect(const ref_sheet *sheet, const ref_projection *projection, int unit,
                          int cell)
{
    const ref_map *own = &sheet->activity, *source = projection->source;
    const int reach = projection->reach;
    const int across = cell % (2 * reach + 1) - reach, down = cell / (2 * reach + 1) - reach;
    const double x = position(unit % own->width, own->width, own->density);
    const double y = position(unit / own->width, own->height, own->density);
    const int column = (int)floor(x * source->density + source->width / 2.0 + 1e-9) + across;
    const int row = (int)floor(y * source->density + source->height / 2.0 + 1e-9) + down;
    connection made = {.is_in_disc = across * across + down * down <= pow(reach + 0.5, 2),
                       .squared_distance =
                           pow(position(column, source->width, source->density) - x, 2) +
                           pow(position(row, source->height, source->density) - y, 2)};
    made.exists = made.is_in_disc && column >= 0 && column < source->width && row >= 0 &&
                  row < source->height;
    made.input = made.exists ? source->values[row * source->width + column] : 0;
    return made;
}

static void add_gaussian(const ref_sheet *sheet, const ref_projection *projection, int unit,
                         double sigma, double sign)
{
    double total = 0;
    for (int round = 0; round < 2; round++)
        for (int cell = 0; cell < square_of(projection); cell++) {
            const connection link = connect(sheet, projection, unit, cell);
            const double value = exp(-link.squared_distance / (2 * sigma * sigma));
            if (round == 0 && link.is_in_disc)
                total += value;
            if (round == 1 && link.exists)
                field_of(projection, unit)[cell] += sign * value / total;
        }
}

static double total_of(const ref_projection *projection, int unit)
{
    double total = 0;
    for (int cell = 0; cell < square_of(projection); cell++)
        total += field_of(projection, unit)[cell];
    return total;
}

static void divide(const ref_projection *projection, int unit, double divisor)
{
    for (int cell = 0; cell < square_of(projection); cell++)
        field_of(projection, unit)[cell] /= divisor;
}

static bool is_joint(const ref_sheet *sheet, const ref_projection *projection)
{
    return projection->rate > 0 && !is_lateral(sheet, projection);
}

static void normalize(const ref_sheet *sheet, int unit)
{
    const ref_projection *end = sheet->projections + sheet->projection_count;
    double joint = 0;
    for (const ref_projection *projection = sheet->projections; projection < end; projection++)
        joint += is_joint(sheet, projection) ? total_of(projection, unit) : 0;
    for (const ref_projection *projection = sheet->projections; projection < end; projection++)
        if (projection->rate > 0)
            divide(projection, unit,
                   is_joint(sheet, projection) ? joint : total_of(projection, unit));
}

static void create_projection(const ref_sheet *sheet, ref_projection *projection)
{
    projection->reach = (int)floor(projection->radius * projection->source->density + 1e-9);
    projection->weights =
        test_allocate((size_t)units_of(sheet) * (size_t)square_of(projection), sizeof(double));
    for (int cell = 0; cell < square_of(projection); cell++)
        projection->cells += connect(sheet, projection, 0, cell).is_in_disc;
    for (int unit = 0; unit < units_of(sheet); unit++) {
        add_gaussian(sheet, projection, unit, projection->sigma, 1);
        if (projection->surround > 0)
            add_gaussian(sheet, projection, unit, projection->surround, -1);
        else if (!projection->is_pool)
            divide(projection, unit, total_of(projection, unit));
    }
}

void ref_sheet_create(ref_sheet *sheet)
{
    const size_t units = (size_t)units_of(sheet);
    sheet->activity.values = test_allocate(4 * units, sizeof(double));
    sheet->drives = sheet->activity.values + units;
    sheet->thresholds = sheet->drives + units;
    sheet->averages = sheet->thresholds + units;
    for (size_t i = 0; i < sheet->projection_count; i++)
        create_projection(sheet, &sheet->projections[i]);
    for (int unit = 0; unit < units_of(sheet); unit++) {
        normalize(sheet, unit);
        sheet->thresholds[unit] = sheet->threshold;
        sheet->averages[unit] = sheet->target;
    }
}

void ref_sheet_destroy(ref_sheet *sheet)
{
    free(sheet->activity.values);
    for (size_t i = 0; i < sheet->projection_count; i++)
        free(sheet->projections[i].weights);
}

static double respond(ref_sheet *sheet, int unit)
{
    double drive = 0, lateral = 0, pool = 0;
    for (size_t i = 0; i < sheet->projection_count; i++) {
        const ref_projection *projection = &sheet->projections[i];
        double sum = 0;
        for (int cell = 0; cell < square_of(projection); cell++)
            sum += field_of(projection, unit)[cell] * connect(sheet, projection, unit, cell).input;
        double *target = is_lateral(sheet, projection) ? &lateral : &drive;
        *(projection->is_pool ? &pool : target) += projection->strength * sum;
    }
    sheet->drives[unit] = drive;
    return fmax((drive + lateral - sheet->thresholds[unit]) / (sheet->constant + pool), 0);
}

void ref_sheet_respond(ref_sheet *sheet)
{
    const size_t units = (size_t)units_of(sheet);
    double *next = test_allocate(units, sizeof *next);
    memset(sheet->activity.values, 0, units * sizeof *next);
    for (int step = 0; step < sheet->settle_steps; step++) {
        for (int unit = 0; unit < units_of(sheet); unit++)
            next[unit] = respond(sheet, unit);
        memcpy(sheet->activity.values, next, units * sizeof *next);
    }
    free(next);
}

void ref_sheet_learn(ref_sheet *sheet)
{
    for (int unit = 0; unit < units_of(sheet); unit++) {
        const double activity = sheet->activity.values[unit];
        double *average = &sheet->averages[unit];
        *average = sheet->smoothing * *average + (1 - sheet->smoothing) * activity;
        sheet->thresholds[unit] += sheet->adaptation * (*average - sheet->target);
        for (size_t i = 0; i < sheet->projection_count; i++) {
            const ref_projection *projection = &sheet->projections[i];
            for (int cell = 0; cell < square_of(projection); cell++)
                field_of(projection, unit)[cell] += projection->rate / projection->cells *
                                                    activity *
                                                    connect(sheet, projection, unit, cell).input;
        }
        normalize(sheet, unit);
    }
}

void ref_add_gaussian(ref_map *map, double x, double y, double angle, double length, double width,
                      double contrast)
{
    for (int cell = 0; cell < map->width * map->height; cell++) {
        const double right = position(cell % map->width, map->width, map->density) - x;
        const double down = position(cell / map->width, map->height, map->density) - y;
        const double along = (right * cos(angle) + down * sin(angle)) / length;
        const double across = (down * cos(angle) - right * sin(angle)) / width;
        map->values[cell] =
            fmax(map->values[cell], contrast * exp(-(along * along + across * across) / 2));
    }
}

void ref_draw_grating(ref_map *map, double frequency, double angle, double phase)
{
    for (int cell = 0; cell < map->width * map->height; cell++) {
        const double x = position(cell % map->width, map->width, map->density);
        const double y = position(cell / map->width, map->height, map->density);
        map->values[cell] =
            0.5 + 0.5 * sin(2 * M_PI * frequency * (y * cos(angle) - x * sin(angle)) + phase);
    }
}
