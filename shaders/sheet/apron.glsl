// The apron is the square of cells that a tile's lateral fields cover. Wide ones go in parts.

// For what a projection reads of it, and then for the invocations' parts of the sums, which
// take NEURONS words each and a little padding.
const uint WORDS_EACH = 18, LEAST_WORDS = 1040;
shared uint words[WORDS_EACH * INVOCATIONS > LEAST_WORDS ? WORDS_EACH * INVOCATIONS : LEAST_WORDS];

// Written so, a loop over one part is no loop to a compiler. It would otherwise keep the loop for
// its barriers, at the cost of many registers.
bool has_next(inout uint part, const uint parts)
{
    return parts > 1 && ++part < parts;
}
