#include "tests/sources/dxbc_sample.h"

/* Private to vkd3d, which accepts no container without this checksum. */
void vkd3d_compute_dxbc_checksum(const void *dxbc, size_t size, uint32_t checksum[4]);

enum {
    CHECKSUM_WORD = 1,
    TOTAL_SIZE_WORD = 6,
    CODE_SIZE_WORD = 29,
    CODE_LENGTH_WORD = 31
};

struct buffer dxbc_sample(uint32_t number, size_t size)
{
    const float value = (float)number;
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    /* clang-format off */
    static const uint32_t head[] = {
        0x43425844, 0, 0, 0, 0, 1, 0, 3, 44, 60, 112,    /* DXBC, with three chunks */
        0x4e475349, 8, 0, 8,                             /* ISGN: no inputs */
        0x4e47534f, 44, 1, 8, 32, 0, 0, 3, 0, 0xf,       /* OSGN: a float4 */
        0x545f5653, 0x65677261, 0x74,                    /* SV_Target */
        0x58454853, 0, 0x50, 0,                          /* SHEX: ps_5_0 */
        0x04000059, 0x00208e46, 0, 1,                    /* dcl_constantbuffer cb0[1] */
        0x04000059, 0x00208e46, 2, 1,                    /* dcl_constantbuffer cb2[1] */
        0x0300005a, 0x00106000, 3,                       /* dcl_sampler s3 */
        0x04001858, 0x00107000, 1, 0x5555,               /* dcl_resource_texture2d t1 */
        0x03000065, 0x001020f2, 0,                       /* dcl_output o0 */
        0x02000068, 1,                                   /* dcl_temps 1 */
        0x0a000045, 0x001000f2, 0, 0x00208046, 0, 0,     /* sample r0, cb0[0], */
        0x00107e46, 1, 0x00106000, 3,                    /*     t1, s3 */
    };
    const uint32_t step[] = {
        0x07000000, 0x001000f2, 0, 0x00100e46, 0, 0x00004001, bits, /* add r0, r0, number */
    };
    static const uint32_t tail[] = {
        0x08000038, 0x001020f2, 0, 0x00100e46, 0, 0x00208e46, 2, 0, /* mul o0, r0, cb2[0] */
        0x0100003e,                                                 /* ret */
    };
    /* clang-format on */
    struct buffer out = {};
    buffer_append(&out, head, sizeof head);
    do
        buffer_append(&out, step, sizeof step);
    while (out.size + sizeof tail < size && !out.failed);
    buffer_append(&out, tail, sizeof tail);
    if (out.failed)
        return out;
    uint32_t *words = (uint32_t *)out.data;
    words[TOTAL_SIZE_WORD] = (uint32_t)out.size;
    words[CODE_LENGTH_WORD] = (uint32_t)(out.size / sizeof *words) - (CODE_SIZE_WORD + 1);
    words[CODE_SIZE_WORD] = words[CODE_LENGTH_WORD] * (uint32_t)sizeof *words;
    dxbc_seal(&out);
    return out;
}

void dxbc_seal(struct buffer *dxbc)
{
    vkd3d_compute_dxbc_checksum(dxbc->data, dxbc->size, (uint32_t *)dxbc->data + CHECKSUM_WORD);
}
