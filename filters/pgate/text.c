/* Plain text, for a terminal or a build's log. Problems are on standard error already. */
#include "filters/pgate/verdict.h"

void write_text(const struct verdict *verdict, struct buf *out)
{
	struct buf notes = { 0 };

	verdict_add_headline(out, verdict);
	buf_add_char(out, '\n');
	verdict_add_totals(out, verdict);
	vec_foreach (finding, &verdict->findings) {
		buf_add_char(out, '\n');
		verdict_add_name(out, finding->name);
		buf_add(out, STR("\n    "));
		verdict_add_change(out, verdict, finding);
		buf_add(out, STR("\n    in "));
		verdict_add_path(out, verdict, finding);
		buf_add_char(out, '\n');
	}
	verdict_add_notes(&notes, verdict);
	if (notes.len)
		buf_add_char(out, '\n');
	for (struct str rest = buf_str(&notes); rest.len;) {
		buf_add(out, STR("Note: "));
		buf_add(out, str_split(&rest, '\n'));
		buf_add_char(out, '\n');
	}
	buf_deinit(&notes);
}
