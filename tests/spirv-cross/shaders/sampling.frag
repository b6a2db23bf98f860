#version 450
#extension GL_EXT_samplerless_texture_functions : require
layout(set = 0, binding = 2) uniform Light { vec4 color; } light;
layout(set = 0, binding = 3) uniform texture2D albedo;
layout(set = 0, binding = 4) uniform sampler nearest;
layout(set = 1, binding = 5) uniform sampler1D ramp;
layout(set = 1, binding = 6) uniform samplerCubeArray probes;
layout(set = 1, binding = 7) uniform samplerBuffer table;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec3 color;
layout(location = 1) out vec4 glow;
void main()
{
    float weights[2][2];
    weights[0][int(uv.x)] = uv.y;
    color = texture(sampler2D(albedo, nearest), uv).rgb * light.color.rgb * weights[0][1];
    glow = texture(ramp, uv.x) + texture(probes, uv.xyxy) + texelFetch(table, 1);
    glow += texelFetch(albedo, ivec2(uv), 0);
    gl_FragDepth = uv.x != uv.y ? 0.25 : 0.5;
}
