#version 450
#include "scene.glsl"

void main()
{
    for (uint p = 0; p < probes.count; p++) {
        const vec3 place = scene.to_world * probes.items[p].position;
        float most = 0;
        for (uint i = 0; i < COMMON_MAX_LIGHTS; i++) {
            const Light light = scene.lights[i];
            const vec3 way = light.position - place;
            const float falloff = light.kind == LightKind_sun ? 1 : dot(way, way);
            const float strength = scene.gains[light.kind] * light.power / falloff;
            probes.items[p].received += strength * light.color;
            if (strength > most) {
                most = strength;
                probes.items[p].brightest = light.kind;
            }
        }
    }
}
