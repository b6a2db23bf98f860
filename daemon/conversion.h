/* A client's CONVERT messages, turned into queries and answered. */
#ifndef DAEMON_CONVERSION_H
#define DAEMON_CONVERSION_H

#include "daemon/session.h"

void conversion_start(struct session *session, struct frame *frame);
/* Starts the prefetches in the session's mailbox. None gets a reply, even if it is malformed. */
void conversions_collect_mail(struct session *session);
void conversion_cancel(struct session *session, struct frame *frame);
/* Cancels all but the prefetches. */
void conversions_abandon(struct session *session);

#endif
