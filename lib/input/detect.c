#include "lib/input/detect.h"

#include <strings.h>

#include "lib/base/mem.h"
#include "lib/base/weight.h"
#include "lib/input/signatures.h"

#define TAR_MAGIC_OFFSET 257
#define FOR_PCOLLAPSE(what) "this is " what ", not folded stacks; pipe it through pcollapse first"

/* A head that is shorter than this is the whole input. */
#define HEAD_LEN_MIN 4096

#define MAGIC(bytes, content)                         \
	{                                             \
		{ bytes, sizeof(bytes) - 1 }, content \
	}

static const struct {
	struct str bytes;
	enum content content;
} magics[] = {
	MAGIC("PERFILE2", CONTENT_PERF_DATA),
	MAGIC("2ELIFREP", CONTENT_PERF_DATA),
	MAGIC("\177ELF", CONTENT_PROGRAM),
	MAGIC("<?xml ", CONTENT_GRAPH),
	MAGIC("\3757zXZ", CONTENT_ARCHIVE),
	MAGIC("BZh91AY&SY", CONTENT_ARCHIVE),
	MAGIC("PK\3\4", CONTENT_ARCHIVE),
	MAGIC("OPFILE\0", CONTENT_RAW_PROFILE),
	MAGIC("gmon\1\0", CONTENT_RAW_PROFILE),
	MAGIC("gmon\0\0\0\1", CONTENT_RAW_PROFILE),
	/* gperftools, in 64 and 32 bits, and then in the other byte order. */
	MAGIC("\0\0\0\0\0\0\0\0\3\0\0\0", CONTENT_RAW_PROFILE),
	MAGIC("\0\0\0\0\3\0\0\0", CONTENT_RAW_PROFILE),
	MAGIC("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\3", CONTENT_RAW_PROFILE),
	MAGIC("\0\0\0\0\0\0\0\3", CONTENT_RAW_PROFILE),
};

static bool is_folded_line(struct str line)
{
	struct str word = str_last_word(line);
	struct weight weight;

	return word.len < line.len && weight_parse(word, &weight) != WEIGHT_NOT_A_NUMBER;
}

static bool is_surely_a_stack(struct str line)
{
	return is_folded_line(line) && str_find_char(line, ';');
}

static bool has_time(struct str line)
{
	while (line.len) {
		struct str word = str_split(&line, ' ');
		struct weight time;

		if (str_cut_suffix(&word, STR(":")) && str_find_char(word, '.') &&
		    weight_parse(word, &time) == WEIGHT_VALID)
			return true;
	}
	return false;
}

/* A frame, "ADDRESS name (module)"; or a sample's header, which has "TIME:" or ends in "event:". */
static bool is_perf_script_line(struct str line)
{
	struct str rest = line;
	struct str first = str_split(&rest, ' ');

	if (!rest.len || is_surely_a_stack(line))
		return false;
	return str_ends_with(line, STR(":")) || (str_all(first, is_hex) && !is_folded_line(line)) ||
	       has_time(rest);
}

/* The first file's name is padded with NULs, which text does not have. */
static bool is_tar(struct str head)
{
	return head.len > TAR_MAGIC_OFFSET && !head.ptr[TAR_MAGIC_OFFSET - 1] &&
	       str_starts_with(str_skip(head, TAR_MAGIC_OFFSET), STR("ustar"));
}

/* The line that opens a document. A root frame may look like a tag, but its line ends in a weight.
 */
static bool is_markup(struct str line)
{
	static const char *const starts[] = { "<?xml", "<svg", "<!doctype", "<html", "<!--" };

	for (size_t i = 0; i < ARRAY_LEN(starts); i++) {
		size_t len = strlen(starts[i]);

		if (line.len >= len && strncasecmp(line.ptr, starts[i], len) == 0)
			return !is_folded_line(line);
	}
	return false;
}

/* What the lines of a head look like, other than comments. */
struct line_counts {
	size_t all, folded, stacks, perf_script, timed;
	size_t markup_at; /* the number of the first line of markup, if no stack is above it */
};

static struct line_counts count_lines(struct str head)
{
	/* A long stack may lose its weight to the end of the head. */
	bool is_cut = head.len >= HEAD_LEN_MIN && !str_ends_with(head, STR("\n"));
	struct line_counts counts = { 0 };

