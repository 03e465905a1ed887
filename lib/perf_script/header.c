#include "lib/perf_script/header.h"

#include <endian.h>

#include "lib/base/clock.h"
#include "lib/fold/words.h"
#include "lib/profile/comm.h"

/* simpleperf gives a main thread its whole package name. */
#define LONG_COMM_LEN_MAX 255
#define PID_MAX (1 << 22)
#define PERIOD_COLUMNS 10

/* How much each thing speaks for a reading. */
enum evidence {
	FOR_ODDLY_PADDED_TID = 1,
	FOR_USUAL_FIELDS = 2,
	FOR_PADDED_NUMBER = 3,
	FOR_DISTINCT_SHAPE = 4,
	FOR_PADDED_COMM = 4,
	FOR_EVENT = 8,
	FOR_TIME = 16,
	FOR_PLAIN_TAIL = 40,
	FOR_USUAL_LAYOUT = 80, /* the usual fields, and nothing odd about them */
};

/* One way to read a line. */
struct reading {
	struct header header; /* its tail is the text still to read */
	struct word word;     /* the first of that text */
	int score;
	bool odd; /* a number is not written as perf writes that field */
};

static void advance(struct reading *reading, unsigned field, int evidence)
{
	reading->header.sample.fields |= field;
	reading->score += evidence;
	reading->header.tail = str_skip(reading->header.tail, reading->word.width);
	reading->word = first_word(reading->header.tail);
}

static struct word word_after(const struct reading *reading)
{
	return first_word(str_skip(reading->header.tail, reading->word.width));
}

/* Such as "401000", before a symbol that could pass for an event, "LazyCompile: f". */
static bool is_frames_address(const struct reading *reading)
{
	struct word word = reading->word;

	return is_padded_address(word) && word.text.len < ADDRESS_DIGITS &&
	       !str_ends_with(reading->header.tail, STR(":"));
}

/* perf prints -1 for what it does not know. */
static bool parse_id(struct str text, int32_t *id)
{
	bool negative = str_cut_prefix(&text, STR("-"));
	uint64_t number;

	if (!str_to_u64(text, &number) || number > (negative ? 1 : INT32_MAX))
		return false;
	*id = negative ? -(int32_t)number : (int32_t)number;
	return true;
}

static void read_ids(struct reading *reading)
{
	struct sample *sample = &reading->header.sample;
	struct word word = reading->word;
	struct str second = word.text;
	struct str first = str_split(&second, '/');
	size_t columns = word.width - (sample->comm.len > 0);
	int32_t pid, tid;

	if (!parse_id(first, &pid) || is_frames_address(reading))
		return;
	if (first.len == word.text.len) {
		bool padded = columns >= TID_COLUMNS && columns < PERIOD_COLUMNS && pid <= PID_MAX;

		sample->tid = pid;
		reading->odd |= columns >= PERIOD_COLUMNS && sample->comm.len;
		advance(reading, SAMPLE_TID, padded ? FOR_PADDED_NUMBER : FOR_ODDLY_PADDED_TID);
	} else if (parse_id(second, &tid)) {
		sample->pid = pid;
		sample->tid = tid;
		advance(reading, SAMPLE_PID | SAMPLE_TID, FOR_DISTINCT_SHAPE);
	}
}

static void read_cpu(struct reading *reading)
{
	struct str text = reading->word.text;

	if (str_cut_prefix(&text, STR("[")) && str_cut_suffix(&text, STR("]")) &&
	    parse_id(text, &reading->header.sample.cpu))
		advance(reading, SAMPLE_CPU, text.len >= 3 ? FOR_DISTINCT_SHAPE : 0);
}

static bool is_misc_letter(char c)
{
	return c && strchr("KUHGgMESp", c);
}

