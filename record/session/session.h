/*
 * Turns what a source finds into stacks of sites, and queues them for the writer. A source either
 * hands over events in time order, or builds stacks itself from the modules and sites here.
 */
#pragma once

#include "record/archive/generated.h"
#include "record/model/outcome.h"
#include "record/model/settings.h"
#include "record/os/maps.h"
#include "record/process/tasks.h"
#include "record/session/backlog.h"
#include "record/session/outer_stacks.h"
#include "record/session/queue.h"

struct session {
	struct modules modules;
	struct sites sites;
	struct losses losses;
	struct generated_files generated_files;
	uint64_t sample_count;

	/* Private. */
	const struct origin *origin;
	struct queue *queue;
	struct batch *batch;
	struct tasks tasks;
	struct recent_files recent_files;
	struct runtimes *runtimes;
	struct backlog backlog;
	struct address_space kernel_modules;
	struct unwind_context unwind;
	struct save_area cut;              /* for that */
	stack_pointer_list stack_pointers; /* likewise */
	struct outer_stacks outer_stacks;
	struct arena arena;
	uint64_t first_sample_ns, last_sample_ns, last_loss_ns, last_change_ns;
	bool is_unwanted;
	uint32_t round, opens_in_round; /* for idle_modules.c */
	uint64_t mounts_checked_ns;     /* likewise */
};

/* The arguments must outlive it. What it queues points into it. */
void session_init(struct session *session, const struct settings *settings,
		  const struct origin *origin, struct queue *queue);
void session_deinit(struct session *session);

/* A copy, name included, that lasts as long as the session. */
const struct event_type *session_add_event_type(struct session *session, struct event_type type);

/* A copy of a thread's name that lasts as long as the session. */
const char *session_keep_comm(struct session *session, struct str comm);

/* An event_handler, whose context is the session. */
void session_handle(void *context, const struct event *event);

/* The site for an address in a process, which is in the unmapped module if no code is there. */
const struct site *session_site(struct session *session, uint32_t pid, uint64_t addr,
				bool is_return_addr);

/* Adds the frames of a sample to *frames, leaf first, and queues nothing. */
struct unwind_result session_unwind(struct session *session, const struct event *event,
				    site_list *frames);

/* The name of a process's first thread, or NULL. It lasts as long as the session. */
const char *session_comm(struct session *session, uint32_t pid);

/* Adds a stack of sample->frame_count sites, leaf first. */
void session_add_stack(struct session *session, const struct queued_sample *sample,
		       const struct site *const *frames);

/* Queues the samples since the last call, unless they must wait for names of generated code. */
void session_flush(struct session *session);

/* After the last sample, in place of session_flush(). Call it again for as long as it is true. */
bool session_settle(struct session *session, enum name_wait wait);

/* After that: fills in the losses, and what is known of generated code. */
void session_conclude(struct session *session, struct outcome *outcome);

/* Whether the last second has brought only samples, and none with a hole in its stack. */
bool session_is_steady(const struct session *session);

/* How many processes have a thread whose exit has not been seen. */
size_t session_running_processes(const struct session *session);

/* False while the output is behind. */
static inline bool session_has_room(struct session *session)
{
	return queue_has_room(session->queue);
}

/* False once the output has failed or been closed. */
static inline bool session_wants_more(const struct session *session)
{
	return !session->is_unwanted;
}

/* From the first sample to the last; 0 if they have no times. */
static inline uint64_t session_duration_ns(const struct session *session)
{
	return session->last_sample_ns - session->first_sample_ns;
}
