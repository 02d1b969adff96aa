// The teams of invocations that share a neuron's fields.
//
// A team's lanes lie over a field's square in whole rows, or in a part of one, and take turns to
// cover it. A lane thus stays in its column, and finds its next cell by one addition.

uint team_index()
{
    return gl_LocalInvocationIndex / TEAM;
}

uint lane_index()
{
    return gl_LocalInvocationIndex % TEAM;
}

// The columns and rows that the lanes cover in one turn.
uvec2 stride_of(const Projection projection)
{
    const uint columns = min(span_of(projection), TEAM);
    return uvec2(columns, TEAM / columns);
}

// Across and down.
uvec2 turns_of(const Projection projection)
{
    return divide_up(span_of(projection), stride_of(projection));
}

ivec2 centre_of(const Projection projection, uvec2 neuron)
{
    if (projection.source < 0)
        return ivec2(neuron);
    return ivec2(given.centres[projection.source][neuron.x].x,
                 given.centres[projection.source][neuron.y].y);
}

// A lane's cells in one column of a field. All that they share is worked out once.
struct Column {
    ivec2 gap;           // from the field's centre to the first of them; below it in a spare lane
    uint weight, source; // its indices
    uint row;            // its number among the connections, wrapped round if it is above them
    uint connections;    // the column's cells that are in the disc, and that no edge crops
};

Column column_of(const Projection projection, uvec2 neuron, uint sample_index, uint turn_across)
{
    const uvec2 stride = stride_of(projection);
    const ivec2 size = projection.source_size;
    uvec2 cell = uvec2(turn_across * stride.x + lane_index() % stride.x, lane_index() / stride.x);
    bool is_spare = cell.x >= span_of(projection) || cell.y >= stride.y;
    ivec2 gap = ivec2(cell.x, is_spare ? span_of(projection) : cell.y) - projection.radius;
    ivec2 centre = centre_of(projection, neuron), place = centre + gap;
    int reach = int(sqrt(max(squared_reach(projection) - gap.x * gap.x, 0) + 0.5));
    int top = max(centre.y - reach, 0), end = min(centre.y + reach + 1, size.y);
    uint source = ((sample_index * size.y + place.y) * size.x + place.x) * projection.channels;
    return Column(gap, weight_index(projection, neuron, gap), source + projection.channel,
                  place.y - top, uint(place.x) < size.x ? max(end - top, 0) : 0);
}

// These take the turn down a column.

ivec2 gap_at(const Projection projection, Column column, uint turn)
{
    return column.gap + ivec2(0, turn * stride_of(projection).y);
}

bool is_connected(const Projection projection, Column column, uint turn)
{
    return column.row + turn * stride_of(projection).y < column.connections;
}

uint weight_index(const Projection projection, Column column, uint turn)
{
    return column.weight + turn * stride_of(projection).y * span_of(projection);
}

uint source_index(const Projection projection, Column column, uint turn)
{
    const uint row_length = projection.source_size.x * projection.channels;
    return column.source + turn * stride_of(projection).y * row_length;
}

float afferent_at(const Projection projection, uint index)
{
    if (projection.source == 0)
        return source0.values[index];
    if (projection.source == 1)
        return source1.values[index];
    return projection.source == 2 ? source2.values[index] : source3.values[index];
}

const uint RUN = TEAM < 128 ? 8 : 16; // of lanes, whose numbers are added first
shared float lane_parts[INVOCATIONS], run_parts[INVOCATIONS / RUN];

// Every lane gets the same sum, taken in a fixed order. The whole workgroup must call it.
float team_sum(float part)
{
#if TEAM == 1
    return part;
#else
    lane_parts[gl_LocalInvocationIndex] = part;
    barrier();
    float sum = 0.0;
    if (gl_LocalInvocationIndex < run_parts.length()) {
        [[unroll]] for (uint lane = 0; lane < RUN; lane++)
            sum += lane_parts[RUN * gl_LocalInvocationIndex + lane];
        run_parts[gl_LocalInvocationIndex] = sum;
    }
    barrier();
    sum = 0.0;
    [[unroll]] for (uint run = 0; run < TEAM / RUN; run++)
        sum += run_parts[team_index() * TEAM / RUN + run];
    return sum;
#endif
}