/* The processor's mode, "U" or "K", in a column wide enough to tell it from the end of a comm. */
static void read_misc(struct reading *reading)
{
	struct str text = reading->word.text;

	if (!text.len || text.len > 3 || !str_all(text, is_misc_letter))
		return;

	struct word next = word_after(reading);
	if (reading->header.sample.fields & NUMBER_FIELDS)
		advance(reading, 0, 0);
	else if (text.len == 1 && strchr("KU", *text.ptr) && next.width - next.text.len >= 5)
		advance(reading, 0, FOR_ODDLY_PADDED_TID);
}

/* "2025-03-04 09:15:02.123456" */
static void read_time_of_day(struct reading *reading)
{
	struct str date = reading->word.text;

	if (date.len == 10 && is_digit(date.ptr[0]) && date.ptr[4] == '-' && date.ptr[7] == '-' &&
	    str_find_char(word_after(reading).text, ':')) {
		advance(reading, 0, FOR_DISTINCT_SHAPE);
		advance(reading, 0, 0);
	}
}

static bool parse_time(struct str text, uint64_t *time_ns)
{
	uint64_t seconds, fraction;

	if (!str_cut_suffix(&text, STR(":")) || !str_to_u64(str_split(&text, '.'), &seconds) ||
	    text.len > 9 || !str_to_u64(text, &fraction))
		return false;
	for (size_t digits = text.len; digits < 9; digits++)
		fraction *= 10;
	*time_ns = seconds * NS_PER_S + fraction;
	return true;
}

static void read_time(struct reading *reading)
{
	if (!parse_time(reading->word.text, &reading->header.sample.time_ns))
		return;
	reading->odd |= reading->word.text.len < STR("0.000000:").len;
	advance(reading, SAMPLE_TIME, FOR_TIME);
}

static bool is_event(struct str text)
{
	uint64_t time_ns;

	if (text.len < 2 || str_end(text)[-1] != ':' || str_end(text)[-2] == ':')
		return false;
	/* "cpu/period=9/:" is an event, and "comm=a:" a tracepoint's argument. */
	if (str_find_char(text, '=') && !str_find_char(text, '/'))
		return false;
	return is_alpha(*text.ptr) || *text.ptr == '_' ||
	       (is_digit(*text.ptr) && !parse_time(text, &time_ns) &&
		!str_all(str_take(text, text.len - 1), is_hex));
}

static void read_period(struct reading *reading)
{
	struct word word = reading->word;
	bool padded = word.width >= PERIOD_COLUMNS && word.width <= ADDRESS_DIGITS;
	uint64_t period;

	if (!str_to_u64(word.text, &period) || is_frames_address(reading))
		return;
	if (!padded) {
		struct str next = word_after(reading).text;

		/* With no event after it, a number may be an address that has no letters. */
		if (!is_event(next) && !str_equal(next, STR("raw")) &&
		    (word.width > ADDRESS_DIGITS || (next.len && !is_address(next))))
			return;
	}
	reading->header.sample.period = period;
	reading->odd |= !padded && !(reading->header.sample.fields & SAMPLE_TIME);
	advance(reading, SAMPLE_PERIOD, padded || period > PID_MAX ? FOR_PADDED_NUMBER : 0);
}

static void read_event(struct reading *reading)
{
	const char *start = reading->word.text.ptr;

	/* Old versions name a raw event "raw 0x1a8". */
	if (str_equal(reading->word.text, STR("raw")) &&
	    str_starts_with(word_after(reading).text, STR("0x")))
		advance(reading, 0, 1);
	if (!is_event(reading->word.text))
		return;
	reading->header.sample.event = str_between(start, str_end(reading->word.text) - 1);
	advance(reading, SAMPLE_EVENT, FOR_EVENT);
}

/* The search for a line's best reading. */
struct search {
	struct str line;
	unsigned usual;
	bool bare;
	struct reading best; /* its score is negative until there is one */
};

static bool is_acceptable(const struct search *search, const struct reading *reading)
{
	const struct sample *sample = &reading->header.sample;

	if (search->bare)
		return !reading->word.text.len;
	if (sample->comm.len > COMM_LEN_MAX)
		return (sample->fields & SAMPLE_TIME) ||
		       ((sample->fields & SAMPLE_TID) && (sample->fields & ANCHOR_FIELDS));
	return sample->fields & ANCHOR_FIELDS;
}

