#include "lib/symbols/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/diag.h"

typedef int find_function(void *client, const unsigned char *id, int len, char **path);

static struct {
	void *(*begin)(void);
	void (*end)(void *client);
	find_function *find[2];
} library;

int debuginfod_load(struct error *err)
{
	const char *servers = getenv("DEBUGINFOD_URLS");

	if (!servers || !*servers)
		return error_set(err,
				 "--debuginfod needs a server; set DEBUGINFOD_URLS to its address");

	void *handle = dlopen("libdebuginfod.so.1", RTLD_NOW);
	if (handle) {
		library.begin = dlsym(handle, "debuginfod_begin");
		library.end = dlsym(handle, "debuginfod_end");
		library.find[DEBUGINFOD_EXECUTABLE] = dlsym(handle, "debuginfod_find_executable");
		library.find[DEBUGINFOD_DEBUG_FILE] = dlsym(handle, "debuginfod_find_debuginfo");
	}
	if (!library.begin || !library.end || !library.find[0] || !library.find[1])
		return error_set(
			err,
			"--debuginfod needs libdebuginfod (%s); install the package libdebuginfod1",
			dlerror());
	return 0;
}

char *debuginfod_fetch(enum debuginfod_file kind, const struct build_id *id)
{
	static _Atomic bool has_warned;
	void *client = id->len && library.begin ? library.begin() : NULL;
	char *path = NULL;

	if (!client)
		return NULL;

	int fd = library.find[kind](client, id->bytes, id->len, &path);
	library.end(client);
	if (fd >= 0) {
		close(fd);
		return path;
	}
	if (fd != -ENOENT && !has_warned) {
		has_warned = true;
		diag_warn("debuginfod failed: %s; check DEBUGINFOD_URLS", strerror(-fd));
	}
	return NULL;
}
