#include "lib/perf_script/scan.h"

#include <pthread.h>
#include <sys/random.h>

#include "lib/perf_script/fingerprint.h"

unsigned char fingerprint_secret[XXH3_SECRET_DEFAULT_SIZE];

/* Without the kernel's random bytes, only a file made for the purpose could have collisions. */
static void choose_secret(void)
{
	if (getrandom(fingerprint_secret, sizeof(fingerprint_secret), GRND_NONBLOCK) ==
	    sizeof(fingerprint_secret))
		return;
	for (size_t i = 0; i < sizeof(fingerprint_secret); i++)
		fingerprint_secret[i] = (unsigned char)XXH3_64bits_withSeed(&i, sizeof(i), 1);
}

static bool always(void)
{
	return true;
}

static size_t line_len(const char *line)
{
	return (const char *)rawmemchr(line, '\n') + 1 - line;
}

static size_t chain_len(struct str lines)
{
	size_t len = 0;

	do
		len += line_len(lines.ptr + len);
	while (len < lines.len && lines.ptr[len] == '\t');
	return len;
}

static size_t common_suffix(struct str a, struct str b)
{
	size_t max = a.len < b.len ? a.len : b.len;
	size_t len = 0;

	while (max - len >= 16 && memcmp(str_end(a) - len - 16, str_end(b) - len - 16, 16) == 0)
		len += 16;
	while (len < max && *(str_end(a) - len - 1) == *(str_end(b) - len - 1))
		len++;
	return len;
}

static bool starts_as_frame(struct str line)
{
	size_t at = 1;

	if (line.len <= FRAME_LEAD || line.ptr[0] != '\t' || line.ptr[FRAME_LEAD] != ' ')
		return false;
	while (at < ADDRESS_DIGITS && line.ptr[at] == ' ')
		at++;
	while (is_hex(line.ptr[at]))
		at++;
	return at == FRAME_LEAD;
}

static struct line_shape measure_line(struct str line)
{
	struct line_shape plain = { .len = (uint32_t)line.len };
	const char *plus = line.ptr;

	if (!starts_as_frame(line))
		return plain;
	do
		plus = str_find_char(str_between(plus + 1, str_end(line) - 3), '+');
	while (plus && plus[2] != 'x');
	if (!plus || plus[1] != '0')
		return plain;

	uint32_t start = (uint32_t)(plus + 3 - line.ptr), end = start;
	while (is_hex(line.ptr[end]))
		end++;
	return end > start && end - start < 16 ? (struct line_shape){ plain.len, start, end }
					       : plain;
}

static size_t measure(struct str lines, size_t len, struct line_shape *shapes, size_t max)
{
	size_t count = 0;

	for (size_t at = 0; at < len && count < max; at += shapes[count++].len)
		shapes[count] =
			measure_line((struct str){ lines.ptr + at, line_len(lines.ptr + at) });
	return count;
}

const struct scanner scanner_portable = {
	"portable", always, chain_len, common_suffix, measure, fingerprint_of,
};

const struct scanner *const scanners[] = {
#ifdef __x86_64__
	&scanner_avx512,
	&scanner_avx2,
#endif
	&scanner_portable,
	NULL,
};

const struct scanner *scanner_choose(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const struct scanner *const *scanner = scanners;

	pthread_once(&once, choose_secret);
	while (scanner[1] && !(*scanner)->is_supported())
		scanner++;
	return *scanner;
}
