#include "record/import/perf/perf_notes.h"

#include <inttypes.h>

#include "record/raw/notes.h"

/* Far above any real one. */
#define VDSO_SIZE_MAX ((size_t)1 << 20)
#define STACK_SIZE_MAX ((size_t)1 << 30)

void perf_notes_deinit(struct perf_notes *notes)
{
	notes->input->origin->vdso = notes->input->origin->other_vdso = STR("");
	buf_deinit(&notes->vdso);
	buf_deinit(&notes->other_vdso);
	buf_deinit(&notes->stack_rest);
	buf_deinit(&notes->stack);
	buf_deinit(&notes->other_stack);
	buf_deinit(&notes->user_chain);
	buf_deinit(&notes->chain);
}

static int read_origin(struct perf_notes *notes, struct str facts, struct error *err)
{
	struct saved_input *input = notes->input;

	/* From the first sample on, the origin is the writer's too. */
	if (notes->is_own || input->session->sample_count)
		return 0;

	uint64_t version = notes_parse_origin(arena_copy_str(&input->arena, facts),
					      input->settings->full_command, input->origin);
	if (version > NOTES_VERSION)
		return error_set(err,
				 "%s: a newer prec wrote this, in version %" PRIu64
				 " of its format; upgrade pflame",
				 notes->file->name, version);
	notes->is_own = true;
	notes->info->told_arena = &input->arena;
	/* They are of that very boot, which no --sysroot can better. */
	if (notes->info->kernel_symbols.len &&
	    (!input->settings->kallsyms.len || input->settings->kallsyms_is_archived)) {
		input->settings->kallsyms =
			arena_copy_str(&input->arena, notes->info->kernel_symbols);
		input->settings->kallsyms_is_archived = false;
		input->origin->has_own_kallsyms = true;
	}
	return 0;
}

static void read_details(struct perf_notes *notes, struct cursor cur)
{
	notes->known_registers = cursor_u64(&cur);
	notes->window = cursor_u64(&cur);
	notes->flags = cursor_u64(&cur);
	notes->other_stack_addr = cursor_u64(&cur);
	notes->has_details = !cur.failed;
}

static void read_event(struct perf_notes *notes, struct cursor cur)
{
	struct perf_attr *attr = perf_info_attr_of_id(notes->info, cursor_u64(&cur));
	uint32_t flags = cursor_u32(&cur), chain_depth = cursor_u32(&cur);

	if (attr && !cur.failed) {
		attr->is_off_cpu = flags & NOTE_EVENT_IS_OFF_CPU;
		attr->chain_depth = chain_depth;
	}
	if (cur.rest.len)
		notes->info->branch_depth = cursor_u32(&cur);
}

static void add_up_to(struct buf *whole, struct str part, size_t limit)
{
	if (whole->len + part.len <= limit)
		buf_add(whole, part);
}

int perf_notes_add(struct perf_notes *notes, struct cursor body, struct error *err)
{
	struct saved_input *input = notes->input;

	if (!str_equal(cursor_bytes(&body, sizeof(NOTE_MAGIC)), STR(NOTE_MAGIC "\0")))
		return 0;

	uint32_t kind = cursor_u32(&body);
	struct str bytes = cursor_bytes(&body, cursor_u32(&body));
	if (body.failed)
		return data_file_damaged(notes->file, notes->file->offset, err,
					 "a note does not fit its record");
	if (kind == NOTE_ORIGIN)
		return read_origin(notes, bytes, err);
	if (kind == NOTE_OUTCOME) {
		notes_parse_outcome(arena_copy_str(&input->arena, bytes), &input->outcome,
				    input->origin);
		notes->is_whole = true;
	} else if (kind == NOTE_VDSO) {
		add_up_to(&notes->vdso, bytes, VDSO_SIZE_MAX);
		input->origin->vdso = buf_str(&notes->vdso);
	} else if (kind == NOTE_OTHER_VDSO) {
		add_up_to(&notes->other_vdso, bytes, VDSO_SIZE_MAX);
		input->origin->other_vdso = buf_str(&notes->other_vdso);
	} else if (kind == NOTE_SAMPLE) {
		read_details(notes, (struct cursor){ .rest = bytes, .swap = body.swap });
	} else if (kind == NOTE_STACK) {
		add_up_to(&notes->stack_rest, bytes, STACK_SIZE_MAX);
	} else if (kind == NOTE_OTHER_STACK) {
		add_up_to(&notes->other_stack, bytes, STACK_SIZE_MAX);
	} else if (kind == NOTE_USER_CHAIN) {
		add_up_to(&notes->user_chain, bytes, STACK_SIZE_MAX);
	} else if (kind == NOTE_FEATURE) {
		struct cursor cur = { .rest = bytes, .swap = body.swap };
		uint64_t feature = cursor_u64(&cur);

		if (!perf_info_add_feature(notes->info, feature, cur.rest))
			return data_file_damaged(notes->file, notes->file->offset, err,
						 "header section %" PRIu64 " does not fit its note",
						 feature);
	} else if (kind == NOTE_EVENT) {
		read_event(notes, (struct cursor){ .rest = bytes, .swap = body.swap });
	}
	return 0;
}

static struct str joined(struct buf *room, struct str start, const struct buf *rest)
{
	if (!rest->len)
		return start;
	room->len = 0;
	buf_add(room, start);
	buf_add(room, buf_str(rest));
	return buf_str(room);
}

void perf_notes_complete(struct perf_notes *notes, struct sample_event *sample,
			 uint64_t event_window)
{
	if (sample->ip < TIME_GAP_COUNT && !sample->regs.known && !sample->chain.len)
		sample->gap = (enum time_gap)sample->ip;
	sample->window = notes_implied_window(sample->window, sample->stack.len, event_window);
	if (notes->has_details) {
		sample->regs.known &= notes->known_registers;
		sample->window = notes->window;
		sample->stack_is_whole = notes->flags & NOTE_SAMPLE_IS_WHOLE;
		sample->other_stack_addr = notes->other_stack_addr;
		sample->other_stack = buf_str(&notes->other_stack);
	}
	sample->stack = joined(&notes->stack, sample->stack, &notes->stack_rest);
	if (notes->user_chain.len % sizeof(uint64_t) == 0)
		sample->chain = joined(&notes->chain, sample->chain, &notes->user_chain);
	notes->has_details = false;
	notes->stack_rest.len = notes->other_stack.len = notes->user_chain.len = 0;
}
