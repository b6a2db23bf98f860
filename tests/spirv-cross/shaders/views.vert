#version 310 es
#extension GL_EXT_multiview : require
void main()
{
    gl_Position = vec4(gl_ViewIndex);
}
