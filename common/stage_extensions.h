/* The stages as file extensions and the Khronos tools name them. */
#ifndef COMMON_STAGE_EXTENSIONS_H
#define COMMON_STAGE_EXTENSIONS_H

#define STAGE_EXTENSIONS(ROW)              \
    ROW("vert", SHC_STAGE_VERTEX)          \
    ROW("tesc", SHC_STAGE_TESS_CONTROL)    \
    ROW("tese", SHC_STAGE_TESS_EVALUATION) \
    ROW("geom", SHC_STAGE_GEOMETRY)        \
    ROW("frag", SHC_STAGE_FRAGMENT)        \
    ROW("comp", SHC_STAGE_COMPUTE)         \
    ROW("task", SHC_STAGE_TASK)            \
    ROW("mesh", SHC_STAGE_MESH)            \
    ROW("rgen", SHC_STAGE_RAY_GENERATION)  \
    ROW("rint", SHC_STAGE_INTERSECTION)    \
    ROW("rahit", SHC_STAGE_ANY_HIT)        \
    ROW("rchit", SHC_STAGE_CLOSEST_HIT)    \
    ROW("rmiss", SHC_STAGE_MISS)           \
    ROW("rcall", SHC_STAGE_CALLABLE)

#endif
