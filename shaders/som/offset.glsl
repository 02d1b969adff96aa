/* Added to every score, it puts them all between two neighbouring powers of two. */
float score_offset()
{
    float longest_row = sqrt(uintBitsToFloat(row_norms.largest_bits));
    float longest_unit = sqrt(uintBitsToFloat(unit_norms.largest_bits));
    int exponent;
    frexp(1.01 * longest_unit * (longest_row + 0.5 * longest_unit), exponent);
    return ldexp(3.0, exponent);
}
