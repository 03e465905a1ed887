#include "record/session/session.h"

#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/base/host.h"
#include "record/os/file_guard.h"
#include "record/os/procfs.h"
#include "record/process/module_finder.h"
#include "record/runtimes/runtimes.h"
#include "record/session/stacks.h"

#define BATCH_FRAMES_MAX 16384
#define BATCH_SAMPLES_MAX 1024
#define BACKLOG_FRAMES_AT_ONCE 65536
/* Some ten seconds of one busy CPU. */
#define BACKLOG_MEMORY_LIMIT ((size_t)8 << 20)
#define MAPS_READ_INTERVAL_NS (50 * NS_PER_MS)

static void end_process(void *runtimes, uint32_t pid)
{
	runtimes_note_end(runtimes, pid);
}

void session_init(struct session *session, const struct settings *settings,
		  const struct origin *origin, struct queue *queue)
{
	const struct unwinder *unwinder = settings->unwinder;

	*session = (struct session){ .origin = origin,
				     .queue = queue,
				     .backlog.memory_limit = BACKLOG_MEMORY_LIMIT };
	session->generated_files =
		(struct generated_files){ .settings = settings, .origin = origin };
	modules_init(&session->modules);
	file_guard_install();
	session->sites.debug_search = &settings->symbols.debug_search;
	session->sites.origin = origin;
	session->runtimes = runtimes_create(&(struct runtime_host){
		settings, origin, &session->tasks, &session->modules, &session->sites });
	session->tasks.on_process_end = end_process;
	session->tasks.context = session->runtimes;
	session->unwind =
		(struct unwind_context){ unwinder, unwinder->create ? unwinder->create() : NULL,
					 &session->sites, &session->cut,
					 settings->interpreter ? &session->stack_pointers : NULL };
}

void session_deinit(struct session *session)
{
	if (session->unwind.state)
		session->unwind.unwinder->destroy(session->unwind.state);
	batch_destroy(session->batch);
	generated_files_deinit(&session->generated_files);
	outer_stacks_deinit(&session->outer_stacks);
	vec_deinit(&session->stack_pointers);
	sites_deinit(&session->sites);
	tasks_deinit(&session->tasks);
	recent_files_deinit(&session->recent_files);
	backlog_deinit(&session->backlog);
	runtimes_destroy(session->runtimes);
	address_space_deinit(&session->kernel_modules);
	modules_deinit(&session->modules);
	arena_deinit(&session->arena);
}

const struct event_type *session_add_event_type(struct session *session, struct event_type type)
{
	if (type.call_graph == CALL_GRAPH_DWARF)
		session->sites.arch = arch_for_machine(session->origin->elf_machine);
	type.name = arena_copy_str(&session->arena, str_from(type.name)).ptr;
	return arena_copy(&session->arena, &type, sizeof(type));
}

const char *session_keep_comm(struct session *session, struct str comm)
{
	return tasks_keep_comm(&session->tasks, comm);
}

static bool name_batch(struct session *session, struct batch *batch, bool tries_all)
{
	return runtimes_name_batch(session->runtimes, batch,
				   (struct naming_attempt){ tries_all, !session->backlog.failure });
}

/* Batches wait in the backlog, in order, until the runtimes have named their samples. */
static void close_batch(struct session *session)
{
	struct batch *batch = session->batch;
	bool had_failed = session->backlog.failure;

	session->batch = NULL;
	runtimes_poll(session->runtimes);
	if (!batch || !batch->samples.count) {
		batch_destroy(batch);
		return;
	}
	/* The samples that are named now need not keep their processes' tables in memory. */
	name_batch(session, batch, true);
	backlog_push(&session->backlog, batch);
	if (session->backlog.failure && !had_failed)
		diag_warn(
			"%s: %s, so samples cannot wait there for the names of generated code; set TMPDIR to a directory with room",
			host_temporary_directory(), strerror(session->backlog.failure));
}

