#version 450
layout(points) in;
layout(line_strip, max_vertices = 1) out;
layout(set = 1, binding = 3) uniform Offset { vec4 offset; };

void main()
{
    gl_Position = gl_in[0].gl_Position + offset;
    EmitVertex();
}
