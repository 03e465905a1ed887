/* What the tracer's process and prec tell each other, over a socket. */
#pragma once

#include "lib/base/buf.h"
#include "record/model/event.h"

/* To the tracer, a byte each. It also leaves when the socket closes. */
enum command {
	COMMAND_START = 's',
	COMMAND_LEAVE = 'l',
};

enum message_kind {
	MESSAGE_READY,  /* the target is traced */
	MESSAGE_FAILED, /* it cannot be, and the text says why */
	MESSAGE_EVENT,
	MESSAGE_NOTE, /* a text for the user */
};

struct message {
	enum message_kind kind;
	struct str text;
	struct event event; /* a sample has no type and no chain */
};

/* One direction of the socket. It starts zeroed, but for fd. */
struct channel {
	int fd;
	struct buf bytes;
	size_t done; /* how many have been sent, or taken */
};

/* These only add to the backlog. */
void channel_put_event(struct channel *channel, const struct event *event);
void channel_put_text(struct channel *channel, enum message_kind kind, const char *text);

static inline size_t channel_backlog(const struct channel *channel)
{
	return channel->bytes.len - channel->done;
}

/* Sends what the socket has room for, without waiting. If the reader is gone, drops the backlog. */
void channel_send(struct channel *channel);

/* Reads without waiting. Returns 1, or 0 if nothing has come, or -1 once the sender is gone. */
int channel_receive(struct channel *channel);

/* False unless a whole message has been received. Its strings last until channel_receive(). */
bool channel_take(struct channel *channel, struct message *ret);
