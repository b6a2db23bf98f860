#version 450
// Inputs that an entry can widen or make unsigned, in every shape.
layout(set = 0, binding = 2) uniform Camera { layout(row_major) mat4 view; } camera;
layout(set = 1, binding = 0) readonly buffer Bones { mat4 bones[]; };

layout(location = 0) in vec3 position;
layout(location = 1) in ivec2 joints;
layout(location = 2) in mat3 basis;
layout(location = 5) in vec2 never_read;
layout(location = 6) in float weights[2];
layout(location = 8, component = 0) in vec2 low;
layout(location = 8, component = 2) in float high;
layout(location = 33) in int far;
layout(location = 0) out vec2 uv;
layout(location = 2) out Surface { vec3 normal; flat int id; } surface;
out gl_PerVertex { invariant vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[2]; };

void main()
{
    gl_Position = camera.view * bones[joints.x] * vec4(position, weights[0] + weights[1]);
    gl_PointSize = high;
    gl_ClipDistance[0] = gl_ClipDistance[1] = low.x;
    uv = low;
    surface.normal = basis * position;
    surface.id = gl_InstanceIndex + gl_VertexIndex + far;
}
