#version 450
layout(vertices = 3) out;
layout(set = 0, binding = 5) uniform Levels { float level; };
layout(location = 0) in vec2 uv[];
layout(location = 2) in ivec3 ids[];
layout(location = 1) out vec2 next_uv[];
layout(location = 3) patch out vec3 center;

void main()
{
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    next_uv[gl_InvocationID] = uv[gl_InvocationID];
    center = vec3(ids[0]);
    gl_TessLevelInner[0] = gl_TessLevelOuter[0] = level;
}
