/* Fails the Nth allocation or system call of a program that is linked with inject.c. Allocations
 * include those of its libraries; the system calls are those that the project's own code makes on
 * sockets and shared memory. */
#ifndef TESTS_FAULTS_INJECT_H
#define TESTS_FAULTS_INJECT_H

#include <stdatomic.h>

/* Names a file that holds the plan, which the program maps as it starts. */
#define PLAN_VARIABLE "FAULT_PLAN"

enum shortage {
    SHORTAGE_OF_MEMORY,
    SHORTAGE_OF_SOCKETS
};

struct plan {
    enum shortage shortage;
    /* Calls count from 1, and those from `first` to `last` fail. */
    atomic_uint calls;
    atomic_uint first;
    atomic_uint last;
    /* The signal that ended a program, unless it was libuv's abort for lack of memory. */
    atomic_int crash;
};

/* NULL fails nothing. */
extern struct plan *plan;

#endif
