# EXIT STATUS

0 for success, 1 for failure, 2 for a usage error. When reading a pipe, the tool
ignores the first Ctrl-C, writes its output and exits with 130.
