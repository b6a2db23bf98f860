#version 450
// Descriptors passed to functions, an image read without a sampler, and nothing in set 0.
#extension GL_EXT_samplerless_texture_functions : require
layout(set = 1, binding = 1) uniform sampler2D combined;
layout(set = 1, binding = 2) uniform texture2D fetched;
layout(set = 2, binding = 40) uniform sampler filtering;
layout(set = 9, binding = 0) uniform Far { vec4 value; } far;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

vec4 look(sampler2D image) { return texture(image, uv); }
vec4 look(texture2D image, sampler how) { return texture(sampler2D(image, how), uv); }

void main()
{
    color = look(combined) + look(fetched, filtering) + texelFetch(fetched, ivec2(1), 0) + far.value;
}
