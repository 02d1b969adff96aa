// The generated scene.wgsl goes before this text.

@compute @workgroup_size(1)
fn main() {
    for (var p = 0u; p < probes.count; p++) {
        let place = scene.to_world * probes.items[p].position;
        var most = 0.0;
        for (var i = 0u; i < COMMON_MAX_LIGHTS; i++) {
            let light = scene.lights[i];
            let way = light.position - place;
            let falloff = select(dot(way, way), 1.0, light.kind == LightKind_sun);
            let strength = scene.gains[light.kind].value * light.power / falloff;
            probes.items[p].received += strength * light.color;
            if strength > most {
                most = strength;
                probes.items[p].brightest = light.kind;
            }
        }
    }
}
