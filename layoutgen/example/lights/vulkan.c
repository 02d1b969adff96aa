/* vulkan SHADER.spv: fills the buffers through the generated structs, and prints the probes. */
#include <stdio.h>
#include <stdlib.h>

#include "compute.h"
#include "scene.h"

enum { PROBE_COUNT = 3 };

int main(int argc, char **argv)
{
    Scene scene = {
        .to_world = {{0, 1, 0}, {-1, 0, 0}, {0, 0, 1}},
        .gains = {{0.5F}, {1}, {2}},
        .lights = {{LightKind_sun, {0, 0, 1}, 3, {1, 1, 0.5F}},
                   {LightKind_point, {0, 1, 2}, 8, {1, 0.25F, 0}},
                   {LightKind_spot, {0, 5, 2}, 6, {0, 0.5F, 1}}},
    };
    Probes *probes = argc == 2 ? calloc(1, Probes_SIZE(PROBE_COUNT)) : NULL;
    if (!probes)
        return 2;
    probes->count = PROBE_COUNT;
    for (int i = 0; i < PROBE_COUNT; i++)
        probes->items[i].position[0] = 1 + 4 * (float)i;

    const compute_buffer buffers[] = {{Scene_BINDING, true, &scene, sizeof scene},
                                      {Probes_BINDING, false, probes, Probes_SIZE(PROBE_COUNT)}};
    compute_run(argv[1], buffers, 2);
    for (int i = 0; i < PROBE_COUNT; i++) {
        const Probe *probe = &probes->items[i];
        printf("probe %d: %.2f %.2f %.2f, most from kind %u\n", i, probe->received[0],
               probe->received[1], probe->received[2], (unsigned)probe->brightest);
    }
    free(probes);
    return 0;
}
