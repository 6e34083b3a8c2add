"""The half of a trial that runs inside the sandbox, in the project's own interpreter.

It is copied there under another name, so it uses relative imports, the standard library and Python 3.9 only.
"""
