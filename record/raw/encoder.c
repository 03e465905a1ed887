#include "record/raw/encoder.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "lib/base/cursor.h"
#include "lib/cli/command_label.h"
#include "record/os/mapped_file.h"
#include "record/perf/perf_format.h"

#define WORD sizeof(uint64_t)
#define RECORD_SIZE_MAX (UINT16_MAX / WORD * WORD)
/* A sample's header, id, address, thread, time, CPU and period, and four counts and sizes. */
#define SAMPLE_WORDS 11
/* What fits a record. Readers take a chain of this length for cut, which leaves room for markers.
 */
#define CHAIN_WORDS_MAX 8000
#define CHAIN_DEPTH_MAX (CHAIN_WORDS_MAX - 8)
/* perf has no room for more. */
#define PATH_LEN_MAX 4095
/* perf warns of a record that is shorter than its type's structure: 80 bytes, for a note. */
#define NOTE_ROOM_MIN (80 - 3 * WORD)
/* Other records than samples belong to no event, and so carry the first one's id. */
#define FIRST_ID 1

static bool copies_stack(const struct event_type *type)
{
	return type->call_graph == CALL_GRAPH_DWARF;
}

static uint64_t sample_fields(const struct event_type *type)
{
	return PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
	       PERF_SAMPLE_CPU | (type->has_period ? PERF_SAMPLE_PERIOD : 0) |
	       (type->call_graph != CALL_GRAPH_NONE ? PERF_SAMPLE_CALLCHAIN : 0) |
	       (type->call_graph == CALL_GRAPH_LBR ? PERF_SAMPLE_BRANCH_STACK : 0) |
	       (copies_stack(type) ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0);
}

static uint32_t event_window(const struct origin *origin)
{
	return origin->window && origin->window < WINDOW_MAX ? origin->window : WINDOW_MAX;
}

static void add_flags(struct fields *to, const struct raw_type *type, const struct origin *origin)
{
	const bool is_set[] = {
		[FLAG_DISABLED] = true,
		[FLAG_INHERIT] = true,
		[FLAG_EXCLUDE_KERNEL] = origin->user_only,
		[FLAG_MMAP] = type->id == FIRST_ID,
		[FLAG_COMM] = type->id == FIRST_ID,
		/* With no period of its own either, each sample weighs 1. */
		[FLAG_FREQ] = !type->type.has_period,
		[FLAG_TASK] = type->id == FIRST_ID,
		[FLAG_MMAP_DATA] = type->id == FIRST_ID,
		[FLAG_SAMPLE_ID_ALL] = true,
		[FLAG_EXCLUDE_CALLCHAIN_USER] = copies_stack(&type->type),
		[FLAG_MMAP2] = type->id == FIRST_ID,
		[FLAG_COMM_EXEC] = type->id == FIRST_ID,
		[FLAG_USE_CLOCKID] = true,
	};
	uint64_t flags = 0;

	/* Big-endian compilers fill bit fields from the top. */
	for (size_t place = 0; place < ARRAY_LEN(is_set); place++)
		flags |= (uint64_t)is_set[place] << (to->format.is_big_endian ? 63 - place : place);
	fields_u64(to, flags);
}

void encode_attr(struct fields *to, const struct raw_type *raw, const struct origin *origin)
{
	const struct event_type *type = &raw->type;

	/* perf refuses a tracepoint whose arguments the file does not describe, and none are kept.
	 */
	fields_u32(to, type->perf_type == PERF_TYPE_TRACEPOINT ? PERF_TYPE_RAW : type->perf_type);
	fields_u32(to, PERF_ATTR_SIZE);
	fields_u64(to, type->perf_config);
	fields_u64(to, type->has_period && origin->period_ns ? origin->period_ns : 1);
	fields_u64(to, sample_fields(type));
	fields_u64(to, PERF_FORMAT_ID);
	add_flags(to, raw, origin);
	fields_padded(to, STR(""), 3 * WORD); /* wake-ups and breakpoints */
	fields_u64(to, type->call_graph == CALL_GRAPH_LBR ? LBR_CALL_STACK : 0);
	fields_u64(to, copies_stack(type) ? raw->arch->perf_reg_mask : 0);
	fields_u32(to, copies_stack(type) ? event_window(origin) : 0);
	fields_u32(to, CLOCK_MONOTONIC);
	fields_padded(to, STR(""), WORD + sizeof(uint32_t)); /* interrupt registers, the AUX area */
	fields_add(to, type->chain_depth < UINT16_MAX ? type->chain_depth : UINT16_MAX,
		   sizeof(uint16_t));
	fields_add(to, 0, sizeof(uint16_t));
}

