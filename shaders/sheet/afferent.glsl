// The sources of afferent projections.

ivec2 centre_of(const Projection projection, uvec2 neuron)
{
    if (projection.source < 0)
        return ivec2(neuron);
    return ivec2(given.centres[projection.source][neuron.x].x,
                 given.centres[projection.source][neuron.y].y);
}

float afferent_at(const Projection projection, uint sample_index, ivec2 place)
{
    uvec2 size = uvec2(projection.source_size);
    uint cell = (sample_index * size.y + uint(place.y)) * size.x + uint(place.x);
    uint index = cell * projection.channels + projection.channel;
    if (projection.source == 0)
        return source0.values[index];
    if (projection.source == 1)
        return source1.values[index];
    return projection.source == 2 ? source2.values[index] : source3.values[index];
}
