/* The program's commands. Each takes the whole command line and returns the exit status. */
#ifndef AMG_CLI_COMMANDS_H
#define AMG_CLI_COMMANDS_H

#include "base/fault.h"

int command_solve(int argc, char **argv);
int command_info(int argc, char **argv);

void print_usage(void);
void print_solve_help(void);

/* Prints the fault once, however many ranks were launched with it, and returns its status. */
int exit_with(fault *f);

#endif
