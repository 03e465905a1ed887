#include "record/live/status.h"

#include <inttypes.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/base/human.h"

#define REDRAW_NS (250 * NS_PER_MS)
#define QUIET_NS NS_PER_S
#define OVERRUNS_MAX 5

static int watch_terminal(void)
{
	int fd = isatty(STDERR_FILENO) ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1;

	if (fd >= 0 && inotify_add_watch(fd, "/proc/self/fd/2", IN_MODIFY) < 0) {
		close(fd);
		return -1;
	}
	return fd;
}

/* Whether anything was written to the terminal since the last call. */
static bool take_writes(const struct status_line *line)
{
	struct inotify_event events[8];

	return line->watch_fd >= 0 && read(line->watch_fd, events, sizeof(events)) > 0;
}

/*
 * A row that the command ends takes the line along into its output, out of reach. So the line waits
 * for the command to fall silent, and for ever longer if that has proved wrong.
 */
static bool command_is_quiet(struct status_line *line, uint64_t now)
{
	if (take_writes(line)) {
		line->overruns += line->is_drawn && line->overruns < OVERRUNS_MAX;
		line->is_drawn = false;
		line->hidden_until_ns = now + (QUIET_NS << 2 * line->overruns);
		diag_clear_progress();
		take_writes(line);
	}
	return now >= line->hidden_until_ns;
}

/* The first call only sets the clock, so a short run shows nothing. */
static bool is_due(struct status_line *line)
{
	uint64_t now = monotonic_ns();
	bool is_first = !line->shown_ns;

	if (!is_first && now - line->shown_ns < REDRAW_NS)
		return false;
	line->shown_ns = now;
	if (is_first)
		line->watch_fd = line->has_command ? watch_terminal() : -1;
	return !is_first && command_is_quiet(line, now);
}

void status_end(struct status_line *line)
{
	if (line->shown_ns && line->watch_fd >= 0)
		close(line->watch_fd);
	line->watch_fd = -1;
	diag_clear_progress();
}

static void add_clock(struct buf *text, uint64_t ns)
{
	uint64_t seconds = ns / NS_PER_S;

	if (seconds >= 3600)
		buf_printf(text, "%" PRIu64 ":%02" PRIu64, seconds / 3600, seconds / 60 % 60);
	else
		buf_add_u64(text, seconds / 60);
	buf_printf(text, ":%02" PRIu64, seconds % 60);
}

/* Takes over the text. */
static void draw(struct status_line *line, struct buf *text)
{
	if (line->has_command)
		diag_above_progress(buf_cstr(text));
	else
		diag_progress("%s; Ctrl-C stops", buf_cstr(text));
	line->is_drawn = true;
	take_writes(line);
	buf_deinit(text);
}

void status_show_wait(struct status_line *line, uint64_t left_ns)
{
	struct buf text = { 0 };

	if (!is_due(line))
		return;
	buf_printf(&text, "sampling starts in %" PRIu64 " s", (left_ns + NS_PER_S - 1) / NS_PER_S);
	draw(line, &text);
}

void status_show(struct status_line *line, uint64_t elapsed_ns, struct progress progress)
{
	struct buf text = { 0 };

	if (!is_due(line))
		return;
	add_clock(&text, elapsed_ns);
	if (line->limit_ns) {
		buf_add(&text, STR(" of "));
		add_clock(&text, line->limit_ns + NS_PER_S - 1);
	}
	buf_add(&text, STR(", "));
	human_count(&text, progress.samples);
	buf_printf(&text, " sample%s, ", progress.samples == 1 ? "" : "s");
	human_count(&text, progress.lost);
	buf_add(&text, STR(" lost"));
	draw(line, &text);
}
