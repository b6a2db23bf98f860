/* The scratch folder, daemons and other processes that measurements run on. */
#ifndef BENCH_RIG_H
#define BENCH_RIG_H

#include "client-lib/shadercache.h"
#include "common/buffer.h"

#include <sys/types.h>

#define CLI (BUILD_DIR "/shadercache")

/* Moves into a new scratch folder, which goes when the benchmark ends. */
void rig_open(void);
/* Stops the daemon, and points SHADERCACHE_DIR at an empty folder. */
void rig_new_cache(void);
void rig_stop_daemon(void);
shc_client *rig_client(const char *application);
int64_t rig_statistic(const char *name);

/* A number of kB from /proc/PID/status, in bytes. */
double process_memory(pid_t process, const char *field);
/* CPU time of all its threads and living children. */
double process_cpu_us(pid_t process);

/* The output goes to a file, or nowhere if that is NULL. */
pid_t start_program(const char *const *arguments, const char *output);
bool process_has_ended(pid_t process);
/* Both require success. finish_process gives CPU time, and time_program elapsed time. */
double finish_process(pid_t process);
double time_program(const char *const *arguments, const char *output);
#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, nullptr})

struct buffer load_file(const char *path);
void save_file(const char *path, struct span content);
void require_same_files(const char *ours, const char *theirs);

#endif
