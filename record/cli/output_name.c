#include "record/cli/output_name.h"

#include <sys/utsname.h>

int output_name_expand(const char *pattern, uint32_t pid, struct buf *ret, struct error *err)
{
	struct utsname system;

	for (const char *at = pattern; *at; at++) {
		if (*at != '%' || *++at == '%')
			buf_add_char(ret, *at);
		else if (*at == 'p')
			buf_add_u64(ret, pid);
		else if (*at == 'h' && uname(&system) == 0)
			buf_add_replacing(ret, str_from(system.nodename), '/', '_');
		else
			return error_set(
				err, "-o %s: a %% must start %%p (the pid), %%h (the host) or %%%%",
				pattern);
	}
	return 0;
}