static struct str at_most(struct str text, size_t len)
{
	return str_take(text, text.len < len ? text.len : len);
}

void encode_notes(struct fields *to, enum note_kind kind, struct str bytes)
{
	while (bytes.len) {
		struct str part = at_most(bytes, NOTE_LEN_MAX);
		size_t start = fields_start_record(to, RECORD_EVENT_TYPE, 0);

		fields_padded(to, STR(NOTE_MAGIC), WORD);
		fields_u32(to, kind);
		fields_u32(to, (uint32_t)part.len);
		fields_padded(to, part, fields_aligned(MAX(part.len, NOTE_ROOM_MIN)));
		fields_end_record(to, start);
		bytes = str_skip(bytes, part.len);
	}
}

void encode_opening(struct fields *to, const raw_type_list *types, const struct origin *origin)
{
	struct fields note = { .format = to->format };

	notes_format_origin(origin, &note.buf);
	encode_notes(to, NOTE_ORIGIN, buf_str(&note.buf));
	vec_foreach (raw, types) {
		const struct event_type *type = &(*raw)->type;

		note.buf.len = 0;
		fields_u64(&note, (*raw)->id);
		fields_u32(&note, type->is_off_cpu ? NOTE_EVENT_IS_OFF_CPU : 0);
		fields_u32(&note, type->chain_depth < CHAIN_DEPTH_MAX ? type->chain_depth
								      : CHAIN_DEPTH_MAX);
		if (type->call_graph == CALL_GRAPH_LBR)
			fields_u32(&note, type->branch_depth);
		encode_notes(to, NOTE_EVENT, buf_str(&note.buf));
	}
	buf_deinit(&note.buf);
}

void encode_closing(struct fields *to, const struct outcome *outcome, const struct origin *origin)
{
	struct buf facts = { 0 };

	notes_format_outcome(outcome, origin, &facts);
	encode_notes(to, NOTE_OUTCOME, buf_str(&facts));
	buf_deinit(&facts);
}

void encode_end_of_round(struct fields *to)
{
	fields_end_record(to, fields_start_record(to, RECORD_FINISHED_ROUND, 0));
}

static void add_ids(struct fields *to, const struct event *event)
{
	fields_u32(to, event->pid);
	fields_u32(to, event->tid);
}

static void add_cpu(struct fields *to, uint32_t cpu)
{
	fields_u32(to, cpu);
	fields_u32(to, 0);
}

/* How much of a sample its record holds. */
struct fit {
	struct str chain, user_chain, stack;
	size_t stack_buffer;
};

static struct fit fit_sample(const struct sample_event *sample, const struct arch *arch)
{
	size_t reg_count = arch ? (size_t)__builtin_popcountll(arch->perf_reg_mask) : 0;
	size_t room = RECORD_SIZE_MAX - (SAMPLE_WORDS + reg_count) * WORD;
	/* perf would show the frames of both the chain and the stack. */
	struct fit fit = { .user_chain = arch ? sample_user_chain(sample) : STR("") };

	fit.chain = at_most(str_take(sample->chain, sample->chain.len - fit.user_chain.len),
			    CHAIN_WORDS_MAX * WORD);
	room -= fit.chain.len;
	fit.stack = at_most(sample->stack, room);
	fit.stack_buffer = fields_aligned(fit.stack.len + (fit.stack.len < sample->window));
	fit.stack_buffer = fit.stack_buffer < room ? fit.stack_buffer : room;
	return fit;
}

static uint64_t all_registers(const struct arch *arch)
{
	uint64_t known = 0;

	for (uint64_t mask = arch->perf_reg_mask; mask; mask &= mask - 1)
		known |= (uint64_t)1 << arch->reg_of_perf_reg[__builtin_ctzll(mask)];
	return known;
}

