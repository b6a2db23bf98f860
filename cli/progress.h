/* The one progress bar, on standard error if that is a terminal. Quick work never shows it. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdint.h>

void progress_start(const char *label);
void progress_update(uint64_t done, uint64_t total);
/* Takes it off the screen until the next update. */
void progress_clear(void);

#endif
