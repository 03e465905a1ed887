#include "record/import/oprofile/operf_history.h"

#include <inttypes.h>

#include "lib/base/diag.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

void operf_history_deinit(struct operf_history *history)
{
	vec_deinit(&history->entries);
	vec_deinit(&history->sampled_tids);
	intmap_deinit(&history->fork_of_tid);
	intmap_deinit(&history->named_tids);
	intmap_deinit(&history->pid_of_sampled_tid);
	arena_deinit(&history->arena);
}

static bool has(const struct intmap *map, uint32_t id)
{
	return intmap_get(map, id) != INTMAP_NONE;
}

void operf_history_add(struct operf_history *history, const struct event *event)
{
	struct history_entry entry = { .event = *event, .position = history->entries.count };

	if (event->kind == EVENT_MAP) {
		entry.event.map.path = arena_copy_str(&history->arena, event->map.path);
	} else if (event->kind == EVENT_COMM) {
		entry.event.comm.name = arena_copy_str(&history->arena, event->comm.name);
		intmap_put(&history->named_tids, event->tid, 0);
	} else if (event->kind == EVENT_FORK && !has(&history->fork_of_tid, event->tid)) {
		intmap_put(&history->fork_of_tid, event->tid, (uint32_t)entry.position);
		intmap_put(&history->named_tids, event->tid, 0);
	} else {
		if (event->kind == EVENT_SAMPLE && event->pid != INTMAP_NONE &&
		    !has(&history->pid_of_sampled_tid, event->tid)) {
			intmap_put(&history->pid_of_sampled_tid, event->tid, event->pid);
			vec_push(&history->sampled_tids, event->tid);
		}
		return;
	}
	vec_push(&history->entries, entry);
}

/* A parent is complete before its child copies it, and the child's own records come after that. */
static int compare_by_birth(const void *left, const void *right)
{
	const struct history_entry *a = left, *b = right;

	if (a->born_ns != b->born_ns)
		return COMPARE(a->born_ns, b->born_ns);
	if ((a->event.kind == EVENT_FORK) != (b->event.kind == EVENT_FORK))
		return a->event.kind == EVENT_FORK ? -1 : 1;
	return COMPARE(a->position, b->position);
}

static void sort_by_birth(struct operf_history *history)
{
	vec_foreach (entry, &history->entries) {
		uint32_t owner =
			entry->event.kind == EVENT_MAP ? entry->event.pid : entry->event.tid;
		uint32_t fork = intmap_get(&history->fork_of_tid, owner);

		if (fork != INTMAP_NONE)
			entry->born_ns = history->entries.items[fork].event.time_ns;
	}
	vec_sort(&history->entries, compare_by_birth);
}

/* A process whose name was not recorded goes by its program's. */
static void name_after_program(struct operf_history *history, const struct event *event,
			       struct session *session)
{
	struct event comm = { .kind = EVENT_COMM,
			      .pid = event->pid,
			      .tid = event->pid,
			      .comm.name = module_program_name(event->map.path) };

	if (comm.comm.name.len && !event->map.in_kernel && !has(&history->named_tids, event->pid)) {
		intmap_put(&history->named_tids, event->pid, 0);
		session_handle(session, &comm);
	}
}

void operf_history_report(struct operf_history *history, struct session *session)
{
	sort_by_birth(history);
	vec_foreach (entry, &history->entries) {
		if (entry->event.kind == EVENT_MAP)
			name_after_program(history, &entry->event, session);
		session_handle(session, &entry->event);
	}
	/* A thread that nothing was said of goes by its process's name. */
	vec_foreach (tid, &history->sampled_tids) {
		uint32_t pid = intmap_get(&history->pid_of_sampled_tid, *tid);

		if (!has(&history->named_tids, *tid))
			session_handle(session, &(struct event){ .kind = EVENT_FORK,
								 .pid = pid,
								 .tid = *tid,
								 .parent = { pid, pid, false } });
	}
}

static bool is_file_map(const struct event *event)
{
	return event->kind == EVENT_MAP && !event->map.in_kernel &&
	       str_starts_with(event->map.path, STR("/")) &&
	       !str_starts_with(event->map.path, STR("//"));
}

static int compare_by_address(const void *left, const void *right)
{
	const struct history_entry *a = left, *b = right;

	if (!is_file_map(&a->event) || !is_file_map(&b->event))
		return is_file_map(&b->event) - is_file_map(&a->event);
	if (a->event.pid != b->event.pid)
		return COMPARE(a->event.pid, b->event.pid);
	if (a->event.map.start != b->event.map.start)
		return COMPARE(a->event.map.start, b->event.map.start);
	return COMPARE(a->position, b->position);
}

void operf_history_warn_of_overlaps(struct operf_history *history, const char *file_name)
{
	vec_sort(&history->entries, compare_by_address);
	for (size_t i = 1; i < history->entries.count; i++) {
		const struct event *a = &history->entries.items[i - 1].event;
		const struct event *b = &history->entries.items[i].event;

		if (is_file_map(b) && a->pid == b->pid &&
		    b->map.start - a->map.start < a->map.len &&
		    !str_equal(a->map.path, b->map.path)) {
			diag_warn(
				"%s: process %" PRIu32
				" had both %s and %s at one address, and the file has no times, so samples there may be named after the wrong one",
				file_name, a->pid, a->map.path.ptr, b->map.path.ptr);
			return;
		}
	}
}
