/* Finds the columns of a tile in which some element is not negative. It follows wide.glsl, whose
 * room for scores it uses. */

/* One bit for each column. The whole subgroup calls it. */
uint leading_columns(lam_sums leads)
{
    uint signs = ~0u;
    [[unroll]] for (uint k = 0; k < lam_sums_length(); k++)
        signs &= floatBitsToUint(leads[k]);
    if (subgroupBallot(signs >> 31 == 0) == uvec4(0))
        return 0;
    lam_store_packed_sums(leads, staged, OWN_SCORES, 16 / 4, false);
    subgroupBarrier();
    uint columns = 0;
    UNROLL_ON_GPU for (uint first = 0; first < 256; first += LAM_SUBGROUP_SIZE) {
        uint at = first + gl_SubgroupInvocationID;
        columns |= ~floatBitsToUint(staged_score(at)) >> 31 << at % 16;
    }
    subgroupBarrier();
    return subgroupOr(columns);
}

/* The same for the tile of probes from `first` on, without those past the last. */
uint leading_probes(lam_sums leads, uint first)
{
    return leading_columns(leads) & ((1u << min(PROBES - min(first, PROBES), 16)) - 1);
}
