#include "lib/mem.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/diag.h"

void out_of_memory(void)
{
	diag_die("out of memory; free some, or raise the limit that ulimit -v shows");
}

void *must_allocate(void *ptr)
{
	if (!ptr)
		out_of_memory();
	return ptr;
}

void *xmalloc(size_t size)
{
	return must_allocate(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return must_allocate(calloc(count ? count : 1, size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return must_allocate(reallocarray(old, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
	return must_allocate(strdup(text));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	int len = vasprintf(&text, format, args);
	va_end(args);
	if (len < 0)
		out_of_memory();
	return text;
}
