/* Linked only into programs other than the worker. Their malloc has no job's heap to suspend. */
#include "converters/worker/job_heap.h"

void job_heap_suspend(void)
{
}

void job_heap_resume(void)
{
}
