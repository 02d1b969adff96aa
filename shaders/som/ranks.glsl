/* What the ranks of distance.glsl stand for. */

float distance_of(float rank)
{
    if (DISTANCE == COSINE)
        return rank;
    return (DISTANCE == EUCLIDEAN ? sqrt(rank) : rank) / params.scale;
}

/* From those over two parts of the features. */
float join_ranks(float first, float second)
{
    return DISTANCE == CHEBYSHEV ? max(first, second) : first + second;
}

/* The square of a length that obeys the triangle inequality, on the scale of the halves. */
float square_of(float rank)
{
    if (DISTANCE == COSINE)
        return 2 * rank * params.half_scale * params.half_scale;
    return DISTANCE == EUCLIDEAN ? rank : rank * rank;
}
