/* Linked only into programs other than the worker. Their malloc has a single heap. */
#include "converters/job_heap.h"

void job_heap_begin_tables(void)
{
}

void job_heap_end_tables(void)
{
}

bool job_heap_goes_whole(void)
{
    return false;
}
