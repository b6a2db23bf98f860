#version 450
layout(constant_id = 7) const int scale = 1;
layout(set = 0, binding = 1) uniform sampler2D image;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 color;

void main()
{
    color = texture(image, place) * float(scale);
}
