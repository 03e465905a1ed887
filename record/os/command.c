#include "record/os/command.h"

#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/mem.h"
#include "lib/base/str.h"

#define DEFAULT_PATH "/bin:/usr/bin"

char *command_find(const char *name)
{
	const char *search = getenv("PATH");
	/* An empty entry, the last one too, is the working directory. */
	char *entries = xasprintf("%s:", search ? search : DEFAULT_PATH);
	char *path = strchr(name, '/') ? xstrdup(name) : NULL;

	for (struct str rest = str_from(entries); !path && rest.len;) {
		struct str dir = str_split(&rest, ':');
		struct stat st;

		path = xasprintf("%.*s%s%s", (int)dir.len, dir.ptr, dir.len ? "/" : "", name);
		if (access(path, X_OK) < 0 || stat(path, &st) < 0 || !S_ISREG(st.st_mode)) {
			free(path);
			path = NULL;
		}
	}
	free(entries);
	return path;
}
