/* A call to vkd3d_shader_compile as a request that gives the same module. */
#ifndef CLIENT_LIB_SHIMS_VKD3D_REQUEST_H
#define CLIENT_LIB_SHIMS_VKD3D_REQUEST_H

#include "common/buffer.h"
#include "common/shadercache-types.h"

#include <vkd3d_shader.h>

struct vkd3d_request {
    shc_request request; /* borrows from the call and from this struct */
    shc_option options[12];
    struct buffer registers;
    struct buffer feedback;
    shc_register usual_registers[64];
};

/* False if the call has anything that a request cannot say. Needs no initialized `made`; free it
 * either way. */
bool vkd3d_request_make(const struct vkd3d_shader_compile_info *info, uint32_t compiler_id,
                        struct vkd3d_request *made);
void vkd3d_request_free(struct vkd3d_request *made);

#endif
