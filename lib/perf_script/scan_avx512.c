#include "lib/perf_script/scan.h"

#ifdef __x86_64__

#include <immintrin.h>

/* VBMI2 is not used. It marks the processors that keep their clock rate under AVX-512. */
static bool is_supported(void)
{
	return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi2") &&
	       __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

/* All the rest is compiled for these instructions, and so is xxHash. */
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512bw,avx512vbmi2,bmi,bmi2"))), \
			     apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx512bw,avx512vbmi2,bmi,bmi2")
#endif
#define XXH_VECTOR 3 /* XXH_AVX512 */

static inline uint64_t equals(const char *at, char c)
{
	return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(at), _mm512_set1_epi8(c));
}

static inline uint64_t newlines(const char *at)
{
	return equals(at, '\n');
}

static inline uint64_t chain_ends(const char *at)
{
	return newlines(at) & ~(equals(at, '\t') >> 1 | (uint64_t)(at[64] == '\t') << 63);
}

static inline uint64_t offsets_or_newlines(const char *at)
{
	return newlines(at) | (equals(at, '+') & equals(at + 2, 'x'));
}

static inline uint64_t differences(const char *a, const char *b)
{
	return _mm512_cmpneq_epi8_mask(_mm512_loadu_si512(a), _mm512_loadu_si512(b));
}

#include "lib/perf_script/scan_vector.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const struct scanner scanner_avx512 = {
	"AVX-512", is_supported, chain_len, common_suffix, measure, fingerprint_of,
};

#endif
