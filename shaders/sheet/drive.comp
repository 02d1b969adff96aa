// Sums each neuron's afferent fields, and takes the first step of settling, which has no lateral
// input. A team's lanes read neighbouring weights.
#include "projection.glsl"
#include "afferent.glsl"

// Loads that are issued together, so that their latencies overlap. A shared kernel stays in a cache.
const uint BURST = TEAM == 1 ? 1 : WEIGHT_STRIDE > 0 ? 12 : 4;

// A neuron's own weights are read only where the source is active.
float sum_field(const Projection projection, uvec2 neuron, uint sample_index)
{
    const uint cells = cells_of(projection);
    uint field = field_index(projection, neuron) + lane_index();
    ivec2 centre = centre_of(projection, neuron);
    float sum = 0.0;
    for (uint first = 0; first < cells; first += BURST * TEAM) {
        float weights[BURST], values[BURST];
        [[unroll]] for (uint i = 0; i < BURST; i++) {
            uint cell = first + i * TEAM + lane_index();
            ivec2 gap = gap_of(projection, cell); // past the square, outside the disc
            weights[i] = values[i] = 0.0;
            if (i * TEAM < cells && is_in_disc(projection, gap) &&
                is_in_source(projection, centre + gap)) {
                weights[i] = projection.kernel < 0 ? 0.0 : kernel_at(projection, gap);
                values[i] = afferent_at(projection, sample_index, centre + gap);
            }
        }
        [[unroll]] for (uint i = 0; i < BURST; i++)
            if (projection.kernel < 0 && values[i] != 0.0)
                weights[i] = own.weights[field + first + i * TEAM];
        [[unroll]] for (uint i = 0; i < BURST; i++)
            sum += weights[i] * values[i];
    }
    return sum * gain_of(projection, neuron);
}

void main()
{
    uint band = params.rows * SHEET_SIZE, item = lam_group_index() * TEAMS + team_index();
    uint sample_index = params.first_sample + item / band;
    uint unit = params.first_row * SHEET_SIZE + item % band;
    uvec2 neuron = uvec2(unit % SHEET_SIZE, unit / SHEET_SIZE);
    bool exists = item / band < params.samples;
    float part = 0.0;
    if (exists) {
#define ADD(projection) part += sum_field(projection, neuron, sample_index);
        AFFERENTS(ADD)
    }
    float drive = team_sum(part);
    if (!exists || lane_index() != 0)
        return;
    SheetNeuron state = sheet.neurons[neuron.y][neuron.x];
    drives.values[sample_index * UNITS + unit] = drive;
    after.values[sample_index * UNITS + unit] =
        state.is_silent ? 0.0 : rectify(drive - state.threshold, params.divisor);
}
