// Fills the buffers through the generated classes, and prints the probes. In this folder:
//
//     layoutgen generate scene.yaml --typescript scene.ts --wgsl scene.wgsl
//     deno run --unstable-webgpu --allow-read webgpu.ts
//
// In a browser, fetch() the two WGSL files instead.
import * as layout from "./scene.ts";

const PROBE_COUNT = 3;

const scene = new layout.Scene();
scene.to_world = [0, 1, 0, -1, 0, 0, 0, 0, 1];
scene.gains = [0.5, 1, 2];
[
    { kind: layout.LightKind_sun, position: [0, 0, 1], power: 3, color: [1, 1, 0.5] },
    { kind: layout.LightKind_point, position: [0, 1, 2], power: 8, color: [1, 0.25, 0] },
    { kind: layout.LightKind_spot, position: [0, 5, 2], power: 6, color: [0, 0.5, 1] },
].forEach((light, i) => Object.assign(scene.lights.at(i), light));

const probes = layout.Probes.create(PROBE_COUNT);
probes.count = PROBE_COUNT;
for (let i = 0; i < PROBE_COUNT; i++) probes.items.at(i).position[0] = 1 + 4 * i;

const adapter = await navigator.gpu.requestAdapter();
if (!adapter) throw new Error("WebGPU finds no device");
const device = await adapter.requestDevice();

function upload(bytes: ArrayBuffer, usage: number): GPUBuffer {
    const buffer = device.createBuffer({ size: bytes.byteLength, usage: usage | GPUBufferUsage.COPY_DST });
    device.queue.writeBuffer(buffer, 0, bytes);
    return buffer;
}

const uniform = upload(scene.buffer, GPUBufferUsage.UNIFORM);
const storage = upload(probes.buffer, GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC);
const result = upload(probes.buffer, GPUBufferUsage.MAP_READ);
const code = Deno.readTextFileSync("scene.wgsl") + Deno.readTextFileSync("shade.wgsl");
const pipeline = await device.createComputePipelineAsync({
    layout: "auto",
    compute: { module: device.createShaderModule({ code }) },
});
const entries = [
    { binding: layout.Scene_BINDING, resource: { buffer: uniform } },
    { binding: layout.Probes_BINDING, resource: { buffer: storage } },
];

const commands = device.createCommandEncoder();
const pass = commands.beginComputePass();
pass.setPipeline(pipeline);
pass.setBindGroup(layout.Scene_SET, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
pass.dispatchWorkgroups(1);
pass.end();
commands.copyBufferToBuffer(storage, 0, result, 0, result.size);
device.queue.submit([commands.finish()]);
await result.mapAsync(GPUMapMode.READ);

Array.from(new layout.Probes(result.getMappedRange()).items).forEach((probe, i) => {
    const color = Array.from(probe.received, (value) => value.toFixed(2)).join(" ");
    console.log(`probe ${i}: ${color}, most from kind ${probe.brightest}`);
});
