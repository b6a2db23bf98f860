#version 450
// Buffer lengths, image atomics, two blocks at one binding and a specialized workgroup.
layout(local_size_x = 8, local_size_x_id = 4, local_size_y = 2) in;
layout(constant_id = 7) const int COUNT = 3;
layout(constant_id = 9) const float SCALE = 0.5;
layout(set = 0, binding = 0) buffer Floats { uint head; float floats[]; };
layout(set = 0, binding = 2) uniform Settings { vec4 bias; mat3 basis; } settings;
layout(set = 1, binding = 1, r32ui) uniform uimage2D counters;
layout(set = 1, binding = 3) buffer Words { uint words[4]; };
layout(set = 1, binding = 3) buffer Pairs { uvec2 pairs[2]; };
layout(set = 1, binding = 4) readonly buffer Tables { float values[4]; } tables[2];
shared float partial[COUNT];

void main()
{
    partial[0] = floats.length() * SCALE + settings.bias.x + tables[1].values[2];
    floats[gl_GlobalInvocationID.x] = partial[0] + gl_NumWorkGroups.x;
    words[0] = imageAtomicAdd(counters, ivec2(gl_WorkGroupID.xy), pairs[1].x);
}
