#include "record/samplers/ptrace/channel.h"

#include <errno.h>
#include <sys/socket.h>

#define RECEIVE_SIZE ((size_t)256 << 10)
#define STRINGS_MAX 3

/* Both ends are one program, so a message travels as it is, followed by its strings. */
static size_t find_strings(struct message *message, struct str *strings[STRINGS_MAX])
{
	struct event *event = &message->event;

	if (message->kind != MESSAGE_EVENT) {
		strings[0] = &message->text;
		return 1;
	}
	switch (event->kind) {
	case EVENT_SAMPLE:
		strings[0] = &event->sample.stack;
		strings[1] = &event->sample.other_stack;
		strings[2] = &event->sample.calls;
		return 3;
	case EVENT_MAP:
		strings[0] = &event->map.path;
		return 1;
	case EVENT_COMM:
		strings[0] = &event->comm.name;
		return 1;
	default:
		return 0;
	}
}

static void put(struct channel *channel, struct message *message)
{
	struct str *strings[STRINGS_MAX];
	size_t count = find_strings(message, strings);

	buf_add(&channel->bytes, (struct str){ (const char *)message, sizeof(*message) });
	for (size_t i = 0; i < count; i++)
		buf_add(&channel->bytes, *strings[i]);
}

void channel_put_event(struct channel *channel, const struct event *event)
{
	put(channel, &(struct message){ .kind = MESSAGE_EVENT, .event = *event });
}

void channel_put_text(struct channel *channel, enum message_kind kind, const char *text)
{
	put(channel, &(struct message){ .kind = kind, .text = str_from(text) });
}

/* Moves no more bytes than were dealt with, so that a long backlog costs linear time. */
static void drop_done(struct channel *channel)
{
	if (!channel->done || channel->done < channel_backlog(channel))
		return;
	buf_consume(&channel->bytes, channel->done);
	channel->done = 0;
}

void channel_send(struct channel *channel)
{
	ssize_t sent = send(channel->fd, buf_str(&channel->bytes).ptr + channel->done,
			    channel_backlog(channel), MSG_DONTWAIT | MSG_NOSIGNAL);

	if (sent >= 0)
		channel->done += (size_t)sent;
	else if (errno == EPIPE || errno == ECONNRESET)
		channel->done = channel->bytes.len;
	drop_done(channel);
}

int channel_receive(struct channel *channel)
{
	drop_done(channel);

	ssize_t len = recv(channel->fd, buf_reserve(&channel->bytes, RECEIVE_SIZE), RECEIVE_SIZE,
			   MSG_DONTWAIT);
	if (len <= 0)
		return len < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
	channel->bytes.len += (size_t)len;
	return 1;
}

bool channel_take(struct channel *channel, struct message *ret)
{
	struct str rest = str_skip(buf_str(&channel->bytes), channel->done);
	struct str *strings[STRINGS_MAX];

	if (rest.len < sizeof(*ret))
		return false;
	memcpy(ret, rest.ptr, sizeof(*ret));
	rest = str_skip(rest, sizeof(*ret));
	for (size_t i = 0, count = find_strings(ret, strings); i < count; i++) {
		if (rest.len < strings[i]->len)
			return false;
		strings[i]->ptr = rest.ptr;
		rest = str_skip(rest, strings[i]->len);
	}
	channel->done = channel->bytes.len - rest.len;
	return true;
}