static struct batch *take_named_batch(struct session *session)
{
	struct batch *batch = backlog_peek(&session->backlog);

	return batch && name_batch(session, batch, false) ? backlog_pop(&session->backlog) : NULL;
}

/* Saved data can wait for the writer. A running program cannot, nor for a long backlog at once. */
static void pass_on_batches(struct session *session, size_t frame_limit)
{
	bool is_live = session->origin->is_live;
	size_t frames = 0;

	if (session->origin->has_totals && !session_has_room(session))
		return;
	for (struct batch *batch; (batch = take_named_batch(session));) {
		size_t count = batch->samples.count;

		frames += batch->frames.count;
		if (!queue_put(session->queue, batch, !is_live)) {
			session->losses.in_queue += count;
			session->is_unwanted = !is_live;
		}
		if (is_live && (frames >= frame_limit || !queue_has_room(session->queue)))
			break;
	}
}

void session_flush(struct session *session)
{
	close_batch(session);
	pass_on_batches(session, BACKLOG_FRAMES_AT_ONCE);
}

bool session_settle(struct session *session, enum name_wait wait)
{
	runtimes_stop_waiting(session->runtimes, wait);
	close_batch(session);
	if (!session->origin->is_live || queue_has_room(session->queue))
		pass_on_batches(session, SIZE_MAX);
	return backlog_peek(&session->backlog) != NULL;
}

void session_conclude(struct session *session, struct outcome *outcome)
{
	outcome->runtimes = runtimes_conclude(session->runtimes, session->sample_count,
					      session->last_sample_ns);
	session->losses.in_queue += session->backlog.lost;
	outcome->losses = session->losses;
}

static site_list *batch_frames(struct session *session)
{
	if (!session->batch)
		session->batch = xcalloc(1, sizeof(*session->batch));
	return &session->batch->frames;
}

/* Its frames are in the batch already. */
static void finish_sample(struct session *session, const struct queued_sample *sample)
{
	struct batch *batch = session->batch;

	if (!session->sample_count || sample->time_ns < session->first_sample_ns)
		session->first_sample_ns = sample->time_ns;
	session->sample_count += sample->repeat;
	if (sample->time_ns > session->last_sample_ns)
		session->last_sample_ns = sample->time_ns;
	vec_push(&batch->samples, *sample);
	runtimes_end_sample(session->runtimes, batch);
	if (batch->frames.count >= BATCH_FRAMES_MAX || batch->samples.count >= BATCH_SAMPLES_MAX)
		session_flush(session);
}

void session_add_stack(struct session *session, const struct queued_sample *sample,
		       const struct site *const *frames)
{
	site_list *list = batch_frames(session);

	for (uint32_t i = 0; i < sample->frame_count; i++)
		vec_push(list, frames[i]);
	finish_sample(session, sample);
}

const struct site *session_site(struct session *session, uint32_t pid, uint64_t addr,
				bool is_return_addr)
{
	const struct process *process = tasks_thread(&session->tasks, pid, pid)->process;
	const struct site *site =
		sites_in_space(&session->sites, &process->space, addr, is_return_addr);

	return site ? site
		    : sites_get(&session->sites, session->modules.unmapped, addr, is_return_addr);
}

static struct module *find_module(struct session *session, struct map_event map)
{
	if (session->origin->is_live && !map.identity.build_id.len && map.identity.inode) {
		char *path = str_dup(map.path);

		map.identity.change_ns = file_guard_change_time(path, map.identity.inode);
		free(path);
	}
	return modules_get(&session->modules, &map);
}

/* One that was sampled without its file cannot change, so the file goes to a successor. */
static struct module *open_live(struct session *session, struct module *module, uint32_t pid,
				const struct map_event *map)
{
	struct module *next = module;

	while (!next->elf && next->was_searched_for && next->sites.count)
		next = modules_get_successor(&session->modules, next);
	if (!next->elf) {
		finder_open_live(next, pid, map);
		session->opens_in_round += next->elf != NULL;
	}
	return next->elf ? next : module;
}

