#include "record/import/perf/perf_events.h"

#include <linux/perf_event.h>
#include <stdio.h>

#include "lib/base/cursor.h"
#include "lib/base/diag.h"
#include "lib/base/hash.h"

/* perf record --off-cpu dates its sums of short waits from here on, to sort them last. */
#define WAIT_SUMS_TIME (UINT64_MAX << 32)
#define KERNEL_ALIGNMENT (2 << 20)

void perf_events_start(struct perf_events *events)
{
	events->deferred =
		(struct perf_deferred){ .handle = session_handle, .context = events->session };
	/* No record names the idle thread. */
	session_handle(events->session,
		       &(struct event){ .kind = EVENT_COMM, .comm.name = STR("swapper") });
}

void perf_events_finish(struct perf_events *events)
{
	struct losses *losses = &events->session->losses;

	perf_deferred_finish(&events->deferred);
	/* Newer versions of perf close with totals that repeat what the kernel reported. */
	if (events->lost_samples > losses->in_rings)
		losses->in_rings = events->lost_samples;
	intmap_deinit(&events->index_of_id);
	intmap_deinit(&events->counter_of_key);
	intmap_deinit(&events->file_of_build);
	vec_deinit(&events->counters);
}

/* perf describes the kernel as a mapping named after a symbol, whose address is the offset. */
static void describe_kernel(struct origin *origin, const struct map_event *map, struct str symbol)
{
	if (map->identity.build_id.len)
		origin->kernel_id = map->identity.build_id;

	uint64_t addr = map->file_offset;
	/* perf inject -B keeps only the start. That is _stext where kallsyms has no _text. */
	if (!symbol.len) {
		addr = map->start;
		symbol = addr % KERNEL_ALIGNMENT ? STR("_stext") : STR("_text");
	}
	if (!addr)
		return;
	snprintf(origin->anchor_symbol, sizeof(origin->anchor_symbol), "%.*s", STR_BRIEF(symbol));
	origin->anchor_addr = addr;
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

/* Whether it is the kernel proper, and if so the symbol in its name, which may be empty. */
static bool is_kernel_image(const struct map_event *map, struct str *symbol)
{
	*symbol = map->path;
	if (!map->in_kernel || str_cut_prefix(symbol, STR(PERF_KERNEL_PATH)))
		return map->in_kernel;
	/* perf inject -B writes the path of the file that it found the symbols in. */
	*symbol = STR("");
	return str_starts_with(str_basename(map->path), STR("vmlinux"));
}

static void handle_map(struct perf_events *events, uint16_t misc, struct event *event)
{
	struct map_event *map = &event->map;
	struct str name = map->path, symbol;
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	events->lacks_maps |= misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL)
		return;
	/* perf inject -B mixes the bits of the sample's mode with those of the mapping's. */
	if (mode > PERF_RECORD_MISC_USER)
		map->in_kernel = map->start >> 63 || str_starts_with(name, STR(PERF_KERNEL_PATH));
	/* The writer reads these facts at the first kernel frame; perf inject -B waits as long. */
	if (is_kernel_image(map, &symbol)) {
		if (!events->has_kernel_frames)
			describe_kernel(events->notes->input->origin, map, symbol);
		return;
	}
	/* Besides modules, perf maps pieces of the kernel proper, by their symbols. */
	if (map->in_kernel && !str_starts_with(name, STR("/")) && !str_starts_with(name, STR("[")))
		return;
	/* prec --raw lists the sampled functions of modules by their addresses. */
	if (map->in_kernel && events->notes->input->origin->has_own_kallsyms)
		return;
	/* perf inject -B names the vDSO by a temporary copy of it. */
	if (str_starts_with(name, STR("/tmp/perf-vdso")))
		map->path = STR("[vdso]");
	/* perf inject --jit gives the files that it writes a made-up generation. */
	if (str_starts_with(str_basename(name), STR(INJECTED_CODE_PREFIX)))
		map->identity.inode_generation = 0;
	if (!map->identity.build_id.len && !events->notes->is_own)
		identify_by_path(events, map);
	session_handle(events->session, event);
}

/* The key's place in a list that has one item for each key of the map. */
static uint32_t index_of(struct intmap *map, uint64_t key)
{
	if (intmap_get(map, key) == INTMAP_NONE)
		intmap_put(map, key, (uint32_t)map->count);
	return intmap_get(map, key);
}

static uint64_t increase_of(struct perf_events *events, uint64_t id, uint32_t tid, uint64_t value)
{
	uint64_t key = (uint64_t)index_of(&events->index_of_id, id) << 32 | tid;
	uint32_t index = index_of(&events->counter_of_key, key);

	vec_extend(&events->counters, (size_t)index + 1);

	uint64_t last = events->counters.items[index];
	events->counters.items[index] = value;
	/* A counter that falls is a new thread's, which has the id of an old one. */
	return value >= last ? value - last : value;
}

/* With -e '{a,b}:S', one record is a sample of each event, weighing what it has counted since. */
static void handle_counters(struct perf_events *events, const struct perf_attr *leader,
			    struct event *event)
{
	struct str counters = event->sample.counters;
	/* Since Linux 6.12 such events can be inherited, and each thread then counts by itself. */
	uint32_t tid = leader->is_inherited ? event->tid : 0;
	uint64_t id, value;

