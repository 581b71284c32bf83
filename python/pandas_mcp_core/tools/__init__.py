"""The tools, one module for each family. `definition` says how to declare one, and `registry` lists them."""
