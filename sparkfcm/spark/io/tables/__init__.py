"""Reading and publishing the stored tables.

`store` reads a folder and `writer` writes one; `layouts` says what each kind of folder holds.
"""
