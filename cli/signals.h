/* What happens between a fatal signal, such as Ctrl-C, and the program's end. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

/* Has one function, which must be safe in a handler, run first. */
void on_fatal_signal(void (*clean_up)(void));

/* The end waits for every thread that is between these two calls, which do not nest. Once a signal
 * has come, the first never returns. */
void signals_hold(void);
void signals_release(void);

#endif
