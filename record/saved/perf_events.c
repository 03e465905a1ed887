#include "record/saved/perf_events.h"

#include <linux/perf_event.h>
#include <stdio.h>

#include "lib/cursor.h"
#include "lib/diag.h"
#include "lib/hash.h"

void perf_events_start(struct perf_events *events)
{
	/* No record names the idle thread. */
	session_handle(events->session,
		       &(struct event){ .kind = EVENT_COMM, .comm.name = STR("swapper") });
}

void perf_events_finish(struct perf_events *events)
{
	struct losses *losses = &events->session->losses;

	/* Newer versions of perf close with totals that repeat what the kernel reported. */
	if (events->lost_samples > losses->in_rings)
		losses->in_rings = events->lost_samples;
	intmap_deinit(&events->counter_of_id);
	intmap_deinit(&events->file_of_build);
	vec_deinit(&events->counters);
}

/* perf describes the kernel as a mapping named after a symbol, whose address is the offset. */
static void describe_kernel(struct origin *origin, const struct map_event *map, struct str symbol)
{
	if (map->identity.build_id.len)
		origin->kernel_id = map->identity.build_id;
	if (!map->file_offset)
		return;
	snprintf(origin->anchor_symbol, sizeof(origin->anchor_symbol), "%.*s", STR_BRIEF(symbol));
	origin->anchor_addr = map->file_offset;
	origin->mapped_end_addr = map->start + map->len;
	/* Only a killed recording needs this to be recognised, and newer ones run on into the data.
	 */
	if (!origin->host[0])
		origin->text_end_addr = map->start + map->len;
}

/* perf reads each path's build id once, at the end, whatever ran there before. */
static void identify_by_path(struct perf_events *events, struct map_event *map)
{
	static const uint32_t has_warned = 0;
	struct file_identity *identity = &map->identity;

	identity->build_id = perf_info_build_id(events->info, map->path);
	if (!identity->build_id.len || !identity->inode)
		return;

	uint64_t key = hash_str(map->path);
	uint32_t file =
		(uint32_t)(identity->inode * 31 + identity->inode_generation) % INT32_MAX + 1;
	uint32_t seen = intmap_get(&events->file_of_build, key);

	if (seen == INTMAP_NONE) {
		intmap_put(&events->file_of_build, key, file);
	} else if (seen != file && seen != has_warned) {
		intmap_put(&events->file_of_build, key, has_warned);
		diag_warn(
			"%s: several files ran at this path, and all get one build's names; record with --buildid-mmap",
			map->path.ptr);
	}
}

static void handle_map(struct perf_events *events, struct event *event)
{
	struct map_event *map = &event->map;
	struct str name = map->path;

	if (map->in_kernel && str_cut_prefix(&name, STR(PERF_KERNEL_PATH))) {
		if (events->info->origin)
			describe_kernel(events->info->origin, map, name);
		return;
	}
	/* Besides modules, perf maps pieces of the kernel proper, by their symbols. */
	if (map->in_kernel && !str_starts_with(name, STR("/")) && !str_starts_with(name, STR("[")))
		return;
	/* prec --raw lists the sampled functions of modules by their addresses. */
	if (map->in_kernel && events->notes->input->origin->has_own_kallsyms)
		return;
	if (!map->identity.build_id.len && !events->notes->is_own)
		identify_by_path(events, map);
	session_handle(events->session, event);
}

static uint64_t increase_of(struct perf_events *events, uint64_t id, uint64_t value)
{
	uint32_t index = intmap_get(&events->counter_of_id, id);

	if (index == INTMAP_NONE) {
		index = (uint32_t)events->counters.count;
		intmap_put(&events->counter_of_id, id, index);
		vec_push(&events->counters, 0);
	}

	uint64_t last = events->counters.items[index];
	events->counters.items[index] = value;
	return value - last;
}

/* With -e '{a,b}:S', one record is a sample of each event, weighing what it has counted since. */
static void handle_group(struct perf_events *events, const struct perf_attr *leader,
			 struct event *event)
{
	struct str counters = event->sample.counters;
	uint64_t id, value;

	while (perf_record_next_counter(&leader->layout, &counters, &id, &value)) {
		struct perf_attr *member = perf_info_attr_of_id(events->info, id);

		if (!member || !(event->sample.period = increase_of(events, id, value)))
			continue;
		perf_info_settle(events->info, member, leader, events->session);
		event->sample.type = member->layout.type;
		session_handle(events->session, event);
	}
}

int perf_events_handle(void *context, const struct held_record *record, struct error *err)
{
	struct perf_events *events = context;
	struct perf_attr *attr = &events->info->attrs.items[record->attr];
	struct cursor cur = { .rest = str_skip(record->bytes, PERF_HEADER_SIZE),
			      .swap = events->info->swap };
	uint32_t type = perf_record_header(record->bytes, cur.swap).type;
	struct event event;

	if (type == PERF_RECORD_LOST_SAMPLES)
		events->lost_samples += cursor_u64(&cur);
	if (type == PERF_RECORD_SAMPLE)
		perf_info_settle(events->info, attr, attr, events->session);
	if (perf_record_decode(&attr->layout, record->bytes, &event, err) < 0)
		return data_file_damaged(events->file, record->file_offset, err, "%s", err->text);

	if (event.kind == EVENT_SAMPLE && events->notes->is_own)
		perf_notes_complete(events->notes, &event.sample, attr->window);
	/* An interrupt between two threads can pair the idle one with another's process. */
	if (event.kind == EVENT_SAMPLE && event.tid == 0)
		event.pid = 0;
	if (event.kind == EVENT_MAP)
		handle_map(events, &event);
	else if (event.kind == EVENT_SAMPLE && event.sample.counters.len)
		handle_group(events, attr, &event);
	else
		session_handle(events->session, &event);
	return 0;
}
