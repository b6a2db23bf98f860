#include "tests/driver/driver.h"

#include <check.h>
#include <math.h>

void assert_same_image(const struct driver_image *actual, const struct driver_image *expected,
                       float tolerance)
{
    bool drawn = false;
    for (int i = 0; i < DRIVER_SIDE * DRIVER_SIDE * 4; i++) {
        const int y = i / 4 / DRIVER_SIDE, x = i / 4 % DRIVER_SIDE, channel = i % 4;
        const float got = actual->pixels[y][x][channel], want = expected->pixels[y][x][channel];
        if (!(fabsf(got - want) <= tolerance))
            ck_abort_msg("channel %d of pixel (%d, %d) is %g, not %g", channel, x, y, got, want);
        drawn |= want != -1;
    }
    ck_assert_msg(drawn, "nothing was drawn");
}
