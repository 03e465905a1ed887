#include "record/samplers/heap/preload/interval.h"

#include <sys/param.h>

/* The usual rate is 5,000 samples a second, and the most for a small heap is 50,000. */
#define USUAL_SAMPLE_NS 200000
#define FAST_SAMPLE_NS 20000
/* Copying and unwinding this much stack costs about as much as a sample. */
#define BYTES_AS_A_SAMPLE 8192
/* The interval doubles with each of these. */
#define SAMPLES_AHEAD 1024
#define SAMPLES_LIVE 8192
#define LEAST_INTERVAL 1024
#define DOUBLINGS_MAX 20
/* The usual rate gives way if it would leave the peak with fewer samples, down to that interval. */
#define SAMPLES_AT_PEAK 256
#define SMALL_HEAP_INTERVAL 32768

static uint64_t interval_at(uint64_t level)
{
	return level ? (uint64_t)LEAST_INTERVAL << MIN(level - 1, DOUBLINGS_MAX) : 1;
}

/* Counts a sample against a rate, unless the interval that this calls for is at its limit. */
static uint64_t charge(uint64_t *paid_ns, uint64_t sample_ns, uint64_t limit,
		       const struct pace_sample *sample)
{
	*paid_ns = MAX(*paid_ns, sample->time_ns);

	uint64_t interval = interval_at((*paid_ns - sample->time_ns) / sample_ns / SAMPLES_AHEAD);
	if (interval < limit)
		*paid_ns += sample_ns + sample->copied * sample_ns / BYTES_AS_A_SAMPLE;
	return MIN(interval, limit);
}

uint32_t interval_adapt(struct pace *pace, const struct pace_sample *sample)
{
	uint64_t limit = MAX(sample->peak / SAMPLES_AT_PEAK, SMALL_HEAP_INTERVAL);
	uint64_t usual = charge(&pace->usual_paid_ns, USUAL_SAMPLE_NS, limit, sample);
	uint64_t fast = charge(&pace->fast_paid_ns, FAST_SAMPLE_NS, UINT32_MAX, sample);

	return (uint32_t)MAX(MAX(usual, fast), interval_at(sample->live_count / SAMPLES_LIVE));
}

/* SplitMix64 */
static uint64_t next_random(uint64_t *state)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

/* -ln(bits / 2^64), by the series of atanh, since the program may not have libm. */
static double negative_log(uint64_t bits)
{
	int zeros = __builtin_clzll(bits);
	double fraction = (double)(bits << zeros >> 11) * 0x1p-53;
	double x = (1 - fraction) / (1 + fraction), sum = 0;

	for (int power = 19; power > 0; power -= 2)
		sum = sum * x * x + 1.0 / power;
	return zeros * 0.6931471805599453 + 2 * x * sum;
}

size_t interval_draw(uint64_t *random_state, uint32_t interval)
{
	if (interval == 1)
		return 0;

	double distance = interval * negative_log(next_random(random_state) | 1);
	return distance < (double)(SIZE_MAX / 2) ? (size_t)distance : SIZE_MAX / 2;
}
