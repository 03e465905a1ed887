# shellcheck shell=bash disable=SC2016

# frame_becomes FRAME EXPECTED [OPTION...]
frame_becomes() {
	same "$(printf 'app;%s 1\n' "$1" | pdemangle "${@:3}")" "app;$2 1"
}

repeated() {
	awk -v text="$1" -v times="$2" 'BEGIN { while (times--) printf "%s", text }'
}

test_each_language_is_read() {
	frame_becomes _ZNSt6vectorIiSaIiEE9push_backERKi 'std::vector<int, std::allocator<int> >::push_back'
	frame_becomes _ZN4core3fmt5write17h0123456789abcdefE core::fmt::write
	frame_becomes '_ZN4core3ptr13drop$LT$T$GT$17h0123456789abcdefE' 'core::ptr::drop<T>'
	frame_becomes _RNvNtCs1234_4core3fmt5write core::fmt::write
	frame_becomes _RNvCs1234_3foou7caf_dma foo::café
	frame_becomes _D3std5stdio4File5closeMxFiZv std.stdio.File.close
	frame_becomes _Dmain 'D main'
	frame_becomes _ZN5café3runEv café::run
	frame_becomes _GLOBAL__I__Z3foov 'global constructors keyed to foo()'
}

test_params_are_kept_on_request() {
	frame_becomes _ZNK3foo3barEi 'foo::bar(int) const' --params
	frame_becomes _ZN3foo3barEi.cold 'foo::bar(int) [clone .cold]' --params
	frame_becomes _D3std5stdio4File5closeMxFiZv 'std.stdio.File.close(int) const' --params
	frame_becomes _ZN4core3fmt5write17h0123456789abcdefE core::fmt::write --params
}

test_short_folds_our_names_and_those_of_others() {
	frame_becomes _ZNSt6vectorIiSaIiEE9push_backERKi 'std::vector<…>::push_back' --short
	frame_becomes _ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc 'std::operator<< <…>' --short
	frame_becomes 'std::map<int, int>::at_[i]:map.h:7' 'std::map<…>::at_[i]:map.h:7' --short
	frame_becomes 'a[abi:cxx11]::b[abi:v15007]::operator<[abi:ne190107]<int>' 'a[abi:cxx11]::b::operator< <…>' --short
	frame_becomes '_Rb_tree<int>::find' '_Rb_tree<…>::find' --short
	frame_becomes '_Deque_base<int>::f' '_Deque_base<…>::f' --short
}

test_cxx20_symbols_of_clang_and_gcc_are_read() {
	pdemangle --text --params "$ROOT/tests/golden/pdemangle/c++20.symbols" >out
	golden out pdemangle/c++20.names
	frame_becomes _ZN3geo10clamp_unitITkNS_6ScalarEdEET_S1_.resume@plt 'geo::clamp_unit<double>@plt'
	frame_becomes _ZN1AIiEF2frES0_PiS1_Q1CIT_S2_E 'A<…>::fr[friend]' --short
	# The two compilers' numberings give different parameters here, but one name.
	frame_becomes _Z1gITk1CIiElEvT_PS0_S1_ 'g<long>'
}

test_constraints_change_no_name_in_a_program() {
	need g++ nm
	cat >a.cc <<-'EOF'
		#include <map>
		#include <string>
		#include <vector>
		int main() { std::map<std::string, std::vector<int>> m; m["a"].push_back(1); }
	EOF
	g++ -c a.cc
	nm a.o | awk '$2 == "W" { print $3 }' >symbols
	has symbols '^_ZNSt8_Rb_tree'
	# No libiberty reads a requires-expression, so each of these is rewritten.
	diff <(pdemangle --text --params symbols) \
		<(sed 's/$/QrqTiE/' symbols | pdemangle --text --params)
}

test_an_explosive_constraint_is_refused() {
	awk 'BEGIN {
		for (i = 2; i <= 33; i++) types = types "S0_IS" (n = substr("0123456789ABCDEFGHIJKLMNOPQRSTUVWX", i, 1)) "_S" n "_E"
		print "_Z1fITn1aIiELi0EEv" types, 1
	}' >in
	run 0 pdemangle in
	cmp in out
	has err 'too long or too complex'
}

test_clones_and_overloads_merge() {
	printf '%s 1\n' _Z1fi _Z1fl _Z1fi.cold _Z1fi.isra.0.cold _Z1fi.llvm.123 f.cold \
		_ZN1a1b17h0123456789abcdefE.llvm.9 _RNvC1a1b.llvm.9 a::b::hfedcba9876543210 \
		_D1a1bFZv.part.0 | pdemangle >out
	lines_are out 'a.b 1' 'a::b 3' 'f 5' 'f.cold 1'
}

test_what_surrounds_a_symbol_survives() {
	frame_becomes _Z3foov@plt foo@plt
	frame_becomes _Z3foov@@LIB_1.2 foo@@LIB_1.2
	frame_becomes _Z3foov+0x1f foo+0x1f
	frame_becomes ._Z3foov .foo
	frame_becomes '_Z3foov_[k]' 'foo_[k]'
	frame_becomes 'lib_Z1a.so`_Z3foov@plt_[i]:/src/_Z1b.cc:12' 'lib_Z1a.so`foo@plt_[i]:/src/_Z1b.cc:12'
	frame_becomes 'app`a::b::h0123456789abcdef_[i]:../a.rs:3' 'app`a::b_[i]:../a.rs:3'
}

