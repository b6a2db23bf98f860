#version 450
layout(quads) in;
layout(location = 0) in vec2 corner[];
layout(location = 1) patch in float depth;
void main()
{
    gl_Position = vec4(corner[0], gl_TessCoord.xy) * depth;
}
