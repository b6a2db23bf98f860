#version 450
// The builtins and attachments that fragment options act on.
#extension GL_ARB_shader_stencil_export : require
#extension GL_EXT_multiview : require
layout(input_attachment_index = 1, set = 0, binding = 0) uniform subpassInput previous;
layout(set = 0, binding = 3) uniform sampler2DMS samples;
layout(location = 1) out vec3 colors[2];

void main()
{
    if (gl_FragCoord.x < 0)
        discard;
    colors[0] = subpassLoad(previous).rgb + vec3(gl_PointCoord, gl_ViewIndex);
    colors[1] = texelFetch(samples, ivec2(2), 1).rgb;
    gl_FragStencilRefARB = 3;
}
