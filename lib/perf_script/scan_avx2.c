#include "lib/perf_script/scan.h"

#ifdef __x86_64__

#include <immintrin.h>

static bool is_supported(void)
{
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
	       __builtin_cpu_supports("bmi2");
}

/* All the rest is compiled for these instructions, and so is xxHash. */
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,bmi,bmi2"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,bmi,bmi2")
#endif
#define XXH_VECTOR 2 /* XXH_AVX2 */

static inline __m256i load(const char *at)
{
	return _mm256_loadu_si256((const __m256i *)at);
}

static inline __m256i equals(const char *at, char c)
{
	return _mm256_cmpeq_epi8(load(at), _mm256_set1_epi8(c));
}

static inline uint64_t bits(__m256i low, __m256i high)
{
	return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

static inline uint64_t newlines(const char *at)
{
	return bits(equals(at, '\n'), equals(at + 32, '\n'));
}

static inline uint64_t chain_ends(const char *at)
{
	return bits(_mm256_andnot_si256(equals(at + 1, '\t'), equals(at, '\n')),
		    _mm256_andnot_si256(equals(at + 33, '\t'), equals(at + 32, '\n')));
}

static inline uint64_t offsets_or_newlines(const char *at)
{
	return bits(equals(at, '\n') | (equals(at, '+') & equals(at + 2, 'x')),
		    equals(at + 32, '\n') | (equals(at + 32, '+') & equals(at + 34, 'x')));
}

static inline uint64_t differences(const char *a, const char *b)
{
	return ~bits(_mm256_cmpeq_epi8(load(a), load(b)),
		     _mm256_cmpeq_epi8(load(a + 32), load(b + 32)));
}

#include "lib/perf_script/scan_vector.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const struct scanner scanner_avx2 = {
	"AVX2", is_supported, chain_len, common_suffix, measure, fingerprint_of,
};

#endif
