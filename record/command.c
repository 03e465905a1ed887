#include "record/command.h"

#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_PATH "/bin:/usr/bin"

static bool needs_no_quotes(char c)
{
	return is_alpha(c) || is_digit(c) || strchr("%+,-./:=@_", c) || (c & 0x80);
}

void command_add_word(struct buf *command, struct str word)
{
	const char *quote = str_all(word, needs_no_quotes) ? "" : "'";

	buf_printf(command, "%s%s", command->len ? " " : "", quote);
	for (size_t i = 0; i < word.len; i++)
		buf_add(command,
			word.ptr[i] == '\'' ? STR("'\\''") : (struct str){ word.ptr + i, 1 });
	buf_add(command, str_from(quote));
}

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
