#version 450
layout(vertices = 3) out;
layout(location = 0) in vec2 uv[];
layout(location = 0) out vec2 corner[];
void main()
{
    corner[gl_InvocationID] = uv[gl_InvocationID];
    gl_TessLevelOuter[0] = 2.0;
}
