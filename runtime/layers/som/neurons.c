#include "layers/som/neurons.h"

#include "base/memory.h"
#include "base/threads.h"
#include "layers/som/native/kernels.h"

static void *read_whole(const lam_block *block, lam_error *err)
{
    void *bytes = lam_alloc(block->bytes, 1, err);
    if (bytes && lam_block_read(block, 0, block->bytes, bytes, err))
        return bytes;
    free(bytes);
    return NULL;
}

/* Each of these blocks is one array. */

float *lam_som_weights(const lam_som *som, lam_error *err)
{
    return read_whole(som->codebook, err);
}

SomNeuron *lam_som_neurons(const lam_som *som, lam_error *err)
{
    return read_whole(som->neurons, err);
}

float lam_som_height(const SomNeuron *neuron)
{
    double sum = 0, links = 0;
    for (size_t i = 0; i < SOM_MAX_LINKS; i++) {
        if (neuron->neighbors[i].is_used) {
            sum += neuron->neighbors[i].weight;
            links++;
        }
    }
    return links > 0 ? (float)(sum / links) : 0;
}

bool lam_som_place_neurons(lam_som *som, lam_error *err)
{
    const lam_grid *grid = &som->grid;
    SomNeuron *neurons = lam_alloc(lam_grid_units(grid), sizeof *neurons, err);
    if (!neurons)
        return false;
    for (uint32_t unit = 0; unit < lam_grid_units(grid); unit++) {
        SomNeuron *neuron = &neurons[unit];
        lam_point position = lam_grid_position(grid, unit);
        neuron->position[0] = (float)position.x;
        neuron->position[1] = (float)position.y;
        neuron->cluster = neuron->label = -1;
        uint32_t others[LAM_MAX_NEIGHBORS], count = lam_grid_neighbors(grid, unit, others);
        for (uint32_t i = 0; i < count; i++)
            neuron->neighbors[i] = (SomLink){.is_used = true,
                                             .index_x = others[i] % grid->width,
                                             .index_y = others[i] / grid->width};
    }
    bool ok = lam_block_write(som->neurons, 0, som->neurons->bytes, neurons, err);
    free(neurons);
    return ok;
}

static void weigh_links(const lam_som *som, const float *weights, SomNeuron *neurons)
{
    lam_measure *measure = lam_cpu_kernels_at(0)->measure[som->distance];
    uint32_t units = lam_grid_units(&som->grid), features = som->features;
#pragma omp parallel for num_threads(lam_threads_for((double)units *features))
    for (uint32_t unit = 0; unit < units; unit++) {
        uint32_t others[LAM_MAX_NEIGHBORS], count = lam_grid_neighbors(&som->grid, unit, others);
        for (uint32_t i = 0; i < count; i++) {
            double apart = measure(weights + (size_t)unit * features,
                                   weights + (size_t)others[i] * features, features);
            neurons[unit].neighbors[i].weight =
                lam_measure_to_distance(som->distance, apart, features, features);
        }
    }
}

void lam_som_set_hits(const lam_som *som, double rows, double distance, SomNeuron *neuron)
{
    const double hits = round(rows * som->hits_per_weight);
    neuron->hits = rows > 0 ? (uint32_t)fmin(fmax(hits, 1), UINT32_MAX) : 0;
    neuron->error = rows > 0 ? (float)(distance / rows) : 0;
}

static bool take_hits(const lam_som *som, SomNeuron *neurons, lam_error *err)
{
    uint32_t units = lam_grid_units(&som->grid);
    float *rows = lam_alloc(units, sizeof *rows, err);
    float *distances = lam_alloc(units, sizeof *distances, err);
    bool ok = rows && distances && lam_block_get(som->sums, "rows", rows, err) &&
              lam_block_get(som->sums, "distances", distances, err);
    for (uint32_t unit = 0; ok && unit < units; unit++)
        lam_som_set_hits(som, rows[unit], distances[unit], &neurons[unit]);
    free(rows);
    free(distances);
    return ok;
}

bool lam_som_refresh(lam_layer *layer, lam_error *err)
{
    lam_som *som = (lam_som *)layer;
    float *weights = lam_som_weights(som, err);
    SomNeuron *neurons = weights ? lam_som_neurons(som, err) : NULL;
    bool ok = neurons && (!som->has_new_sums || take_hits(som, neurons, err));
    if (ok) {
        som->has_new_sums = false;
        weigh_links(som, weights, neurons);
        ok = lam_block_write(som->neurons, 0, som->neurons->bytes, neurons, err);
    }
    free(weights);
    free(neurons);
    return ok;
}
