#include "record/samplers/heap/preload/interval.h"

/* 5,000 samples a second cost the program well under 1% of a CPU. */
#define SAMPLE_NS 200000
/* Copying and unwinding this much stack costs about as much as a sample. */
#define BYTES_AS_A_SAMPLE 8192
/* The interval doubles with each of these. */
#define SAMPLES_AHEAD 1024
#define SAMPLES_LIVE 8192
#define LEAST_INTERVAL 1024
#define DOUBLINGS_MAX 20

uint32_t interval_adapt(struct pace *pace, uint64_t now_ns, size_t copied, size_t live_count)
{
	if (pace->paid_ns < now_ns)
		pace->paid_ns = now_ns;
	pace->paid_ns += SAMPLE_NS + (uint64_t)copied * SAMPLE_NS / BYTES_AS_A_SAMPLE;

	uint64_t level = (pace->paid_ns - now_ns) / SAMPLE_NS / SAMPLES_AHEAD;
	if (level < live_count / SAMPLES_LIVE)
		level = live_count / SAMPLES_LIVE;
	if (!level)
		return 1;
	return (uint32_t)LEAST_INTERVAL << (level > DOUBLINGS_MAX ? DOUBLINGS_MAX : level - 1);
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
