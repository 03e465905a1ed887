/* --archive for a profile that has been unwound and named, live or saved. */
#pragma once

#include "record/output/naming.h"
#include "record/session/session.h"

/* Archives the files that its frames are in. Does nothing unless the settings ask for it. */
int archive_profile(struct session *session, const struct naming *naming,
		    const struct settings *settings, struct error *err);
