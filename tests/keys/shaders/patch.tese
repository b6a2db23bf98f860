#version 450
layout(quads, fractional_odd_spacing, cw) in;
layout(location = 1) in vec2 uv[];
layout(location = 3) patch in vec3 center;
layout(location = 0) out vec2 next_uv;

void main()
{
    gl_Position = gl_in[0].gl_Position + vec4(center * gl_TessCoord, gl_TessLevelOuter[1]);
    gl_PointSize = 2;
    next_uv = uv[1];
}
