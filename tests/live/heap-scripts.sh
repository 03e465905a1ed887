#!/bin/bash
# pflame-ci --heap and pflame-run --heap.

export TMPDIR=$CACHE

# ./app PEAK_BYTES LEAKED_BYTES
build_app() {
	need_x86_64
	cat >app.c <<-'END'
		#include <stdlib.h>
		void *volatile kept;
		void work(int size) { free(kept = malloc(size)); }
		void leak(int size) { if (size) kept = malloc(size); }
		int main(int argc, char **argv) { work(atoi(argv[1])); leak(atoi(argv[2])); }
	END
	cc -g app.c -o app
}

test_ci_gates_the_peak_and_the_unfreed_bytes() {
	build_app
	run 0 pflame-ci -o base --heap --runs 2 -- ./app 1000000 0
	run 0 pflame-ci -o new --heap --base base/profile.folded -- ./app 1000000 0
	has new/unfreed-gate.json '"runs": 2'
	run 1 pflame-ci -o new --heap --base base/profile.folded -- ./app 1100000 0
	has new/gate.json '"name": "work"'
	has new/unfreed-gate.json '"verdict": "pass"'
	run 1 pflame-ci -o new --heap-interval 1 --base base/profile.folded -- ./app 1000000 50000
	has new/gate.json '"verdict": "pass"'
	head -n 1 new/summary.md >heading
	has heading 'FAIL: .*unfreed memory rose'
	has new/unfreed-diff.svg '>leak'
	same "$(total_weight new/profile.folded)" 1000000
	run 0 pflame-ci -o last --heap --base new/flame.svg -- ./app 1000000 90000
	has last/summary.md 'The unfreed bytes were not compared'
}

test_run_shows_the_peak_or_the_chosen_event() {
	build_app
	run 0 pflame-run --heap ./app 1000000 50000
	pcollapse pflame.html >folded
	has folded ';work:.* 1000000$'
	lacks folded ';leak'
	run 0 pflame-run --event-filter heap-unfreed --heap ./app 1000000 50000
	has err '^48.8 KiB +100% .* leak'
	run 0 pflame-run -o none.html --heap --event-filter heap-unfreed ./app 1000000 0
	has err 'heap-unfreed is 0'
	has err 'none.html was not written'
	lacks err 'needs|weight is 0'
}
