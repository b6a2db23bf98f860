#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(set = 0, binding = 0) uniform Material { int index; } material;
layout(set = 1, binding = 2) uniform sampler2D textures[];
layout(location = 0) out vec4 color;

void main()
{
    color = texture(textures[material.index], vec2(0.5));
}
