/* A client's CONVERT messages, turned into queries and answered. */
#ifndef DAEMON_CONVERSION_H
#define DAEMON_CONVERSION_H

#include "daemon/session.h"

void conversion_start(struct session *session, struct frame *frame);
void conversion_cancel(struct session *session, struct frame *frame);
/* Cancels all but the prefetches. */
void conversions_abandon(struct session *session);

#endif
