/* What pexport and pcollapse must agree on, for an exported profile to come back as it was. */
#pragma once

/*
 * Starts a comment in pprof's format, the "exporter" in speedscope's and "importedFrom" in
 * Firefox's. It says that the frames are those of folded stacks, to be taken as they are.
 */
#define EXPORTER_PREFIX "pexport@"

/* Keys of our own: the metadata, weights as exact text, and a flag for times that are made up. */
#define EXCHANGE_META_KEY "pflame"
#define SPEEDSCOPE_EXACT_KEY "exactWeights"
#define FIREFOX_UNTIMED_KEY "pflameUntimed"

/* The fields of pprof's profile.proto that we use, message by message. */
enum {
	PPROF_SAMPLE_TYPE = 1,
	PPROF_SAMPLE = 2,
	PPROF_MAPPING = 3,
	PPROF_LOCATION = 4,
	PPROF_FUNCTION = 5,
	PPROF_STRING = 6,
	PPROF_DROP_FRAMES = 7,
	PPROF_TIME_NS = 9,
	PPROF_DURATION_NS = 10,
	PPROF_PERIOD_TYPE = 11,
	PPROF_PERIOD = 12,
	PPROF_COMMENT = 13,
	PPROF_DEFAULT_TYPE = 14,

	PPROF_TYPE_NAME = 1,
	PPROF_TYPE_UNIT = 2,

	PPROF_SAMPLE_LOCATION = 1,
	PPROF_SAMPLE_VALUE = 2,

	PPROF_ID = 1, /* of a mapping, a location or a function */

	PPROF_MAPPING_FILE = 5,
	PPROF_MAPPING_HAS_FUNCTIONS = 7,
	PPROF_MAPPING_HAS_FILES = 8,
	PPROF_MAPPING_HAS_LINES = 9,

	PPROF_LOCATION_MAPPING = 2,
	PPROF_LOCATION_ADDRESS = 3,
	PPROF_LOCATION_LINE = 4,

	PPROF_LINE_FUNCTION = 1,
	PPROF_LINE_NUMBER = 2,

	PPROF_FUNCTION_NAME = 2,
	PPROF_FUNCTION_SYSTEM_NAME = 3,
	PPROF_FUNCTION_FILE = 4,
};
