#include "record/doctor/findings.h"

#include "lib/base/utf8.h"

#define VERDICT_WIDTH 5
#define TOPIC_WIDTH 21
#define INDENT (2 + VERDICT_WIDTH + 1 + TOPIC_WIDTH)
#define TEXT_WIDTH_MIN 30

/* Paths come from other people's programs, so they are escaped. */
static void add_wrapped(struct findings *findings, struct str words, size_t indent)
{
	size_t columns = findings->terminal.columns, column = indent;
	struct buf safe = { 0 };

	if (columns < indent + TEXT_WIDTH_MIN)
		columns = SIZE_MAX;
	utf8_add_printable(&safe, words);
	for (struct str rest = buf_str(&safe); rest.len;) {
		struct str word = str_split(&rest, ' ');

		if (column > indent && column + 1 + word.len > columns) {
			buf_printf(&findings->text, "\n%*s", (int)indent, "");
			column = indent;
		} else if (column > indent) {
			buf_add_char(&findings->text, ' ');
			column++;
		}
		buf_add(&findings->text, word);
		column += word.len;
	}
	buf_deinit(&safe);
}

__attribute__((format(printf, 3, 0))) static void
add_formatted(struct findings *findings, size_t indent, const char *format, va_list args)
{
	struct buf words = { 0 };

	buf_vprintf(&words, format, args);
	add_wrapped(findings, buf_str(&words), indent);
	buf_deinit(&words);
}

void findings_heading(struct findings *findings, const char *format, ...)
{
	va_list args;

	if (findings->text.len)
		buf_add_char(&findings->text, '\n');
	terminal_start_style(&findings->terminal, &findings->text, STYLE_BOLD);
	va_start(args, format);
	add_formatted(findings, 0, format, args);
	va_end(args);
	terminal_end_style(&findings->terminal, &findings->text, STYLE_BOLD);
	buf_add_char(&findings->text, '\n');
}

void findings_add(struct findings *findings, enum verdict verdict, const char *topic,
		  const char *format, ...)
{
	static const char *const words[] = { "ok", "note", "warn", "FAIL" };
	static const char *const styles[] = { STYLE_PLAIN, STYLE_BOLD, STYLE_YELLOW, STYLE_RED };
	struct buf *text = &findings->text;
	va_list args;

	terminal_start_style(&findings->terminal, text, styles[verdict]);
	buf_printf(text, "  %-*s", VERDICT_WIDTH, words[verdict]);
	terminal_end_style(&findings->terminal, text, styles[verdict]);
	buf_printf(text, " %-*s", TOPIC_WIDTH, topic);
	va_start(args, format);
	add_formatted(findings, INDENT, format, args);
	va_end(args);
	buf_add_char(text, '\n');
}

void findings_fix(struct findings *findings, const char *format, ...)
{
	va_list args;

	buf_printf(&findings->text, "%*sfix: ", INDENT, "");
	va_start(args, format);
	add_formatted(findings, INDENT + STR("fix: ").len, format, args);
	va_end(args);
	buf_add_char(&findings->text, '\n');
}

void findings_add_message(struct findings *findings, enum verdict verdict, const char *topic,
			  const char *message)
{
	const char *fix = strstr(message, "; ");

	findings_add(findings, verdict, topic, "%.*s",
		     (int)(fix ? (size_t)(fix - message) : strlen(message)), message);
	if (fix)
		findings_fix(findings, "%s", fix + 2);
}
