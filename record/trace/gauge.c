#include "record/trace/gauge.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/clock.h"

#define SPARE_DESCRIPTORS 16
#define TEXT_SIZE 4096

/* Places in /proc/PID/stat, counted from the field after the name. */
enum {
	STAT_MINOR_FAULTS = 7,
	STAT_MAJOR_FAULTS = 9,
	STAT_USER_TIME = 11,
	STAT_SYSTEM_TIME,
	STAT_CPU = 36,
	STAT_FIELD_COUNT,
};

void gauge_init(struct gauge *gauge, uint32_t pid, uint32_t tid)
{
	*gauge = (struct gauge){ pid, tid, { -1, -1, -1 } };
}

void gauge_deinit(struct gauge *gauge)
{
	for (int i = 0; i < GAUGE_FILE_COUNT; i++) {
		if (gauge->fds[i] >= 0)
			close(gauge->fds[i]);
	}
}

/* The text lasts until the next call. */
static struct str read_file(struct gauge *gauge, enum gauge_file file)
{
	static const char *const names[] = { "schedstat", "stat", "status" };
	static struct buf text;
	int fd = gauge->fds[file];
	size_t size = TEXT_SIZE;
	ssize_t len;

	if (fd < 0) {
		char path[64];

		snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task/%" PRIu32 "/%s", gauge->pid,
			 gauge->tid, names[file]);
		fd = open(path, O_RDONLY | O_CLOEXEC);
		if (fd < 0)
			return STR("");
		if (fd < sysconf(_SC_OPEN_MAX) - SPARE_DESCRIPTORS)
			gauge->fds[file] = fd;
	}
	/* A user in many groups has a long status. */
	while ((len = pread(fd, buf_reserve(&text, size), size, 0)) == (ssize_t)size)
		size *= 2;
	if (fd != gauge->fds[file])
		close(fd);
	return (struct str){ text.data, len < 0 ? 0 : (size_t)len };
}

static uint64_t take_number(struct str *rest)
{
	uint64_t number;

	return str_to_u64(str_split(rest, ' '), &number) ? number : 0;
}

bool gauge_read_stat(struct gauge *gauge, struct gauge_stat *ret)
{
	struct str text = read_file(gauge, GAUGE_STAT);
	const char *opening = str_find_char(text, '('), *closing = str_find_last_char(text, ')');
	uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
	uint64_t fields[STAT_FIELD_COUNT];

	if (!opening || !closing || str_end(text) - closing < 3)
		return false;

	struct str rest = str_between(closing + 2, str_end(text));
	*ret = (struct gauge_stat){ .state = rest.ptr[0] };
	snprintf(ret->comm, sizeof(ret->comm), "%.*s", (int)(closing - opening - 1), opening + 1);
	for (int i = 0; i < STAT_FIELD_COUNT; i++)
		fields[i] = take_number(&rest);
	ret->faults = fields[STAT_MINOR_FAULTS] + fields[STAT_MAJOR_FAULTS];
	ret->user_ns = fields[STAT_USER_TIME] * tick_ns;
	ret->system_ns = fields[STAT_SYSTEM_TIME] * tick_ns;
	ret->cpu = (uint32_t)fields[STAT_CPU];
	return true;
}

static bool parse_clock(struct str text, struct gauge_clock *ret)
{
	str_cut_suffix(&text, STR("\n"));
	ret->cpu_ns = take_number(&text);
	take_number(&text);
	ret->arrivals = take_number(&text);
	return ret->arrivals;
}

/* Without CONFIG_SCHED_INFO the file is missing, and in old kernels it may hold only zeros. */
static bool has_schedstat(void)
{
	static int known = -1;

	if (known < 0) {
		struct gauge own;
		struct gauge_clock clock;

		gauge_init(&own, (uint32_t)getpid(), (uint32_t)getpid());
		known = parse_clock(read_file(&own, GAUGE_SCHEDSTAT), &clock);
		gauge_deinit(&own);
	}
	return known;
}

bool gauge_read_clock(struct gauge *gauge, struct gauge_clock *ret)
{
	struct gauge_stat stat;

	if (has_schedstat()) {
		struct str text = read_file(gauge, GAUGE_SCHEDSTAT);

		parse_clock(text, ret);
		return text.len;
	}
	if (!gauge_read_stat(gauge, &stat))
		return false;
	*ret = (struct gauge_clock){ .cpu_ns = stat.user_ns + stat.system_ns };
	return true;
}

static struct str text_after(struct str text, struct str label)
{
	const char *found = str_find(text, label);

	return found ? str_trim_left(str_between(found + label.len, str_end(text))) : STR("");
}

static uint64_t number_after(struct str text, struct str label)
{
	struct str rest = text_after(text, label);
	struct str line = str_split(&rest, '\n');

	return take_number(&line);
}

bool gauge_read_status(struct gauge *gauge, struct gauge_status *ret)
{
	struct str text = read_file(gauge, GAUGE_STATUS);
	struct str state = text_after(text, STR("\nState:"));

	if (!state.len)
		return false;
	*ret = (struct gauge_status){
		.state = state.ptr[0],
		.blocks = number_after(text, STR("\nvoluntary_ctxt_switches:")),
		.preemptions = number_after(text, STR("\nnonvoluntary_ctxt_switches:")),
		.library_kib = number_after(text, STR("\nVmLib:")),
	};
	return true;
}
