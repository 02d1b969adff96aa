/* Cuts windows out of pictures, a team for each. Under NORMALIZES they lose their own mean and
 * contrast. */
#include "som/team.glsl"

const uint LINE = WINDOW * CHANNELS, PICTURE_LINE = PICTURE_WIDTH * CHANNELS;

uint picture_start;
uvec2 corner; /* in values and lines; where it lies in the padding, it wraps round */

float window_value(uint feature)
{
    uvec2 at = corner + uvec2(feature % LINE, feature / LINE);
    bool is_inside = at.x < PICTURE_LINE && at.y < PICTURE_HEIGHT;
    return is_inside ? samples.values[picture_start + at.y * PICTURE_LINE + at.x] : 0;
}

void main()
{
    uint row = params.first + min(team_index(), params.count - 1);
    uint place = row % (PLACES_DOWN * PLACES_ACROSS);
    picture_start = row / (PLACES_DOWN * PLACES_ACROSS) * PICTURE_HEIGHT * PICTURE_LINE;
    corner = uvec2((place % PLACES_ACROSS * STRIDE - LEAD_ACROSS) * CHANNELS,
                   place / PLACES_ACROSS * STRIDE - LEAD_DOWN);

#if NORMALIZES
    /* Measured from one of its own values, a flat window is exactly zero. */
    float origin = window_value(0), sum = 0, squares = 0;
    for (uint feature = team_lane(); feature < SOM_FEATURES; feature += TEAM_LANES)
        sum += window_value(feature) - origin;
    float mean = team_total(sum) / SOM_FEATURES, gain = 1 / whitening.least_contrast;
    for (uint feature = team_lane(); feature < SOM_FEATURES; feature += TEAM_LANES) {
        precise float gap = (window_value(feature) - origin - mean) * gain;
        squares += gap * gap;
    }
    gain *= inversesqrt(team_total(squares) / SOM_FEATURES + 1);
#endif

    if (team_index() >= params.count)
        return;
    uint start = (params.first_made + team_index()) * SOM_FEATURES;
    for (uint feature = team_lane(); feature < SOM_FEATURES; feature += TEAM_LANES) {
        precise float value = window_value(feature);
#if NORMALIZES
        value = (value - origin - mean) * gain;
#endif
        made.values[start + feature] = value;
    }
}
