/*
 * Closes the files of programs that have ended, so that memory stays flat over a build or a test
 * suite that runs thousands of different ones, and so that their file systems can be unmounted.
 * Their sites and names stay, and a file that is mapped again is opened again.
 */
#pragma once

#include "record/output/naming.h"
#include "record/session/session.h"

/*
 * Call it before session_flush(), on a live session. The naming is the writer's. With
 * keeps_sampled, the files that frames are in stay open.
 */
void idle_modules_close(struct session *session, struct naming *naming, bool keeps_sampled);