/* Whether the tail can be a tracepoint's, rather than fields that a wrong reading left over. */
static bool has_arguments(const struct header *header)
{
	return str_find_char(header->sample.event, ':') || str_find_char(header->tail, '=');
}

static int evidence_of_whole(const struct search *search, const struct reading *reading,
			     size_t comm_end)
{
	struct str comm = reading->header.sample.comm;
	int score = 0;

	if (comm.len > COMM_LEN_MAX)
		return 0;
	if (!reading->word.text.len || is_padded_address(reading->word))
		score += FOR_PLAIN_TAIL;
	if (search->bare && comm_end == COMM_COLUMNS && header_has_padded_comm(search->line))
		score += FOR_PADDED_COMM;
	if (!header_has_fields(&reading->header, search->usual))
		return score;
	/* Joined files may differ in their fields. Padding inside a comm gives that away. */
	if (reading->odd || str_find(comm, STR("  ")) ||
	    !(score || has_arguments(&reading->header)))
		return score + FOR_USUAL_FIELDS;
	return score + FOR_USUAL_LAYOUT + (!comm.len == !(search->usual & SAMPLE_COMM));
}

static void try_reading(struct search *search, size_t comm_end, bool with_ids)
{
	struct reading reading = { .header.tail = str_skip(search->line, comm_end) };
	struct sample *sample = &reading.header.sample;

	sample->comm = str_trim_left(str_take(search->line, comm_end));
	sample->event = STR("");
	sample->fields = sample->comm.len ? SAMPLE_COMM : 0;
	reading.word = first_word(reading.header.tail);
	if (with_ids) {
		read_ids(&reading);
		if (!(sample->fields & SAMPLE_TID))
			return;
	}
	if (!search->bare)
		read_cpu(&reading);
	read_misc(&reading);
	read_time_of_day(&reading);
	if (!search->bare)
		read_time(&reading);
	read_period(&reading);
	if (!search->bare)
		read_event(&reading);

	reading.score += evidence_of_whole(search, &reading, comm_end);
	if (reading.score > search->best.score && is_acceptable(search, &reading))
		search->best = reading;
}

static bool best_has(const struct search *search, unsigned fields)
{
	return (search->best.header.sample.fields & fields) == fields;
}

/* No comm is long enough to imitate all of this, so no other reading need be tried. */
static bool is_beyond_doubt(const struct search *search)
{
	const struct header *best = &search->best.header;

	return best_has(search, TELLING_FIELDS) && header_has_fields(best, search->usual) &&
	       !search->best.odd && best->tail.ptr - best->sample.comm.ptr > COMM_LEN_MAX;
}

static bool has_empty_comm(struct str line)
{
	return line.len - str_trim_left(line).len > COMM_COLUMNS;
}

/* Tries the end of each word as the end of the comm. */
static bool find_best(struct search *search, struct header *header)
{
	size_t indent = search->line.len - str_trim_left(search->line).len;
	size_t end = has_empty_comm(search->line) ? COMM_COLUMNS : 0;

	search->best.score = -1;
	for (;;) {
		struct word next = first_word(str_skip(search->line, end));

		if (next.text.len && (is_digit(*next.text.ptr) || *next.text.ptr == '-'))
			try_reading(search, end, true);
		if (is_beyond_doubt(search))
			break;
		/* Without a comm, a line starts with a number, a bracket, a mode or an event. */
		if (end || !is_alpha(*next.text.ptr) || next.text.len == 1 || is_event(next.text))
			try_reading(search, end, false);
		end += next.width;

		bool settled = search->bare || best_has(search, SAMPLE_TIME) ||
			       best_has(search, SAMPLE_TID | SAMPLE_EVENT);
		if (!next.text.len || end > indent + (settled ? COMM_LEN_MAX : LONG_COMM_LEN_MAX))
			break;
	}
	*header = search->best.header;
	return search->best.score >= 0;
}

