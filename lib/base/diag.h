/*
 * Messages for people: one line each on standard error, as "tool: message". Control characters and
 * invalid UTF-8 are escaped, so a message may quote anything.
 */
#pragma once

#include <stdbool.h>

#define PRINTS __attribute__((format(printf, 1, 2)))

void diag_init(const char *tool_name, int failure_status);

/* Silences warnings and progress, but not errors. */
void diag_set_quiet(bool quiet);

PRINTS void diag_warn(const char *format, ...);
PRINTS void diag_error(const char *format, ...);

/* Prints an error and exits with the tool's failure status. */
PRINTS _Noreturn void diag_die(const char *format, ...);

/* Shows a line that the next message overwrites, if standard error is a terminal. */
PRINTS void diag_progress(const char *format, ...);
/*
 * The same where another program writes to the terminal too: at the right end of the cursor's row,
 * with the cursor left where it was. The text is ASCII.
 */
void diag_above_progress(const char *text);
void diag_clear_progress(void);
