/* pdelta -n: gives a differential's BEFORE column the total of its AFTER column. */
#pragma once

#include "lib/profile/profile.h"

/* Sets *scale to what the weights were multiplied by. Fails if either total is 0. */
int normalize(struct profile *differential, struct weight *scale, struct error *err);
