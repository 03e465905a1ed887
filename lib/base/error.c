#include "lib/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_format(struct error *err, const char *format, ...)
{
	struct error formatted;
	va_list args;

	va_start(args, format);
	vsnprintf(formatted.text, sizeof(formatted.text), format, args);
	va_end(args);
	*err = formatted;
}
