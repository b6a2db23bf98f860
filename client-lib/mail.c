#include "client-lib/mail.h"

#include "client-lib/input.h"
#include "client-lib/view.h"

bool mail_prefetch(shc_client *client, const shc_request *request)
{
    uint32_t usual[1024];
    struct buffer storage = buffer_over(usual, sizeof usual);
    struct input input;
    struct message message;
    struct error ignored;
    bool is_sent = input_of_request(request, &input, &ignored) &&
                   convert_message(request, &input, CONVERT_PREFETCH | CONVERT_HAS_INPUT,
                                   SHC_PRIORITY_BACKGROUND, &storage, &message, &ignored);
    library_lock();
    const struct view *view = atomic_load(&client->view);
    is_sent = is_sent && view && view_is_alive(view) && mailbox_put(&view->log->mailbox, &message);
    library_unlock();
    buffer_free(&storage);
    return is_sent;
}
