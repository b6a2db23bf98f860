#version 450
layout(binding = 0) readonly buffer Source { uint values[]; };
layout(binding = 1, rgba8) readonly uniform image2D before;
layout(binding = 2, rgba8) uniform image2D after;
layout(binding = 3, r32ui) uniform uimage2D counts;
void main()
{
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    imageStore(after, at, imageLoad(before, at));
    imageAtomicAdd(counts, at, values[gl_WorkGroupID.x]);
}
