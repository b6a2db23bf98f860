#version 450
// Every kind of texture, in three sets, with gaps and with resources that are never used.
layout(set = 0, binding = 1) uniform sampler2D albedo;
layout(set = 0, binding = 2) uniform sampler2D never_sampled;
layout(set = 0, binding = 4) uniform sampler2DArray layers[3];
layout(set = 1, binding = 0) uniform texture2D plain;
layout(set = 1, binding = 2) uniform sampler filtering;
layout(set = 1, binding = 3) uniform sampler1D ramp;
layout(set = 1, binding = 5) uniform samplerCubeArray probes;
layout(set = 1, binding = 6) uniform sampler2DShadow shadow;
layout(set = 1, binding = 7) uniform samplerBuffer table;
layout(set = 2, binding = 1) uniform Unused { vec4 value; } unused;
layout(push_constant) uniform Push { vec4 tint; int layer; } push;

layout(location = 0) in vec2 uv;
layout(location = 2) flat in int index;
layout(location = 3) in vec3 never_read;
layout(location = 0) out vec4 color;
layout(location = 2) out vec2 motion;

void main()
{
    color = texture(albedo, uv) * push.tint + texture(layers[1], vec3(uv, push.layer)) +
            texture(sampler2D(plain, filtering), uv) + texture(ramp, uv.x) +
            texture(probes, vec4(uv, 1, 2)) + texture(shadow, vec3(uv, 0.5)) +
            texelFetch(table, index);
    motion = uv;
    gl_FragDepth = color.a;
}
