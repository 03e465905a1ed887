#include "lib/base/diag.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "lib/base/temp_file.h"
#include "lib/base/utf8.h"

#define MESSAGE_MAX 2048
#define ESCAPE_LEN (sizeof("\\xff") - 1)
#define ERASE_LINE "\r\033[K"
#define WRAPPING_OFF "\033[?7l"
#define WRAPPING_ON "\033[?7h"
#define PROGRESS_WIDTH_MAX 79

static const char *tool = "pflame";
static int die_status = 1;
static bool silenced;
static atomic_bool progress_shown;
static atomic_int sideband_width; /* 0 if none is shown */

void diag_init(const char *tool_name, int failure_status)
{
	tool = tool_name;
	die_status = failure_status;
}

void diag_set_quiet(bool quiet)
{
	silenced = quiet;
}

/* Saves the cursor, goes to the last column and back from there, erases, and restores it. */
static void write_above_progress(int width, const char *name, const char *separator,
				 const char *text)
{
	fprintf(stderr, "\0337\033[9999C\033[%dD\033[K%s%s%s\0338", width, name, separator, text);
}

void diag_clear_progress(void)
{
	int width = atomic_exchange(&sideband_width, 0);

	if (width)
		write_above_progress(width, "", "", "");
	if (atomic_exchange(&progress_shown, false))
		fputs(ERASE_LINE, stderr);
}

/* Allocates nothing, because running out of memory is reported here too. */
__attribute__((format(printf, 2, 0))) static void print(const char *ending, const char *format,
							va_list args)
{
	char message[MESSAGE_MAX];
	char escaped[MESSAGE_MAX * ESCAPE_LEN];
	char *end = escaped;

	vsnprintf(message, sizeof(message), format, args);
	for (struct str rest = str_from(message); rest.len;) {
		const char *at = rest.ptr;
		uint32_t c = utf8_next(&rest);

		for (; at < rest.ptr; at++) {
			if (c == '\t')
				*end++ = ' ';
			else if (c == UTF8_INVALID || utf8_is_control(c))
				end += sprintf(end, "\\x%02x", (unsigned char)*at);
			else
				*end++ = *at;
		}
	}
	diag_clear_progress();
	fprintf(stderr, "%s: %.*s%s", tool, (int)(end - escaped), escaped, ending);
}

#define PRINT_ARGUMENTS(ending, format)      \
	do {                                 \
		va_list args;                \
		va_start(args, format);      \
		print(ending, format, args); \
		va_end(args);                \
	} while (0)

void diag_warn(const char *format, ...)
{
	if (!silenced)
		PRINT_ARGUMENTS("\n", format);
}

void diag_error(const char *format, ...)
{
	PRINT_ARGUMENTS("\n", format);
}

void diag_die(const char *format, ...)
{
	PRINT_ARGUMENTS("\n", format);
	temp_file_remove();
	/* Not exit(): other threads may be running, and no stdio stream holds output. */
	_exit(die_status);
}

/* A background job has no business on the screen, and writing there may stop it. */
static bool shows_progress(void)
{
	const char *term = getenv("TERM");
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return !silenced && isatty(STDERR_FILENO) && !(term && strcmp(term, "dumb") == 0) &&
	       (foreground < 0 || foreground == getpgrp());
}

static bool is_too_wide(int width)
{
	struct winsize size;

	return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col && width >= size.ws_col;
}

void diag_progress(const char *format, ...)
{
	if (!shows_progress())
		return;
	/* A line that wrapped could not be erased, so the terminal is told to cut it. */
	bool is_narrow = is_too_wide(PROGRESS_WIDTH_MAX);

	if (is_narrow)
		fputs(WRAPPING_OFF, stderr);
	PRINT_ARGUMENTS(is_narrow ? WRAPPING_ON : "", format);
	progress_shown = true;
}

void diag_above_progress(const char *text)
{
	struct termios modes;
	int width = (int)(strlen(tool) + strlen(": ") + strlen(text));

	/* An editor or a prompt that takes single keys draws the screen itself. */
	if (!shows_progress() || tcgetattr(STDERR_FILENO, &modes) < 0 || !(modes.c_lflag & ICANON))
		return;
	if (width < sideband_width || is_too_wide(width))
		diag_clear_progress();
	if (is_too_wide(width))
		return;
	write_above_progress(width, tool, ": ", text);
	sideband_width = width;
}
