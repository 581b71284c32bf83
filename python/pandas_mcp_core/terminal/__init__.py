"""The parts of the command line: running tools, showing replies, and the guided menu."""
