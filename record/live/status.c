#include "record/live/status.h"

#include <inttypes.h>

#include "lib/clock.h"
#include "lib/diag.h"
#include "lib/human.h"

#define REDRAW_NS (250 * NS_PER_MS)

/* The first call only sets the clock, so a short run shows nothing. */
static bool is_due(struct status_line *line)
{
	uint64_t now = monotonic_ns();
	bool is_first = !line->shown_ns;

	if (!is_first && now - line->shown_ns < REDRAW_NS)
		return false;
	line->shown_ns = now;
	return !is_first;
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
static void draw(const struct status_line *line, struct buf *text)
{
	if (line->has_command)
		diag_progress_aside(buf_cstr(text));
	else
		diag_progress("%s; Ctrl-C stops", buf_cstr(text));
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
