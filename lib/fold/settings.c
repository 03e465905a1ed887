#include "lib/fold/settings.h"

void fold_settings_deinit(struct fold_settings *settings)
{
	vec_deinit(&settings->cpus);
	vec_deinit(&settings->skip_after);
}
