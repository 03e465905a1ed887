"""Runs a script beside idle threads, and adds its wall time to a file.

python3 timed.py FILE IDLE_THREADS SCRIPT [ARGUMENT...]
"""
import runpy, sys, threading, time

path, idle_threads, *sys.argv = sys.argv[1:]
for _ in range(int(idle_threads)):
    threading.Thread(target=time.sleep, args=(1000,), daemon=True).start()
start = time.perf_counter()
runpy.run_path(sys.argv[0], run_name="__main__")
with open(path, "a") as file:
    print(time.perf_counter() - start, file=file)
