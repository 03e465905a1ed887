/*
 * Library code reports and the tool decides. A function that can fail returns a negative number
 * and leaves "what is wrong; what to try" in the caller's struct error.
 */
#pragma once

struct error {
	char text[1024];
};

/* Sets the message, and gives -1. An argument may be err->text, to add what a layer knows. */
#define error_set(err, ...) (error_format(err, __VA_ARGS__), error_status())

/* For the macro above, which shows its result to the compiler and the static analyser. */
void error_format(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline int error_status(void)
{
	return -1;
}
