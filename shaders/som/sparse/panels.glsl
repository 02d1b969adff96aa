/* Where SparsePanels keeps a weight. A run has the high bytes of all its strips, and then the low
 * ones. A strip's units lie far apart, so that neighbouring strips have neighbouring units. */

const uint HIGH_BYTES = 0, LOW_BYTES = 1;

uint strip_index(uint run, uint plane, uint strip)
{
    return (2 * run + plane) * STRIPS + strip;
}

uint unit_in_strip(uint panel, uint strip, uint place)
{
    return (panel * SPARSE_STRIP_UNITS + place) * STRIPS + strip;
}
