/* Compares prec's table with the headers of the CPython that it is compiled against. */
/* The linters have no such headers. */
#if __has_include(<Python.h>)
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>
/* These need the ones above. */
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include "record/inspectors/python/offsets.c"

#define SET(field, type, member) real.field = offsetof(type, member)

int main(void)
{
	struct python_offsets ours = python_offsets_of(PY_MINOR_VERSION);
	struct python_offsets real = { .minor = PY_MINOR_VERSION };
	PyASCIIObject string = { .state.kind = 1 };
	uint32_t state;

	SET(runtime_interpreters, _PyRuntimeState, interpreters.head);
	SET(interpreter_next, PyInterpreterState, next);
	SET(thread_next, PyThreadState, next);
	SET(thread_interpreter, PyThreadState, interp);
	SET(code_file, PyCodeObject, co_filename);
	SET(code_first_line, PyCodeObject, co_firstlineno);
	SET(object_type, PyObject, ob_type);
	SET(type_name, PyTypeObject, tp_name);
	SET(bytes_size, PyVarObject, ob_size);
	SET(bytes_data, PyBytesObject, ob_sval);
	SET(string_length, PyASCIIObject, length);
	SET(string_state, PyASCIIObject, state);
	memcpy(&state, &string.state, sizeof(state));
	real.string_kind_shift = __builtin_ctz(state);
	real.string_ascii_data = sizeof(PyASCIIObject);
	real.string_data = sizeof(PyCompactUnicodeObject);
#if PY_MINOR_VERSION == 9
	SET(code_lines, PyCodeObject, co_lnotab);
	SET(frame_stack_top, PyFrameObject, f_stacktop);
#else
	SET(code_lines, PyCodeObject, co_linetable);
#endif
#if PY_MINOR_VERSION == 10
	SET(frame_stack_top, PyFrameObject, f_stackdepth);
#endif
#if PY_MINOR_VERSION < 11
	SET(frame_generator, PyFrameObject, f_gen);
	SET(interpreter_threads, PyInterpreterState, tstate_head);
	SET(thread_frame, PyThreadState, frame);
	SET(frame_previous, PyFrameObject, f_back);
	SET(frame_code, PyFrameObject, f_code);
	SET(frame_instruction, PyFrameObject, f_lasti);
	SET(code_name, PyCodeObject, co_name);
#else
	SET(interpreter_threads, PyInterpreterState, threads.head);
	SET(thread_frame, PyThreadState, cframe);
	SET(cframe_frame, _PyCFrame, current_frame);
	SET(cframe_previous, _PyCFrame, previous);
	SET(frame_previous, _PyInterpreterFrame, previous);
	SET(frame_code, _PyInterpreterFrame, f_code);
	SET(frame_instruction, _PyInterpreterFrame, prev_instr);
	SET(code_name, PyCodeObject, co_qualname);
	SET(code_instructions, PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION == 11
	SET(frame_is_entry, _PyInterpreterFrame, is_entry);
#endif
#if PY_MINOR_VERSION < 12
	SET(runtime_gil, _PyRuntimeState, ceval.gil);
	SET(thread_pthread, PyThreadState, thread_id);
#else
	SET(interpreter_gil, PyInterpreterState, ceval.gil);
	SET(thread_native_id, PyThreadState, native_thread_id);
	SET(frame_owner, _PyInterpreterFrame, owner);
#endif
	for (size_t i = 0; i < sizeof(real) / sizeof(uint32_t); i++) {
		uint32_t got = ((uint32_t *)&ours)[i], wanted = ((uint32_t *)&real)[i];

		if (got != wanted)
			printf("field %zu is %u, not %u\n", i, got, wanted);
	}
	return memcmp(&ours, &real, sizeof(real)) != 0;
}
#endif