static void add_sample_notes(struct fields *to, const struct sample_event *sample,
			     const struct arch *arch, struct fit fit, const struct origin *origin)
{
	bool lacks_registers =
		sample->regs.known &&
		(all_registers(arch_of_width(arch, sample->is_32_bit)) & ~sample->regs.known);
	uint64_t implied =
		notes_implied_window(fit.stack_buffer, fit.stack.len, event_window(origin));
	/* The kernel takes a little off the largest windows, to fit the rest of its record. */
	bool has_other_window =
		sample->stack.len < sample->window
			? implied <= sample->stack.len || sample->window > event_window(origin)
			: implied != sample->window;

	if (lacks_registers || has_other_window || sample->stack_is_whole ||
	    sample->other_stack.len) {
		struct fields note = { .format = to->format };

		fields_u64(&note, sample->regs.known);
		fields_u64(&note, sample->window);
		fields_u64(&note, sample->stack_is_whole ? NOTE_SAMPLE_IS_WHOLE : 0);
		fields_u64(&note, sample->other_stack_addr);
		encode_notes(to, NOTE_SAMPLE, buf_str(&note.buf));
		buf_deinit(&note.buf);
	}
	if (sample->stack.len > fit.stack.len)
		encode_notes(to, NOTE_STACK, str_skip(sample->stack, fit.stack.len));
	encode_notes(to, NOTE_OTHER_STACK, sample->other_stack);
	/* The marker and the leaf alone tell nothing. */
	if (fit.user_chain.len > 2 * WORD)
		encode_notes(to, NOTE_USER_CHAIN, fit.user_chain);
}

static void add_registers(struct fields *to, const struct sample_event *sample,
			  const struct arch *arch)
{
	if (!sample->regs.known) {
		fields_u64(to, PERF_SAMPLE_REGS_ABI_NONE);
		return;
	}
	fields_u64(to, sample->is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64);
	for (uint64_t mask = arch->perf_reg_mask; mask; mask &= mask - 1) {
		unsigned reg = arch_reg_of_perf_reg(arch_of_width(arch, sample->is_32_bit),
						    __builtin_ctzll(mask));

		fields_u64(to, registers_has(&sample->regs, reg) ? sample->regs.values[reg] : 0);
	}
}

static void add_chain(struct fields *to, struct cursor chain)
{
	fields_u64(to, chain.rest.len / WORD);
	while (chain.rest.len >= WORD)
		fields_u64(to, cursor_u64(&chain));
}

