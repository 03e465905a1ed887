/* The sampler of --heap, on shared memory that the program has written anything to. */
#include <sys/mman.h>

#include "lib/base/clock.h"
#include "record/output/writer.h"
#include "record/samplers/heap/channel.h"
#include "record/samplers/sampler.h"
#include "record/session/session.h"
#include "tests/fuzz/fuzz.h"

#define RING_COUNT 4
/* Linux gives no process an id this high, so the sampler looks at none that exists. */
#define NO_SUCH_PID (1u << 30)
#define CODE 0x400000
#define CODE_SIZE 0x2000

/* The input is a list of these: a byte for the action and the ring, a number, and some bytes. */
enum action {
	APPEND,       /* the bytes to the ring */
	MOVE_HEAD,    /* to that number */
	WRITE_HEADER, /* at that offset */
	CLAIM,        /* the ring, for that process */
	DRAIN,
	ACTION_COUNT,
};

extern const struct sampler sampler_heap;

static struct heap_channel *channel;

/* The Makefile has the linker send heap_channel_open() and heap_library_install() here. */
typedef int channel_opener(struct heap_channel *channel, uint32_t interval, struct error *err);
channel_opener open_channel __asm__("__real_heap_channel_open");
channel_opener note_channel __asm__("__wrap_heap_channel_open");
char *name_library(void) __asm__("__wrap_heap_library_install");

int note_channel(struct heap_channel *opened, uint32_t interval, struct error *err)
{
	channel = opened;
	return open_channel(opened, interval, err);
}

char *name_library(void)
{
	return xstrdup("preload.so");
}

static const struct event_type *add_type(void *session, struct event_type type)
{
	return session_add_event_type(session, type);
}

/* Every process runs the same program. */
static void handle(void *session, const struct event *event)
{
	session_handle(session, event);
	session_handle(session,
		       &(struct event){ EVENT_MAP, event->pid, event->tid,
					.map = { CODE, CODE_SIZE, .path = STR("/demo/demo-pg") } });
}

static void write_header(uint32_t at, struct str bytes)
{
	struct heap_header *header = channel->header;
	size_t first = offsetof(struct heap_header, pid_namespace);

	memcpy((char *)header + first + at % (sizeof(*header) - first - bytes.len), bytes.ptr,
	       bytes.len);
	for (size_t i = 0; i < HEAP_PROCESSES_MAX && at < offsetof(struct heap_header, rules);
	     i++) {
		if (header->owners[i])
			header->owners[i] |= NO_SUCH_PID;
	}
}

static void act(enum action action, uint32_t index, uint32_t number, struct str bytes,
		struct heap_ring *ring)
{
	if (action == APPEND) {
		memcpy(&ring->bytes[ring->head % HEAP_RING_SIZE], bytes.ptr, bytes.len);
		ring->head += (uint32_t)bytes.len;
	} else if (action == MOVE_HEAD) {
		ring->head = number;
	} else if (action == WRITE_HEADER) {
		write_header(number, bytes);
	} else {
		channel->header->owners[index] = number | NO_SUCH_PID;
		channel->header->ring_count++;
	}
}

static void play_program(struct cursor cur, void *sampler)
{
	struct ring_reader views[RING_COUNT] = { 0 };
	struct error err = { "" };
	int status = 0;

	while (cur.rest.len && status == 0) {
		unsigned choice = cursor_u8(&cur), index = choice % RING_COUNT;
		enum action action = choice / RING_COUNT % ACTION_COUNT;
		uint32_t number = cursor_u32(&cur);
		struct str bytes = cursor_bytes(&cur, cursor_u16(&cur) % HEAP_PAYLOAD_MAX);

		if (cur.failed)
			break;
		fuzz_check(views[index].ring ||
			   ring_reader_open(&views[index], channel, index, &err) == 0);
		if (action == DRAIN)
			status = sampler_heap.drain(sampler, &err);
		else
			act(action, index, number, bytes, views[index].ring);
	}
	fuzz_check((sampler_heap.stop(sampler, &err) == 0 && status == 0) || err.text[0]);
	for (uint32_t i = 0; i < RING_COUNT; i++) {
		if (views[i].ring)
			ring_reader_close(&views[i], channel, i, false);
	}
}

/* In the order of a live recording: the sampler outlasts the writer. */
static void record(struct str input, const struct sampling *request, struct writer *writer)
{
	struct outcome outcome = { 0 };
	struct output out;
	struct error err;
	void *sampler = sampler_heap.open(request, &err);

	fuzz_open_output(&out);
	fuzz_check(sampler &&
		   writer_start(writer, &out, request->settings, request->origin, &err) == 0);
	play_program((struct cursor){ .rest = input }, sampler);
	while (session_settle(request->session, NAME_WAIT_NONE))
		continue;
	session_conclude(request->session, &outcome);
	writer_close(writer, &outcome);
	writer_join(writer);
	output_discard(&out);

	struct heap_header *header = channel->header;
	sampler_heap.close(sampler);
	/* prec leaves these to its exit. */
	pthread_mutex_unlock(&header->prec_lock);
	munmap(header, sizeof(*header));
}

static void record_heap(struct str input, const struct fuzz_entry *entry)
{
	struct settings settings = { .heap = true,
				     .commands = fuzz_choices(input) & 1,
				     .folded = fuzz_choices(input) & 2,
				     .unwinder = &unwinder_rules,
				     .symbols.debug_search.sysroot = FUZZ_SYSROOT };
	struct origin origin = { .start_ns = monotonic_ns() - NS_PER_S };
	struct child child = { .name = "", .pid = NO_SUCH_PID | 1 };
	struct session session;
	struct writer writer;
	struct sampling request = { .settings = &settings,
				    .child = &child,
				    .sink = { &session, add_type, handle },
				    .session = &session,
				    .origin = &origin };

	if (!arch_native())
		return;
	session_init(&session, &settings, &origin, &writer.queue);
	record(input, &request, &writer);
	writer_deinit(&writer);
	session_deinit(&session);
	buf_deinit(&origin.report.meta_line);
	buf_deinit(&origin.report.figures);
	buf_deinit(&origin.report.advice);
	buf_deinit(&child.variables);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "heap-ring", "", record_heap },
	{ 0 },
};
