#version 450
#extension GL_ARB_shader_stencil_export : require
layout(binding = 0) buffer Count { uint count; };
layout(location = 0) in float alpha;
void main()
{
    if (alpha < 0.5)
        discard;
    count = gl_HelperInvocation ? 0u : 1u;
    gl_FragStencilRefARB = 1;
}