/* A program is never unloaded, so what takes the place of its code is a copy of that. */
static bool is_in_program(struct session *session, const struct process *process, uint64_t addr)
{
	const struct mapping *mapping = address_space_find(&process->space, addr);

	if (!mapping)
		return false;
	sites_open_module(&session->sites, mapping->module);
	return module_is_program(mapping->module);
}

static void add_map(struct session *session, const struct event *event)
{
	struct map_event told = event->map, *map = &told;
	struct process *process =
		map->in_kernel ? NULL
			       : tasks_thread(&session->tasks, event->pid, event->tid)->process;

	if (process && runtimes_take_map(session->runtimes, process, event))
		return;
	if (session->origin->is_live)
		maps_undo_reported_move(&session->recent_files, event->pid, map);

	struct module *module = find_module(session, *map);
	if (session->origin->is_live && module->kind == MODULE_FILE && !module->elf &&
	    (!module->was_searched_for || mapped_file_may_turn_up(module->problem, map->path)))
		module = open_live(session, module, event->pid, map);
	module->mapped_round = session->round;
	module->mapped_ns = 0;
	if (module_is_memory_file(module))
		module = session->modules.anonymous;
	/* Saved data, and a process that has ended, have no /proc to ask. */
	if (process && !module->elf && !map->identity.build_id.len && maps_may_be_copy(map->path) &&
	    (is_in_program(session, process, map->start) ||
	     is_in_program(session, process, map->start + map->len - 1)))
		return;

	uint64_t bias = module->kind == MODULE_ANONYMOUS ? 0 : map->start;

	/* Old kernels give the vDSO's address as its offset. */
	if (module->kind == MODULE_FILE && map->path.ptr[0] != '[')
		bias -= map->file_offset;
	address_space_map(process ? &process->space : &session->kernel_modules,
			  (struct mapping){ map->start, map->start + map->len, bias, module });
	if (process)
		runtimes_note_map(session->runtimes, process, module, map);
}

/* What was lost may have been a fork, an exec or a mapping, so ask the process how it is now. */
static void make_up_for_losses(struct session *session, struct thread *thread,
			       const struct event *event)
{
	struct process *process = thread->process;
	bool is_stale = process->maps_read_ns < session->last_loss_ns &&
			process->maps_read_ns + MAPS_READ_INTERVAL_NS < event->time_ns;

	if (!thread->comm || (is_stale && !session->origin->has_command_names))
		procfs_report_comm(event->pid, event->tid, session_handle, session);
	if (is_stale) {
		process->maps_read_ns = event->time_ns;
		maps_report(event->pid, session_handle, session);
	}
}

/* The kernel's copy stops at a page that is not mapped in. Once it is, later samples are whole. */
static void fill_hole(struct session *session, const struct event *event)
{
	const struct sample_event *sample = &event->sample;
	uint64_t addr = sample->regs.values[session->sites.arch->sp_reg] + sample->stack.len;

	session->last_change_ns = event->time_ns;
	procfs_touch_memory(event->tid, addr, sample->window - sample->stack.len);
}

static struct stack_builder builder_for(struct session *session, const struct process *process,
					site_list *frames)
{
	return (struct stack_builder){
		.unwind = &session->unwind,
		.modules = &session->modules,
		.kernel_modules = &session->kernel_modules,
		.process = process,
		.frames = frames,
	};
}

/* Walks a stack that is deeper than its copy again, if the rest of it is known. */
static void go_beyond_copy(struct session *session, const struct event *event,
			   const struct stack_builder *builder, size_t first_frame,
			   struct unwind_result *unwound)
{
	struct save_area cut = session->cut;
	struct sample_event extended;
	bool has_served = false;

