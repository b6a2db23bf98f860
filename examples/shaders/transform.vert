#version 450
layout(push_constant) uniform Draw { mat4 to_clip; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 corner;
layout(location = 0) out vec2 uv;

void main()
{
    uv = corner;
    gl_Position = to_clip * vec4(position, 1.0);
}
