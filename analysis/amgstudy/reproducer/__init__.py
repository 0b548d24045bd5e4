"""Turns a record into a program that replays its messages and needs nothing but MPI."""
