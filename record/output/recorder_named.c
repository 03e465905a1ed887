#include "record/model/recorder.h"
#include "record/output/archive_profile.h"
#include "record/output/idle_modules.h"
#include "record/output/summary.h"
#include "record/output/writer.h"

struct named {
	const struct settings *settings;
	const struct origin *origin;
	struct session session;
	struct writer writer;
	bool is_writing;
	struct outcome outcome;
};

static void *named_create(const struct settings *settings, const struct origin *origin)
{
	struct named *self = xcalloc(1, sizeof(*self));

	self->settings = settings;
	self->origin = origin;
	session_init(&self->session, settings, origin, &self->writer.queue);
	return self;
}

static void named_destroy(void *state)
{
	struct named *self = state;

	if (self->is_writing)
		writer_deinit(&self->writer);
	session_deinit(&self->session);
	free(self);
}

static const struct event_type *named_add_type(void *state, struct event_type type)
{
	return session_add_event_type(&((struct named *)state)->session, type);
}

static void named_handle(void *state, const struct event *event)
{
	session_handle(&((struct named *)state)->session, event);
}

static struct session *named_session(void *state)
{
	return &((struct named *)state)->session;
}

static int named_start(void *state, struct output *out, struct error *err)
{
	struct named *self = state;

	self->is_writing = writer_start(&self->writer, out, self->settings, self->origin, err) == 0;
	return self->is_writing ? self->writer.done_fd : -1;
}

static struct progress named_flush(void *state)
{
	struct named *self = state;
	struct session *session = &self->session;

	/* An archive is made at the end, from the open files. */
	idle_modules_close(session, self->writer.naming, self->settings->archive != NULL);
	session_flush(session);
	return (struct progress){ session->sample_count - session->losses.in_queue,
				  session->losses.in_rings + session->losses.in_queue,
				  session_is_steady(session) };
}

static bool named_settle(void *state, enum name_wait wait)
{
	return session_settle(&((struct named *)state)->session, wait);
}

static void named_finish(void *state, const struct outcome *outcome)
{
	struct named *self = state;

	if (!outcome) {
		writer_cancel(&self->writer);
		return;
	}
	self->outcome = *outcome;
	session_conclude(&self->session, &self->outcome);
	if (outcome->program_has_ended && !self->session.losses.in_rings)
		self->outcome.left_running = session_running_processes(&self->session);
	writer_close(&self->writer, &self->outcome);
}

static void named_join(void *state)
{
	writer_join(&((struct named *)state)->writer);
}

static int named_conclude(void *state, struct error *err)
{
	struct named *self = state;

	summary_print(&(struct summary){ self->origin, &self->outcome, &self->writer.counts,
					 self->writer.naming });
	return archive_profile(&self->session, self->writer.naming, self->settings, err);
}

const struct recorder recorder_named = {
	.open_output = output_open,
	.create = named_create,
	.destroy = named_destroy,
	.add_type = named_add_type,
	.handle = named_handle,
	.session = named_session,
	.start = named_start,
	.flush = named_flush,
	.settle = named_settle,
	.finish = named_finish,
	.join = named_join,
	.conclude = named_conclude,
};
