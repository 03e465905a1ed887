#include "lib/cli/command_line.h"

#define ELLIPSIS "\u2026"

static bool needs_no_quotes(char c)
{
	return is_alpha(c) || is_digit(c) || strchr("%+,-./:=@_", c) || (c & 0x80);
}

static void add_word(struct buf *line, struct str word)
{
	const char *quote = str_all(word, needs_no_quotes) ? "" : "'";

	buf_printf(line, "%s%s", line->len ? " " : "", quote);
	for (size_t i = 0; i < word.len; i++)
		buf_add(line, word.ptr[i] == '\'' ? STR("'\\''") : (struct str){ word.ptr + i, 1 });
	buf_add(line, str_from(quote));
}

static void add_ellipsis(struct buf *line)
{
	if (!str_ends_with(buf_str(line), STR(ELLIPSIS)))
		add_word(line, STR(ELLIPSIS));
}

void command_line_add_full(struct buf *line, struct str argv)
{
	while (argv.len)
		add_word(line, str_split(&argv, '\0'));
}

bool command_line_find_file(struct str word, const char *cwd, const char *root, struct stat *ret)
{
	char *path = xasprintf("%s/%.*s", str_starts_with(word, STR("/")) ? root : cwd,
			       (int)word.len, word.ptr);
	bool exists = word.len && lstat(path, ret) == 0;

	free(path);
	return exists;
}

static bool is_in_program(char c)
{
	return c && needs_no_quotes(c) && !strchr(",:=", c);
}

struct str command_line_program(struct str command)
{
	return str_take(command, str_span(command, is_in_program));
}

void command_line_add_program(struct buf *line, struct str command)
{
	str_cut_prefix(&command, STR("'"));

	struct str program = command_line_program(command);
	if (program.len)
		add_word(line, program);
	if (program.len < command.len)
		add_ellipsis(line);
}

void command_line_add_public(struct buf *line, struct str argv, const char *cwd, const char *root)
{
	struct str program = str_split(&argv, '\0');
	struct stat st;

	/* A program that sets its title, as PostgreSQL and Chromium do, has all of it in argv[0].
	 */
	if (command_line_find_file(program, cwd, root, &st))
		add_word(line, program);
	else
		command_line_add_program(line, program);
	while (argv.len) {
		struct str word = str_split(&argv, '\0');

		if (command_line_find_file(word, cwd, root, &st))
			add_word(line, word);
		else
			add_ellipsis(line);
	}
}
