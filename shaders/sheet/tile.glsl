// A workgroup's tile of neurons. The apron is the square of cells that the tile's fields cover.
#include "projection.glsl"

const uint TILE = 4, NEURONS = TILE * TILE;

// For a lateral projection's parts of the sums, and before those for what it reads. The less shared
// memory there is, the more tiles run at once.
const uint PARTS_STRIDE = INVOCATIONS + 1, LEAST_WORDS = 1040;
shared uint words[NEURONS * PARTS_STRIDE > LEAST_WORDS ? NEURONS * PARTS_STRIDE : LEAST_WORDS];
shared uint latest_active; // the last look that found an active cell

ivec2 tile_corner;
uint map_start;
uint looks; // at the activity, so far

// Any cell will do for one that lies off the sheet.
float activity_at(ivec2 place)
{
    return before.values[map_start + min(uint(place.y * SHEET_SIZE + place.x), UNITS - 1)];
}

// Whether any invocation saw an active cell. It is a barrier, and needs another before the next.
bool has_activity(bool saw_some)
{
    looks++;
    if (saw_some)
        latest_active = looks;
    barrier();
    return latest_active == looks;
}
