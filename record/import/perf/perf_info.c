#include "record/import/perf/perf_info.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/cursor.h"
#include "lib/base/diag.h"
#include "lib/cli/command_line.h"
#include "lib/profile/comm.h"
#include "lib/profile/meta.h"
#include "record/perf/event_names.h"

#define EVENT_UPDATE_NAME 2
#define BPF_WAIT_CHAIN_DEPTH 32

void perf_info_deinit(struct perf_info *info)
{
	vec_deinit(&info->attrs);
	intmap_deinit(&info->attr_of_id);
	strtab_deinit(&info->paths);
	vec_deinit(&info->build_ids);
	perf_unknown_deinit(&info->unknown);
	arena_deinit(&info->arena);
}

static struct cursor cursor_on(const struct perf_info *info, struct str bytes)
{
	return (struct cursor){ .rest = bytes, .swap = info->swap };
}

/* Big-endian compilers fill bit fields from the top of each byte. */
static bool has_flag(const struct perf_info *info, struct str flags, unsigned place)
{
	return flags.ptr[place / 8] >> (perf_info_is_big_endian(info) ? 7 - place % 8 : place % 8) &
	       1;
}

void perf_info_add_attr(struct perf_info *info, struct str attr, struct str ids)
{
	char padded[PERF_ATTR_SIZE] = { 0 };
	struct cursor cur = cursor_on(info, (struct str){ padded, sizeof(padded) });
	struct perf_attr own = { .layout.swap = info->swap };

	memcpy(padded, attr.ptr, attr.len < sizeof(padded) ? attr.len : sizeof(padded));
	own.type = cursor_u32(&cur);
	cursor_u32(&cur); /* its size */
	own.config = cursor_u64(&cur);
	own.layout.fixed_period = cursor_u64(&cur);
	own.layout.sample_type = cursor_u64(&cur);
	own.layout.read_format = cursor_u64(&cur);

	struct str flags = cursor_bytes(&cur, sizeof(uint64_t));
	own.layout.sample_id_all = has_flag(info, flags, FLAG_SAMPLE_ID_ALL);
	own.user_only = has_flag(info, flags, FLAG_EXCLUDE_KERNEL);
	own.goes_by_frequency = has_flag(info, flags, FLAG_FREQ);
	own.is_inherited = has_flag(info, flags, FLAG_INHERIT);

	cursor_items(&cur, 3, sizeof(uint64_t)); /* wake-ups and breakpoints */
	own.layout.branch_sample_type = cursor_u64(&cur);
	own.layout.reg_mask = cursor_u64(&cur);
	own.window = cursor_u32(&cur);

	uint32_t clock = cursor_u32(&cur);
	if (info->origin && has_flag(info, flags, FLAG_USE_CLOCKID) && clock == CLOCK_MONOTONIC)
		info->origin->has_monotonic_times = true;
	cursor_items(&cur, 3, sizeof(uint32_t)); /* interrupt registers and the AUX area */
	own.chain_depth = cursor_u16(&cur);
	if (info->origin && has_flag(info, flags, FLAG_DEFER_CALLCHAIN))
		info->origin->chain_depth = DEFERRED_CHAIN_DEPTH;

	for (cur = cursor_on(info, ids); cur.rest.len >= sizeof(uint64_t);)
		intmap_put(&info->attr_of_id, cursor_u64(&cur), (uint32_t)info->attrs.count);
	perf_unknown_check_layout(&info->unknown, &own.layout);
	vec_push(&info->attrs, own);
}

struct perf_attr *perf_info_attr_of_id(const struct perf_info *info, uint64_t id)
{
	uint32_t index = intmap_get(&info->attr_of_id, id);

	return index == INTMAP_NONE ? NULL : &info->attrs.items[index];
}

struct build_id perf_info_build_id(const struct perf_info *info, struct str path)
{
	uint32_t index = strtab_find(&info->paths, path);

	return index == STRTAB_NONE ? (struct build_id){ 0 } : info->build_ids.items[index];
}

static struct str up_to_nul(struct str padded)
{
	return str_split(&padded, '\0');
}

