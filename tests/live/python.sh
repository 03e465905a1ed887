#!/bin/bash
# prec --python, on each CPython that is found: python3, Debian's, $PYTHON and the list in $PYTHONS.
source tests/live.sh

CASES=$PROGRAMS/python_cases.py

# Sets pythons to their real paths, which spares the shell script that pyenv starts with.
find_pythons() {
	local name
	need_ptrace
	[[ -f $CACHE/pythons ]] || for name in "${PYTHON:-python3}" python3 /usr/bin/python3 ${PYTHONS:-}; do
		"$name" -c 'import os, sys; sys.version_info < (3, 9) or print(os.path.realpath(sys.executable))' || true
	done 2>/dev/null | awk '!seen[$0]++' >"$CACHE/pythons"
	mapfile -t pythons <"$CACHE/pythons"
	((${#pythons[@]})) || skip "no CPython is installed"
}

# ask PYTHON EXPRESSION
ask() {
	"$1" -c "import sys, sysconfig; print($2)"
}

# Leaves only the Python frames of "folded", as bare function names.
keep_python_frames() {
	pfocus --only '^py::|^\[(GIL|off-cpu|truncated)\]' folded | sed -E 's/py::([^:;]*):[^;]*(;| [0-9]+$)/\1\2/g' >only
	mv only folded
}

line_of() {
	grep -n "# $1\$" "$CASES" | cut -d : -f 1
}

test_stacks_of_each_version() {
	local python file='[^;]*/python_cases.py'
	find_pythons
	for python in "${pythons[@]}"; do
		echo "$python" >&2
		record --python --lines "$python" "$CASES" shapes
		share_is '\[truncated\]|_PyEval_EvalFrameDefault' 0 1
		has folded "^[^;]*;_start;.*;py::order:$file;([^;]*;)+py::rank:$file;"
		# A stripped build has no name for it.
		! grep -q list_sort samples || has folded ';py::order:.*;list_sort.*;py::rank:'
		has folded ';py::reuse:.*;py::<module>:made-for-left;.*py::left:'
		lacks folded 'made-for-left;.*py::right:|made-for-right;.*py::left:'
		keep_python_frames
		has folded '<module>;shapes;consume;produce;spin '
		has folded ';outer;inner;spin '
		has folded ';shapes;größe;计算;𠀀;spin '
		has folded ';shapes;construct;(Shape.)?__init__;spin '
		has folded '_bootstrap;.*run;in_thread;spin '
		has folded ';shapes;.*run;in_child;spin '
		same "$(grep 'descend;spin ' folded | grep -o 'descend;' | wc -l)" 2001
		fold_user_frames --srcline
		has folded "py::rank:$file:$(line_of rank);.*py::spin:$file:$(line_of spin);"
		has folded "py::consume:$file:$(line_of consume);.*py::produce:$file:$(line_of produce);"
	done
}

test_a_throw_through_a_generator_is_whole_or_truncated() {
	local python
	find_pythons
	for python in "${pythons[@]}"; do
		echo "$python" >&2
		record --python "$python" "$CASES" throw
		keep_python_frames
		grep 'catcher;spin' folded >only
		mv only folded
		if [[ $(ask "$python" 'sys.version_info < (3, 11)') == True ]] && ! grep -q ';throw;' folded; then
			share_is '^\[truncated\];delegate;catcher;spin' 100
		else
			share_is '^<module>;throw;delegate;catcher;spin' 98
		fi
	done
}

test_a_subinterpreters_frames_follow_its_callers() {
	local python
	find_pythons
	for python in "${pythons[@]}"; do
		echo "$python" >&2
		record --python "$python" "$CASES" subinterpreter
		share_is ';_start;.*;py::subinterpreter:.*;py::<module>:<[a-z]*>;(.*;)?py::guest:' 30
		share_is '\[truncated\]' 0 2
	done
}

test_waits_of_each_version() {
	local python
	find_pythons
	for python in "${pythons[@]}"; do
		echo "$python" >&2
		record --python --wall "$python" "$CASES" waits
		fold_user_frames
		keep_python_frames
		share_is 'run;nap;\[off-cpu\]$' 10
		share_is ';waits;(Thread.)?join;.*\[off-cpu\]$' 10
		[[ $(ask "$python" 'sysconfig.get_config_var("Py_GIL_DISABLED")') == 1 ]] ||
			share_is 'run;contend;spin;\[GIL\];\[off-cpu\]$' 5
		share_is 'nap;\[GIL\]' 0 5
	done
}

test_offsets_match_the_headers() {
	local python checked=0 headers
	need gcc
	find_pythons
	for python in "${pythons[@]}"; do
		headers=$(ask "$python" 'sysconfig.get_path("include") if sys.version_info < (3, 13) else ""')
		[[ -f $headers/Python.h ]] || continue
		gcc -w -I"$headers" -I"$ROOT" "$PROGRAMS/python_offsets.c" -o offsets
		./offsets >&2 || fail "the table is wrong for $python"
		checked=$((checked + 1))
	done
	((checked)) || skip "no CPython before 3.13 has its headers here"
}

test_attaching_and_off_cpu() {
	find_pythons
	need_to_attach
	background "${pythons[0]}" "$CASES" forever
	eventually grep -q ready out
	record --python -p "$pid" -d 0.3
	share_is 'py::forever:.*py::spin:' 80
	record --python --off-cpu -p "$pid" -d 0.3
	fold_user_frames
	share_is 'py::nap:.*\[off-cpu\]' 50
}

test_container_with_its_own_thread_ids() {
	local python
	find_pythons
	unshare -rpf true 2>log || skip "no namespaces: $(cat log)"
	for python in "${pythons[@]:0:3}"; do
		record --python unshare -rpf "$python" "$CASES" waits
		share_is 'py::contend:.*py::spin:' 50
	done
}

test_virtual_environment_after_exec() {
	find_pythons
	"${pythons[0]}" -m venv --without-pip env
	record --python "${pythons[-1]}" -c 'import os, sys; os.execv(sys.argv[1], sys.argv[1:])' \
		env/bin/python "$CASES" contend
	share_is 'py::contend:.*py::spin:' 30
}

test_embedded_interpreter() {
	local python library
	find_pythons
	NEED_SAMPLER=need_ptrace build python_host gcc -ldl
	for python in "${pythons[@]}"; do
		library=$(ask "$python" 'sysconfig.get_config_var("LIBDIR") + "/libpython" + sysconfig.get_config_var("LDVERSION") + ".so.1.0"')
		[[ -f $library ]] || continue
		PYTHONHOME=$(ask "$python" sys.base_prefix) record --python ./python_host "$library"
		share_is ';run_script;.*;py::<module>:<string>;.*py::embedded:<string>' 50
		return
	done
	skip "no CPython here has a libpython"
}

test_trampolines_are_not_shown_twice() {
	find_pythons
	[[ $(ask "${pythons[0]}" 'sysconfig.get_config_var("PY_HAVE_PERF_TRAMPOLINE")') == 1 ]] ||
		skip "this Python has no perf trampolines, which came with 3.12"
	trap remove_maps EXIT
	# shellcheck disable=SC2016
	record --python sh -c 'echo $$ >pid; exec "$@"' - "${pythons[0]}" -X perf "$CASES" contend
	keep_python_frames
	has folded '<module>;contend;spin '
	lacks folded 'contend;contend'
}

test_unknown_build_gets_native_stacks() {
	NEED_SAMPLER=need_ptrace cached truth
	record --python ./truth split 0.1
	has err 'no Python frames: no sample was in CPython'
	cat >fake.c <<-'END'
		#include <time.h>
		const unsigned long Py_Version = 0x036300f0;
		unsigned long _PyRuntime[1000] = { 1 };
		void _PyEval_EvalFrameDefault(void) { while (clock() < CLOCKS_PER_SEC / 10) continue; }
		int main(void) { _PyEval_EvalFrameDefault(); }
	END
	gcc -rdynamic fake.c -o fake
	record --python ./fake
	has err 'no Python frames: .*/fake publishes its offsets in a form that this prec does not know'
	share_is ';main;_PyEval_EvalFrameDefault' 80
}

test_python_callers_outlast_a_cut_native_stack() {
	find_pythons
	record --python --call-graph dwarf,256 "${pythons[0]}" "$CASES" contend
	share_is '^[^;]*;\[truncated\];py::<module>:[^;]*;py::contend:[^;]*;py::spin:' 30
	lacks err 'generated code'
}

test_plain_recording_advises() {
	find_pythons
	record "${pythons[0]}" "$CASES" contend
	same "$(grep -c 'add --python' err)" 1
	record --python "${pythons[0]}" "$CASES" contend
	lacks err 'add --python'
}

test_views_show_python() {
	find_pythons
	run 0 pflame-run -o out.folded "${pythons[0]}" "$CASES" contend
	has out.folded 'py::contend:'
	pannotate out.folded >annotated
	has annotated '[0-9]%.*# spin$'
	pflame out.folded >out.svg
	has out.svg '>Python<'
	run 0 pflame-run --print -e page-faults python3 app.py
	lacks out --python
}

test_pflame_run_knows_a_python_script() {
	local command
	printf '#!/usr/bin/env python3\n' >by-env
	printf '#!/srv/venv/bin/python3.12 -u\n' >by-path
	printf '#!/opt/python3/bin/sh\npython3\n' >shell
	chmod +x by-env by-path shell
	for command in ./by-env by-path 'env A=1 python3 app.py' '/usr/bin/env -i ./by-path'; do
		# shellcheck disable=SC2086
		PATH=$PATH:$PWD run 0 pflame-run --print $command
		has out '^prec .*--python '
	done
	for command in ./shell env 'env A=python3 ls python3' ./missing; do
		# shellcheck disable=SC2086
		run 0 pflame-run --print $command
		lacks out --python
		lines_are err
	done
}

test_options_that_rule_it_out() {
	local option
	for option in --raw --heap -a '-e page-faults' '--sampler perf' '--call-graph none'; do
		# shellcheck disable=SC2086
		run 125 prec --python $option -o saved true
		has err "${option%% page*}.*--python|--python.*$option"
	done
	run 125 prec --python -i saved
	has err '--python is for recording'
}
