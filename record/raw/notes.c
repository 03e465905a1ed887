#include "record/raw/notes.h"

#include <inttypes.h>

#include "lib/cli/command_line.h"
#include "record/os/jit_engine.h"

/* Leaves room for the other facts. */
#define COMMAND_LEN_MAX (NOTE_LEN_MAX / 2)

enum fact_type {
	FACT_FLAG,
	FACT_U32,
	FACT_U64,
	FACT_TEXT,
};

struct fact {
	const char *name;
	size_t offset;
	enum fact_type type;
};

#define FACT(name, owner, member)                                                       \
	{                                                                               \
		name, offsetof(owner, member),                                        \
			_Generic(((owner *)NULL)->member, bool: FACT_FLAG, uint32_t: FACT_U32, \
				 uint64_t: FACT_U64, const char *: FACT_TEXT) \
	}

static const struct fact origin_facts[] = {
	FACT("sampler", struct origin, sampler),
	FACT("event", struct origin, event),
	FACT("start_time", struct origin, start_wall_ns),
	FACT("time_origin", struct origin, start_ns),
	FACT("window", struct origin, window),
	FACT("chain_depth", struct origin, chain_depth),
	FACT("period", struct origin, period_ns),
	FACT("goes_by_count", struct origin, goes_by_count),
	FACT("time", struct origin, time),
	FACT("traced", struct origin, stops_threads),
	FACT("commands", struct origin, has_command_names),
	FACT("user_only", struct origin, user_only),
	FACT("ring_was_limited", struct origin, ring_was_limited),
	{ 0 },
};

_Static_assert(TIME_ON_CPU == 0 && TIME_WALL == 1 && TIME_OFF_CPU == 2, "files hold these numbers");

static const struct fact late_origin_facts[] = {
	FACT("runnable_time", struct origin, runnable_ns),
	FACT("unseen_wait_time", struct origin, unseen_wait_ns),
	{ 0 },
};

static const struct fact outcome_facts[] = {
	FACT("duration", struct outcome, duration_ns),
	FACT("user_time", struct outcome, user_ns),
	FACT("system_time", struct outcome, system_ns),
	FACT("program_has_ended", struct outcome, program_has_ended),
	FACT("partial", struct outcome, partial),
	FACT("exit_status", struct outcome, exit_status),
	{ 0 },
};

static uint64_t load_number(const struct fact *fact, const void *place)
{
	if (fact->type == FACT_FLAG)
		return *(const bool *)place;
	return fact->type == FACT_U32 ? *(const uint32_t *)place : *(const uint64_t *)place;
}

static void store_number(const struct fact *fact, void *place, uint64_t value)
{
	if (fact->type == FACT_FLAG)
		*(bool *)place = value;
	else if (fact->type == FACT_U32)
		*(uint32_t *)place = (uint32_t)value;
	else
		*(uint64_t *)place = value;
}

static void format(const struct fact *table, const void *owner, struct buf *facts)
{
	for (const struct fact *fact = table; fact->name; fact++) {
		const void *place = (const char *)owner + fact->offset;

		if (fact->type != FACT_TEXT)
			buf_printf(facts, "%s=%" PRIu64 "%c", fact->name, load_number(fact, place),
				   '\0');
		else if (*(const char *const *)place)
			buf_printf(facts, "%s=%s%c", fact->name, *(const char *const *)place, '\0');
	}
}

static bool find_value(struct str facts, const char *name, struct str *ret)
{
	while (facts.len) {
		*ret = str_split(&facts, '\0');
		if (str_cut_prefix(ret, str_from(name)) && str_cut_prefix(ret, STR("=")))
			return true;
	}
	return false;
}

/* Empty if there is no such fact. */
static struct str value_of(struct str facts, const char *name)
{
	struct str value;

	return find_value(facts, name, &value) ? value : STR("");
}

static void parse(const struct fact *table, struct str facts, void *owner)
{
	for (const struct fact *fact = table; fact->name; fact++) {
		struct str value = value_of(facts, fact->name);
		void *place = (char *)owner + fact->offset;
		uint64_t number;

		if (value.len && fact->type == FACT_TEXT)
			*(const char **)place = value.ptr;
		else if (value.len && str_to_u64(value, &number))
			store_number(fact, place, number);
	}
}

/* The arguments that a reader needs, whether or not the command shows them. */
static void format_runtime_flags(const struct origin *origin, struct buf *facts)
{
	static const char *const flags[] = { JVM_AT_EXIT_FLAG, JVM_FRAME_POINTER_FLAG };

	buf_add(facts, STR("runtime_flags="));
	for (size_t i = 0; i < ARRAY_LEN(flags); i++) {
		if (str_find(buf_str(&origin->arguments), str_from(flags[i])))
			buf_printf(facts, "%s ", flags[i]);
	}
	buf_add_char(facts, '\0');
}

void notes_format_origin(const struct origin *origin, struct buf *facts)
{
	struct str command = buf_str(&origin->command);

	buf_printf(facts, "version=%d%c", NOTES_VERSION, '\0');
	format(origin_facts, origin, facts);
	format_runtime_flags(origin, facts);
	buf_printf(facts, "command=%.*s%c",
		   (int)(command.len < COMMAND_LEN_MAX ? command.len : COMMAND_LEN_MAX),
		   command.ptr, '\0');
}

void notes_format_outcome(const struct outcome *outcome, const struct origin *origin,
			  struct buf *facts)
{
	format(outcome_facts, outcome, facts);
	format(late_origin_facts, origin, facts);
}

uint64_t notes_parse_origin(struct str facts, bool keeps_full_command, struct origin *origin)
{
	struct str text = value_of(facts, "version");
	struct str command = value_of(facts, "command"), flags;
	bool has_flags = find_value(facts, "runtime_flags", &flags);
	uint64_t version;

	parse(origin_facts, facts, origin);
	origin->command.len = origin->arguments.len = 0;
	buf_add(&origin->arguments, has_flags ? flags : command);
	/* A recorder that wrote no flags kept every argument without being asked to. */
	if (has_flags || keeps_full_command || str_equal(command, STR(COMMAND_ALL_PROCESSES)))
		buf_add(&origin->command, command);
	else
		command_line_add_program(&origin->command, command);
	return text.len && str_to_u64(text, &version) ? version : 0;
}

void notes_parse_outcome(struct str facts, struct outcome *outcome, struct origin *origin)
{
	parse(outcome_facts, facts, outcome);
	parse(late_origin_facts, facts, origin);
}