static void add_build_id(struct perf_info *info, uint16_t misc, struct str path, struct build_id id)
{
	uint32_t index = strtab_intern(&info->paths, path);
	bool is_module =
		str_find(path, STR(".ko")) || (str_starts_with(path, STR("[")) &&
					       !str_starts_with(path, STR("[kernel.kallsyms]")));

	vec_extend(&info->build_ids, (size_t)index + 1);
	info->build_ids.items[index] = id;
	if ((misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL && !is_module &&
	    info->origin)
		info->origin->kernel_id = id;
}

bool perf_info_add_build_ids(struct perf_info *info, struct str records)
{
	for (struct cursor all = cursor_on(info, records); all.rest.len;) {
		struct perf_header header = perf_record_header(all.rest, info->swap);
		struct cursor cur = cursor_on(info, cursor_bytes(&all, header.size));
		struct build_id id = { 0 };

		cursor_bytes(&cur, PERF_HEADER_SIZE + sizeof(uint32_t));
		cursor_copy(&cur, id.bytes, BUILD_ID_PERF_LEN);
		cursor_copy(&cur, &id.len, 1);
		cursor_bytes(&cur, 3);
		if (!(header.misc & MISC_BUILD_ID_SIZE))
			id.len = BUILD_ID_PERF_LEN;
		if (cur.failed || id.len > BUILD_ID_PERF_LEN)
			return false;
		add_build_id(info, header.misc, up_to_nul(cur.rest), id);
	}
	return true;
}

static struct str read_string(struct cursor *cur)
{
	return up_to_nul(cursor_bytes(cur, cursor_u32(cur)));
}

static void set_name(struct perf_info *info, struct perf_attr *attr, struct str name)
{
	if (!attr || !name.len)
		return;
	attr->name = arena_copy_str(&info->arena, name).ptr;
	attr->is_bpf_wait = attr->type == PERF_TYPE_SOFTWARE &&
			    attr->config == PERF_COUNT_SW_BPF_OUTPUT &&
			    str_equal(name, STR(EVENT_PERF_OFF_CPU));
	info->has_bpf_waits |= attr->is_bpf_wait;
}

void perf_info_update_event(struct perf_info *info, struct str body)
{
	struct cursor cur = cursor_on(info, body);

	if (cursor_u64(&cur) == EVENT_UPDATE_NAME) {
		struct perf_attr *attr = perf_info_attr_of_id(info, cursor_u64(&cur));

		set_name(info, attr, cursor_cstr(&cur));
	}
}

static void read_event_names(struct perf_info *info, struct cursor *cur)
{
	uint32_t count = cursor_u32(cur), attr_size = cursor_u32(cur);

	for (uint32_t i = 0; i < count && !cur->failed; i++) {
		cursor_bytes(cur, attr_size);

		uint32_t id_count = cursor_u32(cur);
		struct str name = read_string(cur);
		struct cursor ids = cursor_on(info, cursor_items(cur, id_count, sizeof(uint64_t)));
		struct perf_attr *attr =
			id_count ? perf_info_attr_of_id(info, cursor_u64(&ids)) : NULL;

		set_name(info, attr || i >= info->attrs.count ? attr : &info->attrs.items[i], name);
	}
}

static void set_command(const struct perf_info *info, struct str argv)
{
	struct buf *command = &info->origin->command;

	command->len = 0;
	if (info->keeps_full_command)
		command_line_add_full(command, argv);
	else
		command_line_add_program(command, argv);
}

static void read_command_line(struct perf_info *info, struct cursor *cur)
{
	struct buf *argv = &info->origin->arguments;

	argv->len = 0;
	for (uint32_t count = cursor_u32(cur); count && !cur->failed; count--) {
		struct str word = read_string(cur);

		if (argv->len)
			buf_add_char(argv, '\0');
		buf_add(argv, argv->len ? word : str_basename(word));
	}
	set_command(info, buf_str(argv));
}

void perf_info_note_exec(struct perf_info *info, struct str comm)
{
	if (!info->origin || info->told_arena || info->keeps_full_command || info->knows_program)
		return;
	for (struct str rest = buf_str(&info->origin->arguments); rest.len;) {
		struct str from_here = rest, name = str_basename(str_split(&rest, '\0'));

		if (str_equal(str_take(name, MIN(name.len, COMM_LEN_MAX)), comm)) {
			set_command(info, from_here);
			info->knows_program = true;
			return;
		}
	}
}

static void read_branch_depth(struct perf_info *info, struct cursor *cur)
{
	for (uint32_t count = cursor_u32(cur); count && !cur->failed; count--) {
		struct str name = read_string(cur);
		uint64_t depth;

		if (str_to_u64(read_string(cur), &depth) && str_equal(name, STR("branches")))
			info->branch_depth = (uint32_t)depth;
	}
}

/* perf record -k reads the wall clock and the samples' clock as it starts. */
static void read_start_time(struct origin *origin, struct cursor *cur)
{
	cursor_items(cur, 2, sizeof(uint32_t)); /* a version, and the samples' clock */
	origin->start_wall_ns = cursor_u64(cur);
	origin->start_ns = cursor_u64(cur);
}

static void read_into(struct cursor *cur, char *text, size_t size)
{
	struct str value = read_string(cur);

	snprintf(text, size, "%.*s", STR_BRIEF(value));
}

bool perf_info_wants_feature(uint64_t feature)
{
	return feature == FEATURE_BUILD_ID || feature == FEATURE_HOSTNAME ||
	       feature == FEATURE_OS_RELEASE || feature == FEATURE_ARCH ||
	       feature == FEATURE_COMMAND_LINE || feature == FEATURE_EVENT_DESC ||
	       feature == FEATURE_CPU_PMU_CAPS || feature == FEATURE_CLOCK_DATA ||
	       feature == FEATURE_KERNEL_SYMBOLS;
}

bool perf_info_add_feature(struct perf_info *info, uint64_t feature, struct str bytes)
{
	struct cursor cur = cursor_on(info, bytes);
	struct origin *origin = info->origin;

	if (feature == FEATURE_BUILD_ID)
		return perf_info_add_build_ids(info, bytes);
	if (feature == FEATURE_EVENT_DESC)
		read_event_names(info, &cur);
	else if (feature == FEATURE_KERNEL_SYMBOLS)
		info->kernel_symbols = arena_copy_str(&info->arena, bytes);
	else if (feature == FEATURE_CPU_PMU_CAPS && bytes.len)
		read_branch_depth(info, &cur);
	else if (origin && feature == FEATURE_HOSTNAME)
		read_into(&cur, origin->host, sizeof(origin->host));
	else if (origin && feature == FEATURE_OS_RELEASE)
		read_into(&cur, origin->release, sizeof(origin->release));
	else if (origin && feature == FEATURE_ARCH)
		origin->elf_machine = arch_machine_named(read_string(&cur));
	else if (origin && feature == FEATURE_COMMAND_LINE)
		read_command_line(info, &cur);
	else if (origin && feature == FEATURE_CLOCK_DATA && bytes.len)
		read_start_time(origin, &cur);
	return !cur.failed;
}

/* For a recording that was killed before perf wrote the names. The caller frees it. */
static char *make_up_name(const struct perf_attr *attr)
{
	struct buf name = { 0 };

	if (event_name_format((struct generic_event){ attr->type, attr->config }, &name)) {
		buf_add(&name, attr->user_only ? STR(":u") : STR(""));
		buf_cstr(&name);
		return name.data;
	}
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return xasprintf("tracepoint:id%" PRIu64, attr->config);
	return xasprintf("type%" PRIu32 "/config=%#" PRIx64 "/", attr->type, attr->config);
}

static enum call_graph call_graph_of(const struct perf_layout *layout)
{
	uint64_t has = layout->sample_type;

	if ((has & PERF_SAMPLE_BRANCH_STACK) &&
	    (layout->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		return CALL_GRAPH_LBR;
	if ((has & PERF_SAMPLE_REGS_USER) && (has & PERF_SAMPLE_STACK_USER))
		return CALL_GRAPH_DWARF;
	return has & PERF_SAMPLE_CALLCHAIN ? CALL_GRAPH_FP : CALL_GRAPH_NONE;
}

/* From the first sample on, the origin is the writer's too, and so must not change. */
static void close_origin(struct perf_info *info)
{
	/* What perf asks for on x86-64: all the general registers, and some that describe segments.
	 */
	static const uint64_t x86_64_reg_mask = 0xff0fff;
	struct origin *origin = info->origin;

	vec_foreach (attr, &info->attrs) {
		if (!origin->elf_machine && attr->layout.reg_mask == x86_64_reg_mask)
			origin->elf_machine = EM_X86_64;
		if (!origin->elf_machine && info->told_arena)
			origin->elf_machine = arch_machine_of_reg_mask(attr->layout.reg_mask);
		if (info->told_arena)
			continue;
		if (attr->window > origin->window)
			origin->window = attr->window;
		if (attr->chain_depth > origin->chain_depth)
			origin->chain_depth = attr->chain_depth;
	}
	if (!origin->chain_depth)
		origin->chain_depth = DEFAULT_CHAIN_DEPTH;
	info->origin = NULL;
}

static void choose_weight(const struct perf_info *info, const struct perf_attr *attr,
			  struct event_type *type)
{
	const struct perf_layout *layout = &attr->layout;
	/* perf script gives a tracepoint no period, so each hit counts once. */
	bool is_periodic = attr->type != PERF_TYPE_TRACEPOINT;

	/* With :S, each event weighs what it has counted. */
	if ((layout->sample_type & PERF_SAMPLE_READ) && (layout->read_format & PERF_FORMAT_ID))
		type->has_period = true;
	/* After --no-period, perf takes the frequency for the period. prec --raw means none. */
	else if (is_periodic && attr->goes_by_frequency &&
		 !(layout->sample_type & PERF_SAMPLE_PERIOD))
		type->has_period = type->has_nominal_period = !info->told_arena;
	else
		type->has_period = is_periodic;
}

static void add_type(struct perf_info *info, struct perf_attr *attr,
		     const struct perf_attr *sampled, struct session *session)
{
	char *name = attr->name ? xstrdup(attr->name) : make_up_name(attr);
	struct event_type type = {
		.name = name,
		.is_off_cpu = attr->is_off_cpu,
		.call_graph = call_graph_of(&sampled->layout),
		.chain_depth = sampled->chain_depth ? sampled->chain_depth : DEFAULT_CHAIN_DEPTH,
		.branch_depth = info->branch_depth ? info->branch_depth : DEFAULT_BRANCH_DEPTH,
	};

	choose_weight(info, attr, &type);
	if (type.has_nominal_period)
		diag_warn(
			"%s: recorded with --no-period, so each sample weighs the frequency, as in perf report; only shares are meaningful",
			name);
	if (attr->is_bpf_wait) {
		type.call_graph = CALL_GRAPH_FP;
		type.chain_depth = BPF_WAIT_CHAIN_DEPTH;
	}
	attr->layout.type = session_add_event_type(session, type);
	attr->layout.arch = session->sites.arch;
	free(name);
}

/* prec --raw keeps its events in the order in which they were asked for. */
static void list_types(struct perf_info *info, struct origin *origin, struct session *session)
{
	const struct event_type **types =
		arena_alloc(info->told_arena, info->attrs.count * sizeof(void *));

	vec_foreach (attr, &info->attrs) {
		if (!attr->layout.type)
			add_type(info, attr, attr, session);
		types[origin->type_count++] = attr->layout.type;
	}
	origin->types = types;
}

void perf_info_settle(struct perf_info *info, struct perf_attr *attr,
		      const struct perf_attr *sampled, struct session *session)
{
	struct origin *origin = info->origin;

	if (origin) {
		close_origin(info);
		/* All events share the sites, so the session must know now if any needs rules. */
		vec_foreach (other, &info->attrs) {
			if (call_graph_of(&other->layout) == CALL_GRAPH_DWARF)
				add_type(info, other, other, session);
		}
		if (info->told_arena && !origin->event && info->attrs.count > 1)
			list_types(info, origin, session);
	}
	if (!attr->layout.type)
		add_type(info, attr, sampled, session);
}
