/* The worker's malloc. What a job allocates comes from a heap that is thrown away whole when the
 * job ends, so no damage that one input does to it can reach the next. It also enforces the memory
 * limit, by ending the process with a status that says so. */
#ifndef CONVERTERS_JOB_HEAP_H
#define CONVERTERS_JOB_HEAP_H

#include <stdint.h>

bool job_heap_open(uint64_t limit);
void job_heap_begin(void);
/* Also undoes the job's writes to all that outlives it. False if the process must end instead. */
bool job_heap_discard(void);
/* Whether a job may leave what it allocated unfreed. */
bool job_heap_goes_whole(void);

/* Between these, which nest, allocations and writes outlive the job. C++'s function-local statics
 * are initialized this way; a library that fills other global tables on first use needs it by hand.
 */
void job_heap_suspend(void);
void job_heap_resume(void);

/* The same for large tables that are built once and that jobs should only read. Whatever a job
 * does write to them is undone when it ends. These do not nest. */
void job_heap_begin_tables(void);
void job_heap_end_tables(void);

#endif