	while (head.len) {
		struct str line = str_trim(str_split(&head, '\n'));

		if (!line.len || line.ptr[0] == '#')
			continue;
		counts.all++;
		if (!counts.markup_at && !counts.stacks && is_markup(line))
			counts.markup_at = counts.all;
		/* Cut inside "std::", it would pass for a header. */
		bool is_cut_stack = is_cut && !head.len && str_find_char(line, ';');
		if (!is_cut_stack && is_perf_script_line(line)) {
			counts.perf_script++;
			counts.timed += has_time(line);
		} else if (is_cut_stack || is_folded_line(line)) {
			counts.folded++;
			counts.stacks += is_surely_a_stack(line);
		}
	}
	return counts;
}

enum content detect_content(struct str head)
{
	if (is_tar(head))
		return CONTENT_TAR;
	if (signature_is_opreport_xml(head))
		return CONTENT_OPREPORT_XML;
	for (size_t i = 0; i < ARRAY_LEN(magics); i++) {
		if (str_starts_with(head, magics[i].bytes))
			return magics[i].content;
	}

	if (signature_is_gperftools_heap(head) || signature_is_jemalloc_heap(head))
		return CONTENT_RAW_PROFILE;

	/* Among samples, markup and JSON are the output of the program that was profiled. */
	struct line_counts lines = count_lines(head);
	if (lines.markup_at == 1 || (lines.markup_at && !lines.timed))
		return CONTENT_GRAPH;

	enum content content = signature_of(head, lines.timed > 0);
	if (content != CONTENT_UNKNOWN)
		return content;
	if (lines.perf_script > lines.folded && (lines.timed || !lines.stacks))
		return CONTENT_PERF_SCRIPT;
	if (lines.folded)
		return CONTENT_FOLDED;
	/* perf's own header may be longer than the head. */
	return str_starts_with(head, STR("# ========")) ? CONTENT_PERF_SCRIPT : CONTENT_UNKNOWN;
}

const char *detect_advice(enum content content)
{
	static const char *const advice[] = {
		[CONTENT_FOLDED] =
			"these are folded stacks already; give them to pdemangle or pflame",
		[CONTENT_PERF_SCRIPT] =
			"these are samples from prec or perf script, not folded stacks; pipe them through pcollapse first",
		[CONTENT_PERF_DATA] =
			"this is a binary perf.data file; run prec -i FILE | pcollapse, or perf script -i FILE | pcollapse",
		[CONTENT_PROGRAM] =
			"this is a program, not a profile; record it with prec PROGRAM | pcollapse",
		[CONTENT_GRAPH] =
			"this is SVG, HTML or XML, not folded stacks; if pflame drew it, pipe it through pcollapse first",
		[CONTENT_ARCHIVE] =
			"this is xz, bzip2 or zip data; unpack it first, as only gzip and zstd are read directly",
		[CONTENT_TAR] =
			"this is a tar archive; unpack it with tar xf, and if it holds an OProfile session, give that directory to prec -i",
		[CONTENT_RAW_PROFILE] =
			"this is an operf.data, gmon.out, gperftools or jemalloc file, which has no names yet; run prec -i FILE | pcollapse",
		[CONTENT_JSON] =
			"this is JSON, but not of a kind that pcollapse reads: speedscope, .cpuprofile, a Chrome trace or a Firefox profile",
		[CONTENT_PPROF] = FOR_PCOLLAPSE("a pprof profile"),
		[CONTENT_SPEEDSCOPE] = FOR_PCOLLAPSE("a speedscope file"),
		[CONTENT_CPUPROFILE] = FOR_PCOLLAPSE("a .cpuprofile"),
		[CONTENT_CHROME_TRACE] = FOR_PCOLLAPSE("a Chrome trace"),
		[CONTENT_FIREFOX] = FOR_PCOLLAPSE("a Firefox profile"),
		[CONTENT_BPFTRACE] = FOR_PCOLLAPSE("the output of bpftrace"),
		[CONTENT_BCC] = FOR_PCOLLAPSE("the output of a bcc tool"),
		[CONTENT_DTRACE] = FOR_PCOLLAPSE("the output of DTrace"),
		[CONTENT_GDB] = FOR_PCOLLAPSE("the output of gdb"),
		[CONTENT_EU_STACK] = FOR_PCOLLAPSE("the output of eu-stack"),
		[CONTENT_MASSIF] = FOR_PCOLLAPSE("the output of massif"),
		[CONTENT_OPREPORT] = FOR_PCOLLAPSE("the output of opreport"),
		[CONTENT_OPREPORT_XML] = FOR_PCOLLAPSE("the XML of opreport"),
		[CONTENT_CALLGRIND] = FOR_PCOLLAPSE("a callgrind or cachegrind file"),
	};

	return advice[content];
}
