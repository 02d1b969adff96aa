// Gives the invocations their places in a list. Where subgroups can vote, the entries that
// neighbours add together lie together. Elsewhere each invocation acts as a subgroup of its own.

#if LAM_SUBGROUP_OPERATIONS && TEAM > 1
#define SUBGROUP gl_SubgroupID
#define SUBGROUPS gl_NumSubgroups
#define sum_of_subgroup subgroupAdd
#define leads_subgroup subgroupElect

// Moves `end` past the slots of the whole subgroup, which must call it.
uint take_slot(bool takes, inout uint end)
{
    uvec4 takers = subgroupBallot(takes);
    uint slot = end + subgroupBallotExclusiveBitCount(takers);
    end += subgroupBallotBitCount(takers);
    return slot;
}
#else
#define SUBGROUP gl_LocalInvocationIndex
#define SUBGROUPS INVOCATIONS
#define sum_of_subgroup
#define leads_subgroup() true

uint take_slot(bool takes, inout uint end)
{
    return takes ? end++ : end;
}
#endif

shared uint subgroup_counts[INVOCATIONS];

// Where this subgroup's entries start, and the list's length. It is a barrier.
uvec2 reserve_slots(uint count)
{
    count = sum_of_subgroup(count);
    if (leads_subgroup())
        subgroup_counts[SUBGROUP] = count;
    barrier();
    uint start = 0, total = 0;
    for (uint i = 0; i < SUBGROUPS; i++) {
        start = i == SUBGROUP ? total : start;
        total += subgroup_counts[i];
    }
    return uvec2(start, total);
}
