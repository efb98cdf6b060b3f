"""Judges both CPU back ends by NumPy in float64, complex128 or exact integers.

Each file <family>.py has ORACLES, a dict from an operator's name (less "aclnn") to a function. The
in-place, scalar and foreach forms of an operator use the plain form's entry unless they have their
own.

An oracle takes the arguments that it needs by their names in the table: tensors as arrays in their
own dtypes, scalars as `Number`s, and an in-place operator's first tensor also as `out`. It returns
the result, or a tuple with one for each output: an `Expected`, or an array if it is exact.
A list of tensors or scalars comes as a list, and so does the result for a list of outputs.
"""