	while (perf_record_next_counter(&leader->layout, &counters, &id, &value)) {
		struct perf_attr *member = perf_info_attr_of_id(events->info, id);

		if (!member || !(event->sample.period = increase_of(events, id, tid, value)))
			continue;
		perf_info_settle(events->info, member, leader, events->session);
		event->sample.type = member->layout.type;
		perf_deferred_add_sample(&events->deferred, event);
	}
}

/*
 * In newer perf, the thread, length and chain of a wait are in the raw data. perf's BPF program
 * writes a long wait as it ends. perf adds the sums of the short ones, with an address of 0, and
 * with the two ids the other way round.
 */
static bool read_bpf_wait(struct event *event)
{
	struct sample_event *sample = &event->sample;
	struct cursor cur = { .rest = sample->raw, .swap = sample->swap };
	uint64_t ids = cursor_u64(&cur);
	bool is_sum = !sample->ip;

	event->pid = (uint32_t)(is_sum ? ids : ids >> 32);
	event->tid = (uint32_t)(is_sum ? ids >> 32 : ids);
	sample->period = cursor_u64(&cur);
	sample->chain = cursor_items(&cur, cursor_u64(&cur), sizeof(uint64_t));
	sample->ip = 0;
	sample->in_kernel = false;
	return !cur.failed;
}

/* Whether the addresses are those of a hypervisor or a guest, whose mappings are not known. */
static bool is_foreign(struct perf_header header)
{
	return (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) > PERF_RECORD_MISC_USER;
}

static bool has_kernel_frames(const struct sample_event *sample)
{
	struct cursor chain = { .rest = sample->chain, .swap = sample->swap };

	return sample->in_kernel || cursor_u64(&chain) == PERF_CONTEXT_KERNEL;
}

/* False if the record is damaged. */
static bool handle_sample(struct perf_events *events, const struct perf_attr *attr,
			  struct perf_header header, struct event *event)
{
	struct sample_event *sample = &event->sample;

	perf_unknown_check_sample(&events->info->unknown, sample);
	if (events->notes->is_own)
		perf_notes_complete(events->notes, sample, attr->window);
	if (attr->is_bpf_wait && sample->raw.len && !read_bpf_wait(event))
		return false;
	if (attr->is_bpf_wait && event->time_ns >= WAIT_SUMS_TIME)
		event->time_ns = events->latest_ns;
	if (is_foreign(header)) {
		events->foreign_samples++;
		sample->ip = sample->regs.known = 0;
		sample->chain.len = sample->branches.len = 0;
	}
	/* An interrupt between two threads can pair the idle one with another's process. */
	if (event->tid == 0)
		event->pid = 0;
	events->has_kernel_frames |= has_kernel_frames(sample);
	if (sample->counters.len)
		handle_counters(events, attr, event);
	else
		perf_deferred_add_sample(&events->deferred, event);
	return true;
}

/* For the types that only saved data has. False if the record is damaged. */
static bool handle_other(struct perf_events *events, const struct perf_attr *attr,
			 struct perf_header header, struct str record)
{
	struct cursor cur = { .rest = str_skip(record, PERF_HEADER_SIZE),
			      .swap = attr->layout.swap };

	if (header.type == PERF_RECORD_LOST_SAMPLES && !(header.misc & MISC_LOST_SAMPLES_BPF)) {
		events->lost_samples += cursor_u64(&cur);
	} else if (header.type == RECORD_CALLCHAIN_DEFERRED) {
		uint64_t cookie = cursor_u64(&cur);
		struct str frames = cursor_items(&cur, cursor_u64(&cur), sizeof(uint64_t));

		perf_deferred_add_frames(&events->deferred, perf_record_tid(&attr->layout, record),
					 cookie, frames);
	}
	return !cur.failed;
}

static void handle_exit(struct perf_events *events, const struct event *event)
{
	perf_deferred_end_thread(&events->deferred, event->tid);
	/* The sums of waits come last, and need the names and mappings of threads that are gone. */
	if (!events->info->has_bpf_waits)
		session_handle(events->session, event);
}

int perf_events_handle(void *context, const struct held_record *record, struct error *err)
{
	struct perf_events *events = context;
	struct perf_attr *attr = &events->info->attrs.items[record->attr];
	struct perf_header header = perf_record_header(record->bytes, attr->layout.swap);
	struct event event;
	bool is_sound = true;

	if (header.type == PERF_RECORD_SAMPLE)
		perf_info_settle(events->info, attr, attr, events->session);
	if (perf_record_decode(&attr->layout, record->bytes, &event, err) < 0)
		return data_file_damaged(record->file, record->file_offset, err, "%s", err->text);
	if (event.time_ns > events->latest_ns && event.time_ns < WAIT_SUMS_TIME)
		events->latest_ns = event.time_ns;

	switch (event.kind) {
	case EVENT_SAMPLE:
		is_sound = handle_sample(events, attr, header, &event);
		break;
	case EVENT_MAP:
		handle_map(events, header.misc, &event);
		break;
	case EVENT_EXIT:
		handle_exit(events, &event);
		break;
	case EVENT_IGNORED:
		is_sound = handle_other(events, attr, header, record->bytes);
		break;
	default:
		if (event.kind == EVENT_COMM && event.comm.is_exec)
			perf_info_note_exec(events->info, event.comm.name);
		session_handle(events->session, &event);
	}
	if (!is_sound)
		return data_file_damaged(record->file, record->file_offset, err,
					 "a record of type %u does not fit its %u bytes",
					 header.type, header.size);
	return 0;
}
