"""Turns PETSc's -log_view output into records. docs/petsc-logs.md is the manual.

text       bytes to clean lines, grouped by the log that they came from
rows       one row of the event table
runs       lines to runs: header, stages, rows and options
ksp_output what -ksp_view, -ksp_converged_reason and -ksp_monitor printed
solves     which rows stand for the solves, the set-up and the levels
counters   a row's figures in this project's conventions
settings   what the user and the names of the logs add
convert    a run to a record
record     a record to a file
importer   all of that, for many files
"""