/* A guest's samples can start with "VM: 1234 VCPU:001 ". */
static struct str without_guest(struct str line)
{
	struct str rest = line;

	if (str_cut_prefix(&rest, STR("VM:")) && str_all(take_word(&rest).text, is_digit) &&
	    rest.len)
		line = str_skip(rest, 1);
	rest = line;
	if (str_cut_prefix(&rest, STR("VCPU:")) && str_all(take_word(&rest).text, is_digit) &&
	    rest.len)
		line = str_skip(rest, 1);
	return line;
}

bool header_parse(struct str line, unsigned usual, struct header *header)
{
	struct search search = { .line = without_guest(line), .usual = usual };

	return str_trim_left(search.line).len && find_best(&search, header);
}

bool header_parse_like(struct str line, const struct header_memo *memo, struct header *header)
{
	struct str lead = str_take(buf_str(&memo->line), memo->lead_len);
	struct str rest = line;

	if (!lead.len || !str_cut_prefix(&rest, lead) || !rest.len || !is_blank(*rest.ptr))
		return false;

	struct reading reading = { .header = { memo->sample, rest }, .word = first_word(rest) };
	struct sample *sample = &reading.header.sample;

	sample->comm.ptr = line.ptr + memo->comm_offset;
	sample->fields &= SAMPLE_COMM | SAMPLE_PID | SAMPLE_TID;
	read_cpu(&reading);
	read_time(&reading);
	read_period(&reading);
	read_event(&reading);
	*header = reading.header;
	return sample->fields == memo->sample.fields;
}

/* Eight bytes, with the first in the lowest bits. */
static inline uint64_t eight_bytes(const char *at)
{
	uint64_t bytes;

	memcpy(&bytes, at, sizeof(bytes));
	return le64toh(bytes);
}

static inline uint64_t fixed_differences(struct str line, const struct header_memo *memo, size_t at)
{
	return (eight_bytes(line.ptr + at) ^ eight_bytes(memo->line.data + at)) &
	       eight_bytes(memo->fixed + at);
}

/* Reads up to nine digits, eight of them at once. Sets bits in *wrong if one is no digit. */
static inline uint32_t read_digits(struct str line, struct digit_run run, uint64_t *wrong)
{
	const uint64_t each_byte = 0x0101010101010101;
	size_t len = run.end - run.start;
	uint64_t ninth = len > 8 ? (uint8_t)(line.ptr[run.start] ^ '0') : 0;
	uint64_t digits = (eight_bytes(line.ptr + run.end - 8) ^ '0' * each_byte) &
			  UINT64_MAX << (len < 8 ? 64 - 8 * len : 0);

	*wrong |= ((digits | (digits + 6 * each_byte)) & 0xf0 * each_byte) | (ninth > 9);
	digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
	digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
	return (uint32_t)(digits * 10000 + (digits >> 32) + ninth * 100000000);
}

/* False unless only the digits differ. */
static bool take_numbers(struct str line, const struct header_memo *memo, uint32_t *numbers)
{
	uint64_t wrong = fixed_differences(line, memo, line.len - 8);

	for (size_t at = 0; at < line.len - 8; at += 8)
		wrong |= fixed_differences(line, memo, at);
	for (size_t i = 0; i < memo->number_count; i++)
		numbers[i] = read_digits(line, memo->numbers[i], &wrong);
	return !wrong;
}

bool header_parse_digits(struct str line, const struct header_memo *memo, struct header *header)
{
	static const uint32_t last_digit_ns[] = { 0,     100000000, 10000000, 1000000, 100000,
						  10000, 1000,      100,      10,      1 };
	uint32_t numbers[HEADER_NUMBERS_MAX] = { 0 };
	struct sample *sample = &header->sample;
	size_t next = 0;

	if (!memo->number_count || line.len != memo->line.len || !take_numbers(line, memo, numbers))
		return false;
	*sample = memo->sample;
	sample->comm.ptr = line.ptr + memo->comm_offset;
	sample->event.ptr = line.ptr + memo->event_offset;
	header->tail = str_skip(line, line.len);
	if (sample->fields & SAMPLE_PID)
		sample->pid = (int32_t)numbers[next++];
	sample->tid = (int32_t)numbers[next++];
	if (sample->fields & SAMPLE_CPU)
		sample->cpu = (int32_t)numbers[next++];

	struct digit_run fraction = memo->numbers[next + 1];
	sample->time_ns =
		(uint64_t)numbers[next] * NS_PER_S +
		(uint64_t)numbers[next + 1] * last_digit_ns[fraction.end - fraction.start];
	if (sample->fields & SAMPLE_PERIOD)
		sample->period = numbers[next + 2];
	return true;
}

