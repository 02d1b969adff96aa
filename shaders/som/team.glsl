/* Teams of TEAM_LANES invocations, each of which walks one row. */
#include "common/index.glsl"

layout(local_size_x = MAP_TEAM_WORKGROUP) in;

const uint TEAMS = MAP_TEAM_WORKGROUP / TEAM_LANES;

shared float team_parts[MAP_TEAM_WORKGROUP];

uint team_lane()
{
    return gl_LocalInvocationIndex % TEAM_LANES;
}

uint team_index()
{
    return lam_group_index() * TEAMS + gl_LocalInvocationIndex / TEAM_LANES;
}

/* The whole workgroup calls it; lane 0 gets its team's sum, taken in a fixed order. */
float team_sum(float part)
{
    team_parts[gl_LocalInvocationIndex] = part;
    barrier();
    if (team_lane() == 0)
        for (uint lane = 1; lane < TEAM_LANES; lane++)
            part += team_parts[gl_LocalInvocationIndex + lane];
    return part;
}

/* The same, but every lane gets the sum, and it may be called again. */
float team_total(float part)
{
    barrier();
    team_parts[gl_LocalInvocationIndex] = part;
    barrier();
    float total = 0;
    for (uint lane = 0; lane < TEAM_LANES; lane++)
        total += team_parts[gl_LocalInvocationIndex - team_lane() + lane];
    return total;
}
