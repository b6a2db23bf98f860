#version 310 es
void main()
{
    gl_Position = vec4(1);
    gl_PointSize = 2.0;
}
