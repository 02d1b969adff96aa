/* How the ranks are laid out and scaled. */

const uint RANK_STRIDE =
    (SOM_UNITS + RESPONSE_UNIT_STEP - 1) / RESPONSE_UNIT_STEP * RESPONSE_UNIT_STEP;

/* Scaled by 2 to minus this, the weights are near 1, and squares stay within a float. It depends on
 * no row, so neither does a row's result depend on its batch. */
int codebook_exponent()
{
    return extent.largest_bits == 0 ? 0 : clamp(int(extent.largest_bits >> 23) - 127, -100, 100);
}
