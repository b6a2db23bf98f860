/* A VFS over SQLite's own that counts file operations and fails from a chosen one.
 *
 * A power cut fails all later operations. Afterwards each file holds what was last synced, and any
 * of the later writes, each sector of which has arrived or not, by chance. */
#ifndef TESTS_STORE_FAULTY_FILES_H
#define TESTS_STORE_FAULTY_FILES_H

#include <stdint.h>

enum fault {
    FAULT_ONE_ERROR,
    FAULT_FULL_DISK, /* counts and fails only the writes that make a file grow */
    FAULT_POWER_CUT,
    FAULT_COUNT
};

/* Call it while no database is open. Operations count from 1, so 0 fails none. */
void faults_arm(enum fault fault, uint32_t operation);
/* Lets operations succeed again, and says whether the chosen one was reached. */
bool faults_heal(void);
/* With the store closed, leaves its files as the power cut did. */
void faults_restore_power(uint64_t seed);

#endif
