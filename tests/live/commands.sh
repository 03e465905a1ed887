#!/bin/bash
# shellcheck disable=SC2016,SC2153 # Inner shells expand their own words, and tests/run sets ROOT.
# shellcheck disable=SC2016
# prec --commands names each process after its program and the file that it works on.
# shellcheck source=tests/live.sh
source "$ROOT/tests/live.sh"

# A stand-in for a compiler's driver, whose work is done by other processes.
write_build() {
	mkdir -p a b tool/src
	touch a/util.c b/util.c parser.cc parser.d tool/src/main.rs 'two words.py' input.dat
	cp /bin/bash compile
	echo 'end=$((${EPOCHREALTIME/./} + 150000)); while ((${EPOCHREALTIME/./} < end)); do :; done' >work
	cat >steps <<-'END'
		./compile work -MF parser.d --password=hunter2 hunter2 -I a parser.cc
		./compile work a/util.c
		./compile work b/util.c
		./compile work "$PWD/tool/src/main.rs"
		./compile work 'two words.py'
		./compile work absent.c
	END
}

has_each_command() {
	local root
	for root in parser.cc util.c b/util.c tool/src/main.rs 'two words.py' work; do
		has folded "^compile $root;.*main"
	done
	lacks folded 'hunter2|absent'
}

test_each_file_has_a_root() {
	write_build
	prec --commands -o samples sh steps
	pcollapse samples >folded
	has_each_command
	prec --commands --folded -o folded sh steps
	has_each_command
}

test_under_ptrace_with_waits() {
	need_ptrace
	write_build
	prec --commands --sampler ptrace --wall sh steps | pcollapse >folded
	has_each_command
	has folded '^sh steps;.*\[off-cpu\] '
}

test_in_a_raw_recording() {
	write_build
	prec --commands --raw -o data sh steps
	prec -i data | pcollapse >folded
	has_each_command
}

test_threads_and_running_processes_go_by_the_command() {
	cached truth
	touch input.dat
	background ./truth threads 20 input.dat
	prec --commands -p "$pid" -d 0.3 | pcollapse >folded
	share_is '^truth input.dat;' 100
}