static void add_sample(struct fields *to, const struct event *event, const struct origin *origin)
{
	const struct sample_event *sample = &event->sample;
	const struct raw_type *raw = (const struct raw_type *)sample->type;
	const struct arch *arch = copies_stack(sample->type) ? raw->arch : NULL;
	struct fit fit = fit_sample(sample, arch);

	if (arch)
		add_sample_notes(to, sample, arch, fit, origin);

	size_t start = fields_start_record(
		to, PERF_RECORD_SAMPLE,
		(sample->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
			(sample->is_exact ? PERF_RECORD_MISC_EXACT_IP : 0));
	fields_u64(to, raw->id);
	fields_u64(to, sample->gap ? sample->gap : sample->ip);
	add_ids(to, event);
	fields_u64(to, event->time_ns);
	add_cpu(to, sample->cpu);
	if (sample->type->has_period)
		fields_u64(to, sample->period);
	if (sample->type->call_graph != CALL_GRAPH_NONE)
		add_chain(to, (struct cursor){ .rest = fit.chain, .swap = sample->swap });
	if (sample->type->call_graph == CALL_GRAPH_LBR) {
		fields_u64(to, sample->branches.len / BRANCH_ENTRY_SIZE);
		fields_padded(to, sample->branches, sample->branches.len);
	}
	if (arch) {
		add_registers(to, sample, arch);
		fields_u64(to, fit.stack_buffer);
		fields_padded(to, fit.stack, fit.stack_buffer);
		if (fit.stack_buffer)
			fields_u64(to, fit.stack.len);
	}
	fields_end_record(to, start);
}

static size_t start_map(struct fields *to, const struct event *event, bool is_code)
{
	const struct map_event *map = &event->map;
	const struct file_identity *identity = &map->identity;
	struct str id = at_most(
		(struct str){ (const char *)identity->build_id.bytes, identity->build_id.len },
		BUILD_ID_PERF_LEN);
	size_t start = fields_start_record(
		to, PERF_RECORD_MMAP2,
		(map->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
			(id.len ? MISC_MMAP_BUILD_ID : 0) |
			(is_code ? 0 : PERF_RECORD_MISC_MMAP_DATA));

	add_ids(to, event);
	fields_u64(to, map->start);
	fields_u64(to, map->len);
	fields_u64(to, map->file_offset);
	if (id.len) {
		fields_padded(to, (struct str){ &(char){ (char)id.len }, 1 }, sizeof(uint32_t));
		fields_padded(to, id, BUILD_ID_PERF_LEN);
	} else {
		fields_u32(to, major(identity->device));
		fields_u32(to, minor(identity->device));
		fields_u64(to, identity->inode);
		fields_u64(to, identity->inode_generation);
	}
	fields_u32(to, is_code ? PROT_READ | PROT_EXEC : PROT_READ);
	fields_u32(to, MAP_PRIVATE);
	fields_text(to, map->path.len ? at_most(map->path, PATH_LEN_MAX) : STR(ANONYMOUS_PATH));
	return start;
}

static size_t start_comm(struct fields *to, const struct event *event)
{
	size_t start = fields_start_record(to, PERF_RECORD_COMM,
					   event->comm.is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);

	add_ids(to, event);
	fields_text(to, at_most(event->comm.name, COMMAND_LABEL_LEN_MAX));
	return start;
}

static size_t start_task(struct fields *to, const struct event *event)
{
	bool is_fork = event->kind == EVENT_FORK;
	size_t start = fields_start_record(
		to, is_fork ? PERF_RECORD_FORK : PERF_RECORD_EXIT,
		is_fork && event->parent.shares_nothing ? PERF_RECORD_MISC_COMM_EXEC : 0);

	fields_u32(to, event->pid);
	fields_u32(to, event->parent.pid);
	fields_u32(to, event->tid);
	fields_u32(to, event->parent.tid);
	fields_u64(to, event->time_ns);
	return start;
}

static size_t start_lost(struct fields *to, const struct event *event)
{
	size_t start = fields_start_record(to, PERF_RECORD_LOST, 0);

	fields_u64(to, FIRST_ID);
	fields_u64(to, event->lost);
	return start;
}

static size_t start_throttle(struct fields *to, const struct event *event)
{
	size_t start = fields_start_record(to, PERF_RECORD_THROTTLE, 0);

	fields_u64(to, event->time_ns);
	fields_u64(to, FIRST_ID);
	fields_u64(to, FIRST_ID); /* of its stream */
	return start;
}

static void end_with_trailer(struct fields *to, const struct event *event, size_t start)
{
	add_ids(to, event);
	fields_u64(to, event->time_ns);
	add_cpu(to, 0);
	fields_u64(to, FIRST_ID);
	fields_end_record(to, start);
}

static const struct elf_load *load_behind(const struct map_event *map, const elf_load_list *loads)
{
	vec_foreach (load, loads) {
		if (load->is_code && load->offset < map->file_offset + map->len &&
		    map->file_offset < load->offset + load->size)
			return load;
	}
	return NULL;
}

void encode_data_maps(struct fields *to, const struct event *event, const elf_load_list *loads,
		      uint64_t page_size)
{
	const struct elf_load *code = load_behind(&event->map, loads);
	struct event data = *event;

	if (!code)
		return;

	uint64_t bias = event->map.start - event->map.file_offset + code->offset - code->addr;
	vec_foreach (load, loads) {
		uint64_t lead = load->addr % page_size;

		if (load->is_code || !load->size)
			continue;
		data.map.start = bias + load->addr - lead;
		data.map.len = (lead + load->size + page_size - 1) / page_size * page_size;
		data.map.file_offset = load->offset - lead;
		end_with_trailer(to, &data, start_map(to, &data, false));
	}
}

void encode_event(struct fields *to, const struct event *event, const struct origin *origin)
{
	switch (event->kind) {
	case EVENT_SAMPLE:
		add_sample(to, event, origin);
		break;
	case EVENT_MAP:
		end_with_trailer(to, event, start_map(to, event, true));
		break;
	case EVENT_COMM:
		end_with_trailer(to, event, start_comm(to, event));
		break;
	case EVENT_FORK:
	case EVENT_EXIT:
		end_with_trailer(to, event, start_task(to, event));
		break;
	case EVENT_LOST:
		end_with_trailer(to, event, start_lost(to, event));
		break;
	case EVENT_THROTTLE:
		end_with_trailer(to, event, start_throttle(to, event));
		break;
	case EVENT_CPU_TIME:
	case EVENT_IGNORED:
		break;
	}
}
