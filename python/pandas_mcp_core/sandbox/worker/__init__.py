"""What runs inside a worker.

Nothing here enforces anything: the code that a worker runs can undo it all. These modules make ordinary Python work
within the kernel's confinement, and the supervisor checks whatever they send.
"""
