"""Cards and cameras are read in a child process, which can be killed when a driver or a stream hangs."""
