#version 450
layout(set = 0, binding = 0) uniform Camera { mat4 view; } camera;
layout(push_constant) uniform Push { vec4 offset; } push;
layout(location = 0) in vec3 position;
layout(location = 1) in ivec2 cell;
layout(location = 2) in mat4 model;
layout(location = 6) in vec4 unused;
layout(location = 0) out vec2 uv;
layout(location = 1) out Surface { vec4 tint; } surface;
out gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[1]; };
void main()
{
    gl_Position = camera.view * model * vec4(position, 1) + push.offset;
    gl_ClipDistance[0] = position.x;
    uv = vec2(cell) + float(gl_InstanceIndex);
    surface.tint = vec4(gl_VertexIndex);
}