test_other_names_pass_through() {
	printf '%s 1\n' i f main _start _DYNAMIC _Z _R _D _RC4_set_key _Znot _ZGVbN2v_cos __Z3foov \
		_GLOBAL_OFFSET_TABLE_ inflate.part.0 '[unknown]' '[truncated]' 'JS:*f /a.js:41:15' \
		$'\xff\xfe' 'a;;b' | sort >in
	run 0 pdemangle --short in
	diff -a in <(sort out)
	lines_are err
}

test_a_semicolon_in_a_name_becomes_a_colon() {
	frame_becomes _RINvC1a1bAhj4_E 'a::b::<[u8: 4]>'
	same "$(echo _RINvC1a1bAhj4_E | pdemangle --text)" 'a::b::<[u8; 4]>'
}

test_letters_of_a_binder_are_harmless_elsewhere() {
	frame_becomes _RNvCsaFGxyz1_3foo8CFGraphs foo::CFGraphs
	frame_becomes _RINvC1a1bFG0_RL0_hRL1_hEuE "a::b::<for<'a, 'b> fn(&'b u8, &'a u8)>"
}

test_symbols_too_long_for_cxxfilt_are_read() {
	frame_becomes "_ZN$(repeated 9namespace 300)1fEv" "$(repeated namespace:: 300)f"
}

test_differentials_order_and_metadata_are_kept() {
	printf '_Z1fi 1 2\n_Z1fl 3 4\n' | pdemangle >out
	lines_are out 'f 4 6'
	printf '%s\n' '# pflame {"version":1,"weight":4,"order":"time"}' '_Z1gi 1' '_Z1gl 1' '_Z1fi 1' '_Z1gi 1' |
		pdemangle >out
	lines_are out '# pflame {"version":1,"weight":4,"order":"time"}' 'g 2' 'f 1' 'g 1'
}

test_hostile_names_pass_through_however_many() {
	awk 'BEGIN {
		for (i = 1; i <= 33; i++) {
			opening = opening (i > 1 ? "S0_I" : "1aI")
			closing = closing "S" substr("123456789ABCDEFGHIJKLMNOPQRSTUVWX", i, 1) "_E"
		}
		for (n = 1000; n < 1500; n++) {
			print "_RNvMINvC1a1bFGzzzzzzzz_EuEu5f" n, 1
			print "_Z5f" n "IJEEv" opening "Pi" closing, 1
			print "_Z5f" n "IJEEvDp" opening "Pi" closing, 1
		}
	}' >in
	printf '%s 1\n' "_Z1f$(repeated P 60000)i" "_Z1f$(repeated 1aI 20000)" "_Z1f$(repeated P 999999)i" \
		"_RINvC1a1b$(repeated R 60000)uE" >>in
	sort in >expected
	echo 'z;_Z3fooi 1' >>in
	echo 'z;foo(int) 1' >>expected
	run 0 pdemangle --params in
	cmp out expected
	has err '^pdemangle: "_Z5f1000.* and 1001 more are too long or too complex'
}

test_a_small_stack_and_an_ignored_sigchld_change_nothing() {
	echo "_D1a1bF$(repeated P 60000)iZv 1" >in
	(ulimit -Ss 512 && trap '' CHLD && pdemangle in >out)
	lines_are out 'a.b 1'
}

test_text_keeps_every_other_byte() {
	printf '\xef\xbb\xbf\0a\t«_Z1fi»;x_Z1fi $_Z1fi@plt \r\n\n# \xff_Z1gv. a..b::h0123456789abcdef _Z1hv' >in
	printf '\xef\xbb\xbf\0a\t«f»;x_Z1fi $f@plt \r\n\n# \xffg. a..b::h0123456789abcdef h' >expected
	pdemangle --text in | cmp - expected
	run 0 pdemangle --text /dev/null
	lines_are out
}

test_text_finds_symbols_across_reads_and_none_inside_long_words() {
	{ repeated '_ZN3foo3barEv ' 200000 && repeated _Z1fi 600000 && echo ' _Z1gi'; } >in
	{ repeated 'foo::bar ' 200000 && repeated _Z1fi 600000 && echo ' g'; } >expected
	pdemangle --text in | cmp - expected
	gzip -1 <in | pdemangle --text | cmp - expected
}

test_text_answers_each_line_as_it_arrives() {
	mkfifo questions answers
	pdemangle --text --params <questions >answers &
	exec 3>questions 4<answers
	for pair in x=x '_Z1fi=f(int)' '_RNvC1a1b=a::b'; do
		echo "${pair%=*}" >&3
		read -r -t 20 answer <&4
		same "$answer" "${pair#*=}"
	done
	exec 3>&-
	wait $!
}

test_libstdcxx_reads_as_in_cxxfilt() {
	need c++filt nm g++
	nm -D "$(g++ -print-file-name=libstdc++.so)" >symbols
	has symbols ' _ZNSt'
	diff <(c++filt -p -i <symbols) <(pdemangle --text symbols)
	diff <(c++filt -i <symbols) <(pdemangle --text --params symbols)
}

test_a_real_profile_reads_as_in_cxxfilt() {
	need c++filt
	pcollapse "$ROOT/sample-data/rustc-mangled.perf.zst" >in
	has in ';_RN'
	run 0 pdemangle --short in
	same "$(total_weight out)" "$(total_weight in)"
	lacks out ';_[RZ][A-Z]'
	pdemangle --short out | cmp - out
	sed 's/ [0-9]*$//' in | tr ';' '\n' | sort -u >names
	diff <(c++filt -p -i -r <names | tr ';' : | sort -u) \
		<(sed 's/$/ 1/' names | pdemangle | sed 's/ [0-9]*$//' | sort)
}
