/* What the fault tests share. They also use the helpers of the store's and the packs' tests. */
#ifndef TESTS_FAULTS_SUPPORT_H
#define TESTS_FAULTS_SUPPORT_H

#include "common/clock.h"
#include "common/frame.h"
#include "common/location.h"
#include "common/sanitizer.h"
#include "tests/store/users.h"
#include "tests/support/corpus.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* A cache group for which spirv-cross has first given the text of the numbered shaders. */
TCase *suite_add_fault_group(Suite *suite, const char *name);

/* Prints a line about what a long run did. */
void report(const char *format, ...) PRINTF_LIKE(1, 2);

/* Each makes a request and returns its status, and fails the test if any byte that comes back is
 * wrong. Otherwise they allocate nothing and do not call check, so faults can be armed. */
shc_status try_shader(shc_client *user, uint32_t number);
/* Those from `first` on through a queue; gives the worst status. */
shc_status try_batch(shc_client *user, uint32_t first, uint32_t count);
/* Puts the blob if it is missing. */
shc_status try_blob(shc_client *user, uint32_t number, struct span content);

/* Whether a status blames the circumstances rather than the request, and is no timeout. */
bool is_shortage(shc_status status);
/* The request must fail thus, with a message that has `cause`. */
void assert_refused(shc_client *user, const shc_request *request, shc_status status,
                    const char *cause);
/* Submits a module that keeps a worker busy until its CPU limit, and waits until one has it. */
shc_queue *start_slow_conversion(shc_client *user);

/* Starts the daemon if need be. Unlike `stats`, it makes the daemon write nothing. 0 on failure. */
pid_t daemon_pid(void);
/* A number from /proc/PID/status, such as "RssAnon". */
int64_t process_status(pid_t process, const char *name);
int64_t descriptor_count(pid_t process);
/* Zeroed memory that children share. */
void *shared_zeroes(size_t size);

/* Copies a daemon to bin/, beside the worker, and has new clients start it. */
void install_daemon(const char *program);
/* Makes the calling process, which must be root's, another user's for good. */
bool become(uid_t user);
/* Gives the scratch folder to a user, with programs that anybody can run. */
void lend_scratch(uid_t user);
/* False, having said what is skipped, unless this is root. */
bool can_change_user(void);

/* A blocking connection to the scratch cache's daemon, without the library, or -1. */
int connect_plainly(void);
/* The same after the handshake. `welcome`, if given, gets the reply with the shared memory. */
int connect_and_greet(struct frame *welcome);
/* The serial number of some segment in the index that came with a welcome. */
uint32_t live_serial(const struct frame *welcome);
bool send_plainly(int socket, enum message_type type, struct span first, struct span second);

#endif