	if (outer_stacks_extend(&session->outer_stacks, event, &extended)) {
		size_t cut_count = builder->frames->count;

		builder->frames->count = first_frame;
		*unwound = stacks_add_frames(builder, &extended);
		has_served = builder->frames->count > cut_count;
	}
	if (outer_stacks_note_walk(&session->outer_stacks, event, has_served ? NULL : &cut))
		session->last_change_ns = event->time_ns;
}

struct unwind_result session_unwind(struct session *session, const struct event *event,
				    site_list *frames)
{
	const struct sample_event *sample = &event->sample;
	struct process *process = tasks_thread(&session->tasks, event->pid, event->tid)->process;
	struct stack_builder builder = builder_for(session, process, frames);

	process->in_exec &= sample->in_kernel;
	session->stack_pointers.count = 0;
	runtimes_begin_sample(session->runtimes, process, event->time_ns);
	return sample->gap ? (struct unwind_result){ .end = END_ROOT }
			   : stacks_add_frames(&builder, sample);
}

const char *session_comm(struct session *session, uint32_t pid)
{
	return tasks_thread(&session->tasks, pid, pid)->comm;
}

static void add_sample(struct session *session, const struct event *event)
{
	struct thread *thread = tasks_thread(&session->tasks, event->pid, event->tid);
	const struct sample_event *sample = &event->sample;
	bool is_live = session->origin->is_live;

	if (is_live)
		make_up_for_losses(session, thread, event);

	struct stack_builder builder = builder_for(session, thread->process, batch_frames(session));
	size_t before = builder.frames->count;
	struct unwind_result unwound = session_unwind(session, event, builder.frames);

	if (is_live && unwound.end == END_HOLE)
		fill_hole(session, event);
	else if (unwound.end == END_WINDOW && session->origin->uses_perf_events &&
		 !sample->type->is_off_cpu)
		go_beyond_copy(session, event, &builder, before, &unwound);
	runtimes_add_calls(session->runtimes, sample,
			   (struct native_stack){ builder.frames, before, &session->stack_pointers,
						  &unwound.end });
	finish_sample(session, &(struct queued_sample){
				       .type = sample->type,
				       .comm = thread->comm,
				       .time_ns = event->time_ns,
				       .period = sample->period,
				       .repeat = 1,
				       .pid = event->pid,
				       .tid = event->tid,
				       .cpu = sample->cpu,
				       .frame_count = (uint32_t)(builder.frames->count - before),
				       .unwound = unwound,
				       .gap = sample->gap,
			       });
}

/* After the tasks have taken in the event. */
static void note_new_program(struct session *session, const struct event *event)
{
	bool is_fork = event->kind == EVENT_FORK && event->pid != event->parent.pid &&
		       !event->parent.shares_nothing;
	struct process *process = tasks_find_process(&session->tasks, event->pid);

	if (!process || !(is_fork || (event->kind == EVENT_COMM && event->comm.is_exec)))
		return;
	if (is_fork || !process->start_ns)
		process->start_ns = event->time_ns;
	runtimes_note_start(session->runtimes, process,
			    is_fork ? tasks_find_process(&session->tasks, event->parent.pid) : NULL,
			    event->time_ns);
}

void session_handle(void *context, const struct event *event)
{
	struct session *session = context;

	generated_files_follow(&session->generated_files, event);
	if (event->kind != EVENT_SAMPLE && event->time_ns > session->last_change_ns)
		session->last_change_ns = event->time_ns;
	outer_stacks_note_event(&session->outer_stacks, event);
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
		note_new_program(session, event);
		break;
	case EVENT_LOST:
		session->losses.in_rings += event->lost;
		session->last_loss_ns = event->time_ns;
		break;
	case EVENT_THROTTLE:
		session->losses.throttles++;
		break;
	case EVENT_CPU_TIME:
	case EVENT_IGNORED:
		break;
	}
}

bool session_is_steady(const struct session *session)
{
	return session->last_sample_ns > session->last_change_ns + NS_PER_S;
}

size_t session_running_processes(const struct session *session)
{
	return tasks_running_processes(&session->tasks);
}
