#include "record/session.h"

#include <linux/perf_event.h>

#include "lib/clock.h"
#include "lib/cursor.h"
#include "record/procfs.h"

#define BATCH_FRAMES_MAX 65536
#define MAPS_READ_INTERVAL_NS (50 * NS_PER_MS)

void session_init(struct session *session, const struct settings *settings,
		  const struct sampling *sampling, struct queue *queue)
{
	const struct unwinder *unwinder = settings->unwinder;

	*session = (struct session){ .settings = settings, .sampling = sampling, .queue = queue };
	modules_init(&session->modules);
	session->sites.arch = settings->call_graph == CALL_GRAPH_DWARF ? arch_native() : NULL;
	session->sites.debug_dirs = &settings->symbols.debug_dirs;
	session->unwind =
		(struct unwind_context){ unwinder, unwinder->create ? unwinder->create() : NULL,
					 &session->sites };
}

void session_deinit(struct session *session)
{
	if (session->unwind.state)
		session->unwind.unwinder->destroy(session->unwind.state);
	batch_destroy(session->batch);
	sites_deinit(&session->sites);
	tasks_deinit(&session->tasks);
	modules_deinit(&session->modules);
}

void session_flush(struct session *session)
{
	size_t count = session->batch ? session->batch->samples.count : 0;

	if (count && !queue_put(session->queue, session->batch))
		session->losses.in_queue += count;
	session->batch = NULL;
}

static void add_map(struct session *session, const struct event *event)
{
	const struct map_event *map = &event->map;
	struct process *process = tasks_thread(&session->tasks, event->pid, event->tid)->process;
	struct module *module = modules_get(&session->modules, event->pid, map);

	address_space_map(&process->space, (struct mapping){ map->start, map->start + map->len,
							     module_bias(module, map), module });
}

/* An address with no code is worth showing only as the leaf, where it cannot be a wrong guess. */
static bool add_address(struct session *session, struct process *process, uint64_t addr,
			bool in_kernel, bool is_leaf)
{
	struct sites *sites = &session->sites;
	const struct site *site =
		in_kernel ? sites_get(sites, session->modules.kernel, addr, !is_leaf)
			  : sites_in_space(sites, &process->space, addr, !is_leaf);

	if (!site && is_leaf && !process->in_exec)
		site = sites_get(sites, session->modules.unmapped, addr, false);
	if (site)
		vec_push(&session->batch->frames, site);
	return site != NULL;
}

/* Adds the frames that the kernel found by frame pointers: its own, and any of user code. */
static enum stack_end add_chain(struct session *session, struct process *process, struct str chain)
{
	struct cursor cur = { .rest = chain };
	bool in_kernel = false, is_leaf = true;
	uint32_t depth = 0;

	while (cur.rest.len) {
		uint64_t addr = cursor_u64(&cur);

		if (addr >= (uint64_t)PERF_CONTEXT_MAX) {
			in_kernel = addr == (uint64_t)PERF_CONTEXT_KERNEL;
			is_leaf = true;
			continue;
		}
		/* Past the last real frame, the kernel follows whatever the register happens to
		 * hold. */
		if (!add_address(session, process, addr, in_kernel, is_leaf))
			return END_ROOT;
		is_leaf = false;
		depth++;
	}
	return depth >= session->sampling->chain_depth ? END_CHAIN_LIMIT : END_ROOT;
}

/* The kernel's copy stops at a page that is not mapped in. Once it is, later samples are whole. */
static void fill_hole(struct session *session, struct process *process, const struct event *event)
{
	const struct sample_event *sample = &event->sample;
	uint64_t addr = sample->regs.values[session->sites.arch->sp_reg] + sample->stack.len;

	if (addr != process->filled_hole_addr)
		procfs_touch_memory(event->tid, addr, sample->window - sample->stack.len);
	process->filled_hole_addr = addr;
}

static struct unwind_result add_user_frames(struct session *session, struct process *process,
					    const struct event *event)
{
	const struct sample_event *sample = &event->sample;
	site_list *frames = &session->batch->frames;
	size_t before = frames->count;

	/* While the kernel sets a process up or tears it down, there is no user stack to find. */
	if (!sample->regs.known || (process->in_exec && !sample->stack.len))
		return (struct unwind_result){ .end = END_ROOT };

	struct unwind_result result =
		unwind_stack(&session->unwind, &process->space, sample, frames);
	if (frames->count == before &&
	    !add_address(session, process, sample->regs.values[session->sites.arch->pc_reg], false,
			 true))
		result.end = END_ROOT;
	if (result.end == END_HOLE)
		fill_hole(session, process, event);
	return result;
}

static struct unwind_result add_frames(struct session *session, struct process *process,
				       const struct event *event)
{
	const struct sample_event *sample = &event->sample;

	switch (session->settings->call_graph) {
	case CALL_GRAPH_DWARF:
		add_chain(session, process, sample->chain);
		return add_user_frames(session, process, event);
	case CALL_GRAPH_FP:
		return (struct unwind_result){ .end = add_chain(session, process, sample->chain) };
	default:
		add_address(session, process, sample->ip, sample->in_kernel, true);
		return (struct unwind_result){ .end = END_ROOT };
	}
}

/* What was lost may have been a fork, an exec or a mapping, so ask the process how it is now. */
static void make_up_for_losses(struct session *session, struct thread *thread,
			       const struct event *event)
{
	struct process *process = thread->process;
	bool is_stale = process->maps_read_ns < session->last_loss_ns &&
			process->maps_read_ns + MAPS_READ_INTERVAL_NS < event->time_ns;

	if (is_stale || !thread->comm[0])
		procfs_report_comm(event->pid, event->tid, session_handle, session);
	if (is_stale) {
		process->maps_read_ns = event->time_ns;
		procfs_report_maps(event->pid, session_handle, session);
	}
}

static void add_sample(struct session *session, const struct event *event)
{
	struct thread *thread = tasks_thread(&session->tasks, event->pid, event->tid);
	struct queued_sample queued = {
		.time_ns = event->time_ns,
		.period = event->sample.period,
		.pid = event->pid,
		.tid = event->tid,
		.cpu = event->sample.cpu,
	};

	make_up_for_losses(session, thread, event);
	thread->process->in_exec &= event->sample.in_kernel;
	if (!session->batch)
		session->batch = xcalloc(1, sizeof(*session->batch));

	size_t before = session->batch->frames.count;
	queued.unwound = add_frames(session, thread->process, event);
	queued.frame_count = (uint32_t)(session->batch->frames.count - before);
	memcpy(queued.comm, thread->comm, sizeof(queued.comm));
	vec_push(&session->batch->samples, queued);
	if (session->batch->frames.count > BATCH_FRAMES_MAX)
		session_flush(session);
}

void session_handle(void *context, const struct event *event)
{
	struct session *session = context;

	switch (event->kind) {
	case EVENT_SAMPLE:
		add_sample(session, event);
		break;
	case EVENT_MAP:
		add_map(session, event);
		break;
	case EVENT_FORK:
	case EVENT_COMM:
	case EVENT_EXIT:
		tasks_update(&session->tasks, event);
		break;
	case EVENT_LOST:
		session->losses.in_rings += event->lost;
		session->last_loss_ns = event->time_ns;
		break;
	case EVENT_THROTTLE:
		session->losses.throttles++;
		break;
	case EVENT_IGNORED:
		break;
	}
}
