/* Memory that jobs share but cannot change for one another. It is write-protected; a page that a
 * job writes to all the same is saved first, and put back when the job ends. */
#ifndef CONVERTERS_WORKER_SEAL_H
#define CONVERTERS_WORKER_SEAL_H

#include <stddef.h>
#include <stdint.h>

/* There is one such range, of whole pages. */
bool seal_apply(uint8_t *start, size_t size);
bool seal_undo_writes(void);
/* Makes the range writable, as it was when it was sealed. */
bool seal_lift(void);

#endif