/*
 * How many numbers stand between the comm and the event; 0 if they are not just the fields', or
 * read_digits() cannot read them. Nine digits fit any field.
 */
static size_t find_numbers(struct header_memo *memo)
{
	size_t expected = 3 + __builtin_popcount(memo->sample.fields &
						 (SAMPLE_PID | SAMPLE_CPU | SAMPLE_PERIOD));
	const char *line = memo->line.data;
	size_t count = 0;

	if (memo->line.len > HEADER_COLUMNS_MAX)
		return 0;
	memset(memo->fixed, 0xff, sizeof(memo->fixed));
	for (size_t at = memo->comm_offset + memo->sample.comm.len; at < memo->event_offset; at++) {
		size_t start = at;

		while (at < memo->event_offset && is_digit(line[at]))
			at++;
		if (line[at] == '-' ||
		    (at > start && (count == expected || at - start > 9 || at < 8)))
			return 0;
		memset(memo->fixed + start, 0, at - start);
		if (at > start)
			memo->numbers[count++] = (struct digit_run){ start, at };
	}
	return count == expected ? count : 0;
}

void header_remember(struct header_memo *memo, struct str line, const struct header *header)
{
	struct str rest = str_between(str_end(header->sample.comm), str_end(line));

	take_word(&rest);
	memo->lead_len = rest.ptr - line.ptr;
	memo->comm_offset = header->sample.comm.ptr - line.ptr;
	memo->event_offset = header->sample.event.ptr - line.ptr;
	memo->sample = header->sample;
	memo->line.len = 0;
	buf_add(&memo->line, str_take(line, line.len - header->tail.len));
	memo->number_count = header->tail.len ? 0 : find_numbers(memo);
}

bool header_has_padded_comm(struct str line)
{
	return line.len >= COMM_COLUMNS && line.ptr[0] == ' ' &&
	       !is_blank(line.ptr[COMM_COLUMNS - 1]) &&
	       (line.len == COMM_COLUMNS || line.ptr[COMM_COLUMNS] == ' ');
}

/* With no anchor to end the fields, the tail starts at an address or at a tracepoint's "key=". */
static size_t bare_fields_len(struct str line)
{
	size_t len = header_has_padded_comm(line) || has_empty_comm(line) ? COMM_COLUMNS : 0;

	while (len < line.len) {
		struct word word = first_word(str_skip(line, len));

		if (is_padded_address(word) || (len && str_find_char(word.text, '=')))
			break;
		len += word.width;
	}
	return len;
}

bool header_parse_bare(struct str line, unsigned usual, struct header *header)
{
	line = without_guest(line);

	size_t len = bare_fields_len(line);
	struct search search = { .line = str_take(line, len), .usual = usual, .bare = true };

	if (!str_trim_left(search.line).len)
		*header = (struct header){ .sample = { .comm = STR(""), .event = STR("") } };
	else if (!find_best(&search, header))
		return false;
	header->tail = str_skip(line, len);
	return true;
}

bool event_is_tracepoint(struct str event)
{
	str_split(&event, ':');
	for (size_t i = 0; i < event.len; i++) {
		if (!strchr("ukhpPGHSDIWebRX/", event.ptr[i]))
			return true;
	}
	return false;
}

bool event_is_pseudo(struct str event)
{
	return str_starts_with(event, STR("PERF_RECORD_")) || str_equal(event, STR("metric"));
}
