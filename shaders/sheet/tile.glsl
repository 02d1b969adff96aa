// A workgroup's tile of neurons, in one sample.

const uint TILE = 4, NEURONS = TILE * TILE;
const uint TILES_ACROSS = divide_up(SHEET_SIZE, TILE);

shared uint latest_yes; // the number of the last poll in which some invocation said so

ivec2 tile_corner;
uint sample_index;
uint polls;

// By its number in the dispatch. The whole workgroup must call it.
void take_tile(uint tile)
{
    uint tiles = TILES_ACROSS * divide_up(params.rows, TILE);
    sample_index = params.first_sample;
    if (tile >= tiles) { // training has one sample, and no time for a division
        sample_index += tile / tiles;
        tile %= tiles;
    }
    tile_corner = ivec2(tile % TILES_ACROSS * TILE, params.first_row + tile / TILES_ACROSS * TILE);
    polls = 0;
    if (gl_LocalInvocationIndex == 0)
        latest_yes = 0;
    barrier();
}

// Whether any invocation says so. It is a barrier, and needs another before the next poll.
bool any_in_tile(bool says_so)
{
    polls++;
    if (says_so)
        latest_yes = polls;
    barrier();
    return latest_yes == polls;
}

// Finds one of the tile's neurons. Past the sheet's edge it gives the nearest, and is false.
bool find_neuron(uint number, out uvec2 neuron)
{
    uvec2 place = uvec2(tile_corner) + uvec2(number % TILE, number / TILE % TILE);
    neuron = min(place, SHEET_SIZE - 1);
    return number < NEURONS && neuron == place;
}

// In the sample's maps.
uint map_index(ivec2 place)
{
    return sample_index * UNITS + uint(place.y * SHEET_SIZE + place.x);
}
