#include "lib/perf_script/sideband.h"

#include <inttypes.h>

#include "lib/base/diag.h"
#include "lib/base/mem.h"
#include "lib/fold/words.h"

#define LOSS_ADVICE "so the profile has gaps; record again with a larger -m or a lower -F"

/* The word after "lost". */
static struct str amount_lost(struct str text)
{
	while (text.len && !str_equal(take_word(&text).text, STR("lost")))
		continue;
	return first_word(text).text;
}

static void add_count(uint64_t *sum, struct str text)
{
	uint64_t count;

	if (str_to_u64(text, &count) && __builtin_add_overflow(*sum, count, sum))
		*sum = UINT64_MAX;
}

bool sideband_is_record(struct str line, struct losses *losses)
{
	const char *start = str_find(line, STR("PERF_RECORD_"));

	if (!start || (start > line.ptr && !is_blank(start[-1])))
		return false;
	line = str_between(start, str_end(line));
	if (str_starts_with(line, STR("PERF_RECORD_LOST")))
		add_count(&losses->records, amount_lost(line));
	return true;
}

static bool starts_with_any(struct str line, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (line.len && *line.ptr == *prefixes[i] &&
		    str_starts_with(line, str_from(prefixes[i])))
			return true;
	}
	return false;
}

bool sideband_is_message(struct str line, struct losses *losses)
{
	static const char *const openings[] = {
		"Warning:",
		"WARNING:",
		"Failed to open ",
		"Check IO/CPU overload",
		"[ perf record: ",
		"No kallsyms or vmlinux with build-id ",
		"no symbols found in ",
		"Kernel address maps ",
		"Check /proc/sys/kernel/kptr_restrict",
		"As no suitable kallsyms nor vmlinux ",
		"Samples in kernel modules ",
		"can't be resolved.",
		"BFD: ",
		"addr2line: ",
		"addr2line ",
		"unwind: ",
	};

	line = str_trim_left(line);
	if (str_starts_with(line, STR("Processed ")) && amount_lost(line).len) {
		add_count(&losses->chunks, amount_lost(line));
		losses->share |= str_find_char(line, '%') != NULL;
		return true;
	}
	return starts_with_any(line, openings, ARRAY_LEN(openings)) ||
	       str_ends_with(line, STR(", continuing without symbols")) ||
	       str_ends_with(line, STR(" out of order events recorded.")) ||
	       str_ends_with(line, STR(" events. Ignoring."));
}

static bool is_page_size(struct str word)
{
	return str_equal(word, STR("N/A")) || (word.len > 1 && strchr("KMG", str_end(word)[-1]) &&
					       str_all(str_take(word, word.len - 1), is_digit));
}

bool sideband_is_detail(struct str line)
{
	static const char *const openings[] = { "ABI:", "ilen:",       "insn:",      "IPC:",
						"|",    "BPF output:", "BPF string:" };
	struct str text = str_trim_left(line);
	struct str first = first_word(line).text;

	if (starts_with_any(text, openings, ARRAY_LEN(openings)) || is_page_size(first))
		return true;
	/* A branch, "FROM/TO/P/-/-/0"; the namespaces of a record; a later row of BPF output. */
	if (str_find(first, STR("/-/")) || str_starts_with(text, STR("[0/net:")) ||
	    str_starts_with(text, STR("4/user:")) ||
	    (first.len == 5 && *first.ptr == '0' && first.ptr[4] == ':'))
		return true;
	/* simpleperf's tracing data, and the labels of brstackinsn. */
	return str_starts_with(line, STR("\t")) &&
	       (str_ends_with(line, STR(":")) || str_find(line, STR(" : ")));
}

void losses_warn(const struct losses *losses, const char *input_name)
{
	if (losses->records)
		diag_warn("%s: perf lost %" PRIu64 " records, " LOSS_ADVICE, input_name,
			  losses->records);
	else if (losses->chunks)
		diag_warn("%s: perf lost %" PRIu64 " chunks of samples, " LOSS_ADVICE, input_name,
			  losses->chunks);
	else if (losses->share)
		diag_warn("%s: perf lost samples, " LOSS_ADVICE, input_name);
}
